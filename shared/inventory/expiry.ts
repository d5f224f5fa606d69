import { parcelOf } from '../jobs/request';
import type { Dispatcher } from '../lanes/dispatcher';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import { expireOrder, EXPIRY_GRACE_MS } from './holds';

export const EXPIRIES_PER_STEP = 2000;
/** An expiry that has had no effect for this long is queued again, in case Redis lost it. */
const REQUEUE_AFTER_MS = 30_000;

/** Puts an expiry job in line for holds that are due, and says for how many. */
export async function queueDueExpiries(db: Database, dispatcher: Dispatcher): Promise<number> {
  const now = Date.now();
  const due = await query<{ id: string }>(
    db,
    `select id from keylane.orders
     where status = 'held' and expires_at <= ? and (expiry_queued_at is null or expiry_queued_at < ?)
     order by expires_at limit ?`,
    [new Date(now - EXPIRY_GRACE_MS), new Date(now - REQUEUE_AFTER_MS), EXPIRIES_PER_STEP],
  );
  if (due.length === 0) return 0;
  const ids = due.map(({ id }) => id);
  await Promise.all(ids.map((orderId) => dispatcher.dispatch(parcelOf(expireOrder, { orderId }))));
  // Marked only after it is queued, and never a hold that was extended meanwhile.
  await query(
    db,
    `update keylane.orders set expiry_queued_at = ? where id = any(array(
       select id from keylane.orders
       where id = any(?::uuid[]) and status = 'held' and expires_at <= ? for no key update skip locked))`,
    [new Date(now), ids, new Date(now - EXPIRY_GRACE_MS)],
  );
  return due.length;
}
