import { notFound } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { betweenBatches } from '../batches/fence';
import { readLaneNames } from '../stores/layout';

const PAUSE_WAIT_MS = 4000;

/**
 * Pauses or resumes one lane, or all lanes, and gives their names. It waits for any commit that is under
 * way, so no batch decides a job of a paused lane after it returns. A paused lane still accepts requests.
 */
export async function setPaused(db: Database, paused: boolean, lane?: string): Promise<string[]> {
  const names = (await readLaneNames(db)).filter((name) => name === (lane ?? name));
  if (names.length === 0) throw notFound('lane');
  // The lanes are changed one at a time. Holding one lane's lock while waiting for the next would stall the
  // first lane.
  // Pausing all lanes takes two rounds. The jobs of a paused lane are still parked while any other lane is
  // not paused, so the second round waits for the batches that began to park during the first.
  for (const name of paused && !lane ? [...names, ...names] : names) {
    await betweenBatches(db, name, PAUSE_WAIT_MS, (trx) =>
      query(trx, 'update keylane.lanes set paused = ? where name = ?', [paused, name]),
    );
  }
  return names;
}
