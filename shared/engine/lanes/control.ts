import { notFound } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { betweenBatches } from '../batches/fence';
import { readLaneNames } from '../stores/layout';

const PAUSE_WAIT_MS = 4000;

/**
 * Pauses or resumes one lane, or all, and gives their names. It waits for any commit under way, so
 * nothing commits in a paused lane once it returns. Intake goes on.
 */
export async function setPaused(db: Database, paused: boolean, lane?: string): Promise<string[]> {
  const names = (await readLaneNames(db)).filter((name) => name === (lane ?? name));
  if (names.length === 0) throw notFound('lane');
  // One at a time: holding one lane's lock while waiting for the next would stall the first.
  // The second round waits for batches that were parking jobs because some lane was not yet paused.
  for (const name of paused && !lane ? [...names, ...names] : names) {
    await betweenBatches(db, name, PAUSE_WAIT_MS, (trx) =>
      query(trx, 'update keylane.lanes set paused = ? where name = ?', [paused, name]),
    );
  }
  return names;
}
