import type { FeatureParts } from '../../engine/deployment/feature';
import { enqueueSubmissions } from '../../engine/waiting/enqueue';
import { toPage } from '../../platform/input/paging';
import { notFound, Problem } from '../../platform/input/problem';
import { query, runAll } from '../../platform/postgres/connect';
import { findDelivery, idBefore } from './reads';
import type { DeliveryView, ResendReceipt } from './schemas';
import type { DeliverySettings } from './settings';
import { tasksFor } from './stage';

export const RESENT_PER_CALL = 5000;

const RESENDABLE = `status = 'failed' and (kind = 'webhook' or expires_at > now())`;

type Parts = FeatureParts<DeliverySettings>;

/** Gives each a new task, and says how many there were. A webhook gets its hours anew; a code keeps its deadline. */
async function requeue({ db, settings, activity }: Parts, ids: string[]): Promise<number> {
  const count = await db.transaction(async (trx) => {
    const deliveries = await query<{ id: string; queue: string; expiresAt: Date }>(
      trx,
      `update keylane.outbox set status = 'queued', attempts = 0, error = null, finished_at = null,
         expires_at = case kind when 'webhook' then now() + make_interval(hours => ?) else expires_at end
       where id = any(?::uuid[]) and ${RESENDABLE} returning id, queue, expires_at as "expiresAt"`,
      [settings.webhookRetryHours, ids],
    );
    const tasks = tasksFor(deliveries);
    await query(
      trx,
      `update keylane.outbox o set task_id = task from unnest(?::uuid[], ?::uuid[]) given(id, task) where o.id = given.id`,
      [deliveries.map(({ id }) => id), tasks.map(({ request }) => request.id)],
    );
    await runAll(trx, enqueueSubmissions(tasks));
    return tasks.length;
  });
  activity.emit('enqueued');
  return count;
}

/** Puts a delivery that gave up back in its queue. */
export async function resendDelivery(parts: Parts, id: string): Promise<DeliveryView> {
  const delivery = await findDelivery(parts, id);
  if (!delivery) throw notFound('delivery');
  if ((await requeue(parts, [id])) > 0) {
    const afresh = { status: 'queued' as const, attempts: 0, error: null, finishedAt: null };
    return { ...((await findDelivery(parts, id)) ?? delivery), ...afresh };
  }
  throw delivery.kind !== 'webhook' && ['failed', 'expired'].includes(delivery.status)
    ? new Problem(409, 'code_expired', 'Its code is no longer valid. Ask for a new one.')
    : new Problem(409, 'not_failed', 'Only a failed delivery can be sent again.');
}

/** It goes on from a cursor, so that one which fails again at once is not taken a second time. */
export async function resendFailed(parts: Parts, cursor?: string): Promise<ResendReceipt> {
  const page = { cursor, limit: RESENT_PER_CALL };
  const rows = await query<{ id: string }>(
    parts.db,
    `select id from keylane.outbox where ${RESENDABLE} and id < ? order by id desc limit ?`,
    [idBefore(page), page.limit + 1],
  );
  const { data, nextCursor } = toPage(rows, page, ({ id }) => id);
  const ids = data.map(({ id }) => id);
  return { resent: await requeue(parts, ids), nextCursor };
}
