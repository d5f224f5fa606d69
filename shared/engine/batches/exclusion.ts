import type { Database, Statement } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import type { Reply } from '../../platform/postgres/round-trip';
import type { Family, LaneMap } from '../routing/lanes';
import { LOCK_CLASS } from './fence';

/** Batches wait behind it, so it gives up soon. */
const LOCK_WAIT = '100ms';

/**
 * Commits the statements while no batch of the family is open, so that none has read the rows and
 * is yet to write them back. Throws if it cannot get its turn at once; try again.
 */
export async function excludingBatches(
  db: Database,
  lanes: LaneMap,
  family: Family,
  statements: Statement[],
): Promise<Reply[]> {
  const opening = [
    'begin isolation level read committed',
    `set local lock_timeout = '${LOCK_WAIT}'`,
    {
      sql: `select pg_advisory_xact_lock(${LOCK_CLASS}, keylane.lane_lock(lane) - 1) from unnest(?::text[]) lane`,
      values: [lanes.ofFamily(family).map(({ name }) => name)],
    },
    {
      sql: `select pg_advisory_xact_lock(${LOCK_CLASS}, stripe) from unnest(?::integer[]) stripe`,
      values: [lanes.stripesOf(family)],
    },
  ];
  const connection = await Connection.acquire(db);
  try {
    const results = await connection.sendAll([...opening, ...statements, 'COMMIT']);
    await connection.release();
    return results.slice(opening.length, -1);
  } catch (error) {
    await connection.release('rollback');
    throw error;
  }
}
