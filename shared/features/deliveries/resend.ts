import type { FeatureParts } from '../../engine/deployment/feature';
import { enqueueSubmissions } from '../../engine/waiting/enqueue';
import { endRests } from '../../engine/waiting/rests';
import { toPage } from '../../platform/input/paging';
import { notFound, Problem } from '../../platform/input/problem';
import { query, runAll } from '../../platform/postgres/connect';
import { findDelivery, idBefore, RESENDABLE } from './reads';
import type { DeliveryView, ResendReceipt } from './schemas';
import type { DeliverySettings } from './settings';
import { tasksFor } from './stage';

export const RESENT_PER_CALL = 5000;

type Parts = FeatureParts<DeliverySettings>;

/**
 * Queues those of the deliveries that can be resent, each with a new task, and says how many they
 * are. A webhook gets a new deadline, but a code keeps its deadline.
 */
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
  activity.emit('ready');
  return count;
}

/** Ends the rest of each delivery that waits between two tries, and says how many there were. */
async function hurry({ db, activity }: Parts, ids: string[]): Promise<number> {
  const tasks = await query<{ id: string }>(
    db,
    `select task_id as id from (select * from keylane.outbox where id = any(?::uuid[]) offset 0) named
     where status = 'queued'`,
    [ids],
  );
  const count = await endRests(
    db,
    tasks.map(({ id }) => id),
  );
  activity.emit('ready');
  return count;
}

/** Queues a failed delivery again. A delivery that is still queued is tried now. */
export async function resendDelivery(parts: Parts, id: string): Promise<DeliveryView> {
  const delivery = await findDelivery(parts, id);
  if (!delivery) throw notFound('delivery');
  if (delivery.status === 'queued') {
    await hurry(parts, [id]);
    return { ...delivery, nextTryAt: null };
  }
  if ((await requeue(parts, [id])) > 0) {
    const afresh = {
      status: 'queued' as const,
      attempts: 0,
      error: null,
      finishedAt: null,
      nextTryAt: null,
      resendable: false,
    };
    return { ...((await findDelivery(parts, id)) ?? delivery), ...afresh };
  }
  throw delivery.kind !== 'webhook' && ['failed', 'expired'].includes(delivery.status)
    ? new Problem(409, 'code_expired', 'Its code is no longer valid. Ask for a new one.')
    : new Problem(409, 'not_failed', 'Only a failed or queued delivery can be sent again.');
}

/**
 * Resends one page of deliveries. The cursor keeps a delivery that fails again at once from being
 * taken a second time.
 */
export async function resendFailed(parts: Parts, cursor?: string): Promise<ResendReceipt> {
  const page = { cursor, limit: RESENT_PER_CALL };
  const rows = await query<{ id: string }>(
    parts.db,
    `select id from keylane.outbox where (${RESENDABLE} or status = 'queued' and error is not null) and id < ?
     order by id desc limit ?`,
    [idBefore(page), page.limit + 1],
  );
  const { data, nextCursor } = toPage(rows, page, ({ id }) => id);
  const ids = data.map(({ id }) => id);
  const hurried = await hurry(parts, ids);
  return { resent: await requeue(parts, ids), hurried, nextCursor };
}
