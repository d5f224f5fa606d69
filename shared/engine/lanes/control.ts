import { notFound, Problem } from '../../platform/input/problem';
import { pause } from '../../platform/pacing/waits';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { betweenBatches } from '../batches/fence';
import { MAX_QUEUED_MS } from '../scheduling/portion';
import { readLaneNames, readLayout } from '../stores/layout';

const PAUSE_WAIT_MS = 4000;
/** A worker may have claimed tasks that it has not started yet. It starts them soon, or not at all. */
const ANY_CLAIMED = `select from keylane.waiting where state = 'claimed' and keys <> '{}' limit 1`;

async function isCountChanging(db: Database): Promise<boolean> {
  const { next, last } = await readLayout(db);
  return (next ?? last) !== undefined;
}

/**
 * Pauses or resumes one lane, or all lanes, and gives their names. It waits for any commit that is under
 * way, so no batch decides a job of a paused lane after it returns. A paused lane still accepts requests.
 */
export async function setPaused(db: Database, paused: boolean, lane?: string): Promise<string[]> {
  const names = (await readLaneNames(db)).filter((name) => name === (lane ?? name));
  if (names.length === 0) throw notFound('lane');
  if (lane && (await isCountChanging(db))) {
    const detail =
      'The lane count is changing, so keys are moving between lanes. Try again in a moment.';
    throw new Problem(409, 'in_use', detail);
  }
  // The lanes are changed one at a time. Holding one lane's lock while waiting for the next would stall the
  // first lane.
  // Pausing all lanes takes two rounds. The jobs of a paused lane are still parked while any other lane is
  // not paused, so the second round waits for the batches that began to park during the first.
  for (const name of paused && !lane ? [...names, ...names] : names) {
    await betweenBatches(db, name, PAUSE_WAIT_MS, (trx) =>
      query(trx, 'update keylane.lanes set paused = ? where name = ?', [paused, name]),
    );
  }
  if (paused && (await query(db, ANY_CLAIMED)).length > 0) await pause(MAX_QUEUED_MS);
  return names;
}
