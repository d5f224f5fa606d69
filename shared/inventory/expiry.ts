import type { Deployment } from '../deployment/deployment';
import { parcelOf } from '../jobs/request';
import { readBacklogs } from '../lanes/backlog';
import { allLanes } from '../lanes/lanes';
import { query } from '../postgres/connect';
import { expireOrder, EXPIRY_GRACE_MS } from './holds';

export const EXPIRIES_PER_STEP = 2000;
/** Covers the time an expiry takes to reach Redis, and the skew of Redis's clock. */
const REQUEUE_MARGIN_MS = 5000;

/** An expiry that was queued before all that is in line now, and had no effect, was lost. */
async function lostBefore({ redis, settings, presence }: Deployment, now: number): Promise<Date> {
  const lanes = allLanes((await presence.untilKnown()).lanes).filter((l) => l.family === 'sales');
  const backlogs = await readBacklogs(redis, settings.redisPrefix, lanes);
  return new Date(now - Math.max(...backlogs.map((b) => b.oldestAgeMs)) - REQUEUE_MARGIN_MS);
}

/** Puts an expiry job in line for holds that are due, and says for how many. */
export async function queueDueExpiries(deployment: Deployment): Promise<number> {
  const { db, dispatcher } = deployment;
  const now = Date.now();
  const due = await query<{ id: string }>(
    db,
    `select id from keylane.orders
     where status = 'held' and expires_at <= ? and (expiry_queued_at is null or expiry_queued_at < ?)
     order by expires_at limit ?`,
    [new Date(now - EXPIRY_GRACE_MS), await lostBefore(deployment, now), EXPIRIES_PER_STEP],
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
