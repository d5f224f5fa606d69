import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import { pruning } from '../postgres/prune';

const UNTRIED =
  'No worker tried it in time: its provider was down, or none has its settings and secret';

/** Ends at most `limit` deliveries whose time ran out, and says how many. */
export async function giveUpOverdue(db: Database, limit: number): Promise<number> {
  const ended = await query(
    db,
    `update keylane.outbox set finished_at = now(), error = coalesce(error, ?),
       status = case kind when 'webhook' then 'failed' else 'expired' end
     where id = any(array(
       select id from keylane.outbox where status = 'queued' and expires_at <= now()
       order by expires_at limit ? for no key update skip locked))
     returning 1`,
    [UNTRIED, limit],
  );
  return ended.length;
}

export const deleteDeliveries = pruning('keylane.outbox', 'finished_at');
