import type { Transaction } from '../../platform/postgres/connect';
import { raiseUnownedSequences } from './sequences';

export interface LossHandler {
  /** The database may have gone back in time. Numbers that callers have seen must not come again. */
  afterLoss?(trx: Transaction): Promise<void>;
}

/** Runs before any batch can commit in a database that may have forgotten some. */
export async function recoverFromLoss(
  trx: Transaction,
  leastSequence: number,
  handlers: readonly LossHandler[],
): Promise<void> {
  await raiseUnownedSequences(trx, leastSequence);
  for (const handler of handlers) await handler.afterLoss?.(trx);
}
