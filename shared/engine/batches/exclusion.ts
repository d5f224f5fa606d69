import { LOCK_CLASS } from '../../../migrations/functions/locks';
import type { Database, Statement } from '../../platform/postgres/connect';
import type { Reply } from '../../platform/postgres/round-trip';
import { BEGIN, inTransaction } from '../../platform/postgres/transaction';
import type { Family } from '../routing/lanes';

/** New batches queue behind this request for the lock, so the request gives up soon. */
const LOCK_WAIT = '250ms';

/**
 * Commits the statements while no batch of the family is open. Otherwise a batch could read a row before
 * the statements change it, and then write the old values back. Throws if the open batches do not end
 * within `LOCK_WAIT`, and the caller should then try again.
 */
export async function excludingBatches(
  db: Database,
  family: Family,
  statements: Statement[],
): Promise<Reply[]> {
  const opening = [
    BEGIN,
    `set local lock_timeout = '${LOCK_WAIT}'`,
    {
      sql: `select pg_advisory_xact_lock(${LOCK_CLASS}, keylane.lock_named(?))`,
      values: [`family ${family.name}`],
    },
  ];
  const results = await inTransaction(db, (connection) =>
    connection.sendAll([...opening, ...statements, 'COMMIT']),
  );
  return results.slice(opening.length, -1);
}
