import type { Buy, Context, Outcome, Sale } from './sale';
import { singleUpdate } from './postgres';
import { withRules } from './writes';

/** For a queue's API process: `buy` queues a sale, and resolves when `hear` is told its reply. */
export function awaitingReplies(enqueue: (sale: Sale) => Promise<unknown>) {
  const waiting = new Map<string, (outcome: Outcome) => void>();
  const buy: Buy = (sale) =>
    new Promise((resolve, reject) => {
      waiting.set(sale.orderId, resolve);
      enqueue(sale).catch(reject);
    });
  const hear = (reply: string): void => {
    const [orderId, outcome] = JSON.parse(reply);
    waiting.get(orderId)?.(outcome);
    waiting.delete(orderId);
  };
  return { buy, hear };
}

/** For its worker: runs the single UPDATE, and gives the reply to send. */
export function replying(context: Context): (sale: Sale) => Promise<string> {
  const buy = withRules(context.pool, singleUpdate(context));
  return async (sale) => JSON.stringify([sale.orderId, await buy(sale)]);
}
