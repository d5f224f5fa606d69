import type { EndedJob, LaneChoice } from '../../../engine/operations/operation';
import { routeOfId } from '../../../engine/routing/ids';
import type { JobToEnqueue } from '../../../engine/waiting/enqueue';
import { enqueueJobs } from '../../../engine/waiting/enqueue';
import type { Statement } from '../../../platform/postgres/connect';
import { salesFamily } from '../sales/family';
import type { Shop } from '../state';
import type { Order } from './orders';
import { keysOfSale } from './orders';

/** How far the clocks of API and worker may differ before a timely confirm could lose. */
const EXPIRY_GRACE_MS = 1000;
const MAX_HOLDS_PER_TIMER = 500;
/** For an expiry that failed, or whose hold waits for a failed confirm. */
export const RETRY_MS = 60_000;

/** Holds with the same keys, in the same lane. */
export interface Expiry {
  keys: string[];
  orderIds: string[];
}

/** In the lane of its orders, so that it stands behind every confirm that was in time. */
export const expiryJob = {
  name: 'holds.expire',
  family: salesFamily,
  keys: ({ keys }: Expiry): string[] => keys,
  lane: ({ orderIds }: Expiry): LaneChoice => ({ ofId: orderIds[0] as string }),
  cancellable: false,
  onFailure: expireAgain,
};

export function expiryDueAt({ expiresAt }: Order): number {
  return Number(expiresAt) + EXPIRY_GRACE_MS;
}

/** Holds share a timer where they can. A confirm or an extend leaves it as it is. */
export function expiryTimers({ newOrders, laterExpiries }: Shop): Statement[] {
  const timers: JobToEnqueue[] = [];
  const open = new Map<string, Expiry>();
  const add = ({ id, lines, coupon }: Order, runAt: number): void => {
    const keys = keysOfSale(lines, coupon);
    const group = `${runAt}\t${routeOfId(id)?.set}\t${keys.join('\t')}`;
    let input = open.get(group);
    if (!input || input.orderIds.length === MAX_HOLDS_PER_TIMER) {
      open.set(group, (input = { keys, orderIds: [] }));
      timers.push({ operation: expiryJob, input, runAt });
    }
    input.orderIds.push(id);
  };
  for (const order of newOrders) if (order.status === 'held') add(order, expiryDueAt(order));
  for (const [order, runAt] of laterExpiries) add(order, runAt);
  return enqueueJobs(timers);
}

/** No hold may stay for ever. In halves, so that one bad order does not keep the others held. */
function expireAgain({ input: { keys, orderIds: all }, enqueue }: EndedJob<Expiry>): void {
  const runAt = new Date(Date.now() + RETRY_MS);
  for (const orderIds of [all.slice(0, all.length >> 1), all.slice(all.length >> 1)]) {
    if (orderIds.length > 0) enqueue(expiryJob.name, { keys, orderIds }, { runAt });
  }
}
