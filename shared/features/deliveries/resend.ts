import { isId } from '../../engine/routing/ids';
import { toPage } from '../../platform/input/paging';
import { notFound, Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { COLUMNS, findDelivery, idBefore, views } from './reads';
import type { DeliveryView, ResendReceipt } from './schemas';

export const RESENT_PER_CALL = 5000;

const RESENDABLE = `status = 'failed' and (kind = 'webhook' or expires_at > now())`;

/** Takes the hours for which a webhook is retried, and the ids. A code keeps its deadline. */
const REQUEUE = `
  update keylane.outbox set status = 'queued', attempts = 0, error = null, finished_at = null,
    due_at = now(), expires_at = case kind when 'webhook' then now() + make_interval(hours => ?)
                                 else expires_at end
  where id = any(?::uuid[]) and ${RESENDABLE}`;

/** Puts a delivery that gave up back in its queue. */
export async function resendDelivery(
  db: Database,
  id: string,
  webhookRetryHours: number,
): Promise<DeliveryView> {
  const ids = [id].filter(isId);
  const [queued] = await views(db, `${REQUEUE} returning ${COLUMNS}`, [webhookRetryHours, ids]);
  if (queued) return queued;
  const delivery = await findDelivery(db, id);
  if (!delivery) throw notFound('delivery');
  throw delivery.kind !== 'webhook' && ['failed', 'expired'].includes(delivery.status)
    ? new Problem(409, 'code_expired', 'Its code is no longer valid. Ask for a new one.')
    : new Problem(409, 'not_failed', 'Only a failed delivery can be sent again.');
}

/** It goes on from a cursor, so that one which fails again at once is not taken a second time. */
export async function resendFailed(
  db: Database,
  cursor: string | undefined,
  webhookRetryHours: number,
): Promise<ResendReceipt> {
  const page = { cursor, limit: RESENT_PER_CALL };
  const rows = await query<{ id: string }>(
    db,
    `select id from keylane.outbox where ${RESENDABLE} and id < ? order by id desc limit ?`,
    [idBefore(page), page.limit + 1],
  );
  const { data, nextCursor } = toPage(rows, page, ({ id }) => id);
  const ids = data.map(({ id }) => id);
  const resent = await query(db, `${REQUEUE} returning 1`, [webhookRetryHours, ids]);
  return { resent: resent.length, nextCursor };
}
