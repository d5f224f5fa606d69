import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

export const RENEW_SERVED_MS = 5000;
const SERVED_FOR_MS = 3 * RENEW_SERVED_MS;

/** Of a row of the outbox: it waits in a queue that no running worker serves. */
export const STRANDED = `(status = 'queued' and queue <> all(array(
  select name from keylane.delivery_queues where served_until > now())))`;

/** An API may have other settings than the workers, so only they can say what they serve. */
export async function renewServed(db: Database, queue: string): Promise<void> {
  await query(
    db,
    `insert into keylane.delivery_queues (name, served_until)
     values (?, now() + ? * interval '1 millisecond')
     on conflict (name) do update set served_until = excluded.served_until`,
    [queue, SERVED_FOR_MS],
  );
}
