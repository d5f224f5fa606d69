import type { Stores } from '../../engine/stores/stores';
import type { Sweep } from '../../engine/schedules/sweeps';
import { keptSince, ROWS_PER_STEP } from '../../engine/schedules/sweeps';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { pruning } from '../../platform/postgres/prune';

const UNTRIED =
  'No worker tried it in time: its provider was down, or none has its settings and secret';

/** Ends at most `limit` deliveries whose time ran out, and says how many. */
async function giveUpOverdue(db: Database, limit: number): Promise<number> {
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

const deleteDeliveries = pruning('keylane.outbox', 'finished_at');

export const tidyOutbox: Sweep<Stores> = {
  name: 'tidy-outbox',
  cron: '*/10 * * * * *',
  async step({ db, log, settings }) {
    const overdue = await giveUpOverdue(db, ROWS_PER_STEP);
    if (overdue > 0) log.warn({ count: overdue }, 'Deliveries ran out of time unsent');
    const deleted = await deleteDeliveries(db, keptSince(settings), ROWS_PER_STEP);
    return Math.max(overdue, deleted) === ROWS_PER_STEP;
  },
};
