// The fence keeps a worker that has lost its lane from committing, for example after a long freeze. Each
// new owner raises the lane's epoch here, and every batch checks its epoch just before COMMIT, in
// `keylane.end_batch`. Both hold the lane's fence lock, so the epoch cannot rise between that check and the
// commit.
import { LOCK_CLASS } from '../../../migrations/functions/locks';
import type { Database, Transaction } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { databaseErrorKind } from '../../platform/postgres/errors';
import { IDLE_TIMEOUT_MS, transactionWith } from '../../platform/postgres/transaction';

const FENCE_WAIT_MS = 1000;

/** Runs `work` while no batch of the lane is committing. Batches that commit later see what `work` did. */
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
  /**
   * How often the lane has been taken since an owner last made progress in it, or gave it up in good order.
   */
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
      // The new epoch is at least the time in microseconds. So even after a restore has set the epoch back,
      // a new owner never gets an epoch that an earlier owner still has.
      const [taken] = await query<TakenLane>(
        trx,
        `update keylane.lanes set takeovers = takeovers + 1,
           epoch = greatest(epoch + 1, (extract(epoch from clock_timestamp()) * 1e6)::bigint)
         where name = ? returning epoch::text, takeovers`,
        [lane],
      );
      if (!taken) throw new Error(`The lane ${lane} has no row; run keylane migrate`);
      // End the connections on which earlier owners still have a batch open. Those batches can no longer
      // commit, but their locks on keys and rows would hold up the new owner.
      await endHolders(trx, `batch ${lane}`, false);
      return taken;
    });
  } catch (error) {
    // The wait for the fence lock ran out. An earlier owner may have frozen just before its COMMIT, so end
    // its connection if that is idle. A connection that is busy may be waiting for a standby to confirm its
    // commit, and must be left to finish.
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
