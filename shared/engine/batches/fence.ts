import { LOCK_CLASS } from '../../../migrations/functions/locks';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { databaseErrorKind } from '../../platform/postgres/errors';
import { transactionWith } from '../../platform/postgres/transaction';

const FENCE_WAIT_MS = 1000;
/** Frees the locks of a worker that froze inside its transaction. */
export const IDLE_TIMEOUT_MS = 5000;

/** Runs `work` once no batch of the lane is committing. Those that commit later see what it did. */
export function betweenBatches<T>(
  db: Database,
  lane: string,
  waitMs: number,
  work: (trx: Transaction) => Promise<T>,
): Promise<T> {
  const limits = { lock_timeout: waitMs, idle_in_transaction_session_timeout: IDLE_TIMEOUT_MS };
  return transactionWith(db, limits, async (trx) => {
    await query(trx, `select pg_advisory_xact_lock(${LOCK_CLASS}, keylane.lock_named(?))`, [
      `fence ${lane}`,
    ]);
    return work(trx);
  });
}

async function endHolders(db: Database, lock: string, onlyIfIdle: boolean): Promise<void> {
  await query(db, 'select keylane.end_holders(keylane.lock_named(?), ?)', [lock, onlyIfIdle]);
}

export interface TakenLane {
  epoch: string;
  takeovers: number;
}

/** Raises the lane's epoch, after which no batch of an earlier owner can commit. */
export async function takeLane(
  db: Database,
  lane: string,
  queues: string | undefined,
): Promise<TakenLane> {
  if (!queues) throw new Error('This worker has not seen its database yet');
  try {
    return await betweenBatches(db, lane, FENCE_WAIT_MS, async (trx) => {
      await query(trx, 'select keylane.check_binding(?)', [queues]);
      // By the clock, so that no other database, and no earlier state of this one, has that epoch.
      const [taken] = await query<TakenLane>(
        trx,
        `update keylane.lanes set takeovers = takeovers + 1,
           epoch = greatest(epoch + 1, (extract(epoch from clock_timestamp()) * 1e6)::bigint)
         where name = ? returning epoch::text, takeovers`,
        [lane],
      );
      if (!taken) throw new Error(`The lane ${lane} has no row; run keylane migrate`);
      // They can no longer commit, and their locks would hold up this owner.
      await endHolders(trx, `batch ${lane}`, false);
      return taken;
    });
  } catch (error) {
    // An owner that froze just before its COMMIT. One that waits for a standby must be left to it.
    if (databaseErrorKind(error) === 'slow') await endHolders(db, `fence ${lane}`, true);
    throw error;
  }
}

export async function resetTakeovers(db: Database, lane: string, epoch: string): Promise<void> {
  await query(db, 'update keylane.lanes set takeovers = 0 where name = ? and epoch = ?', [
    lane,
    epoch,
  ]);
}
