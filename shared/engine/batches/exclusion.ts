import { LOCK_CLASS } from '../../../migrations/functions/locks';
import type { Database, Statement } from '../../platform/postgres/connect';
import type { Reply } from '../../platform/postgres/round-trip';
import { BEGIN, inTransaction } from '../../platform/postgres/transaction';
import type { Family } from '../routing/lanes';

/** Batches wait behind it, so it gives up soon. */
const LOCK_WAIT = '250ms';

/**
 * Commits the statements while no batch of the family is open, so that none has read the rows and
 * is yet to write them back. Throws if it cannot get its turn at once; try again.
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
