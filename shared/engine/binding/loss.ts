import type { Transaction } from '../../platform/postgres/connect';
import { raiseUnownedSequences } from './sequences';

export interface LossHandler {
  /**
   * Called when the database may have lost its latest commits, as after a failover or a restore. The
   * handler must make sure that no number which callers have seen is given out again.
   */
  afterLoss?(trx: Transaction): Promise<void>;
}

/** Prepares a database that may have lost commits. It runs before any new batch can commit there. */
export async function recoverFromLoss(
  trx: Transaction,
  leastSequence: number,
  handlers: readonly LossHandler[],
): Promise<void> {
  await raiseUnownedSequences(trx, leastSequence);
  for (const handler of handlers) await handler.afterLoss?.(trx);
}
