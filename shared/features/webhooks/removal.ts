import type { Presence } from '../../engine/membership/presence';
import { notFound, Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { taskTypeOf } from '../deliveries/provider';
import { queueOfEndpoint } from './settings';

const ROWS_PER_STEP = 5000;

export function isServed(presence: Presence, name: string): boolean {
  return presence.isServed(taskTypeOf(queueOfEndpoint(name)));
}

/**
 * Marks the endpoint's unsent deliveries as expired, and forgets the endpoint. Its row is deleted
 * last, so that a second call can finish the work if this one is cut short.
 */
export async function removeEndpoint(
  { db, presence }: { db: Database; presence: Presence },
  name: string,
): Promise<void> {
  const known = await query(db, 'select from keylane.webhooks where name = ?', [name]);
  if (known.length === 0) throw notFound('webhook');
  if (isServed(presence, name))
    throw new Problem(
      409,
      'in_use',
      'A running worker has this endpoint. Take it out of the settings first.',
    );
  for (let count = ROWS_PER_STEP; count === ROWS_PER_STEP;) {
    const expired = await query(
      db,
      `update keylane.outbox set status = 'expired', error = null, finished_at = now() where id = any(array(
         select id from keylane.outbox where status in ('queued', 'failed') and queue = ? limit ${ROWS_PER_STEP}))
       returning 1`,
      [queueOfEndpoint(name)],
    );
    count = expired.length;
  }
  await query(db, 'delete from keylane.webhooks where name = ?', [name]);
}
