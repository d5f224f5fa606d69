import type { Database, Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';

/** Deletes the timers of these jobs. Run the statements in the transaction that settles or parks the jobs. */
export function dropTimers(jobs: QueuedRequest[]): Statement[] {
  const ids = jobs.filter(({ timer }) => timer).map(({ id }) => id);
  if (ids.length === 0) return [];
  return [{ sql: 'delete from keylane.timers where id = any(?::uuid[])', values: [ids] }];
}

/**
 * Sets aside due timers that no live worker can run, so that they are not read again at every pass. They
 * stay aside until their jobs expire or `bringBackTimers` is called. `set_aside_from` keeps their due time.
 */
export async function setTimersAside(db: Database, ids: string[]): Promise<void> {
  await query(
    db,
    `update keylane.timers set set_aside_from = coalesce(set_aside_from, run_at),
       run_at = coalesce((select at from to_timestamp((request->>'expiresAt')::float8 / 1000) at where at > now()), 'infinity')
     where id = any(?::uuid[])`,
    [ids],
  );
}

const BROUGHT_BACK_AT_ONCE = 20_000;

/** Makes some of the family's timers that were set aside due again. Gives true if there may be more. */
export async function bringBackTimers(db: Database, { name }: Family): Promise<boolean> {
  const back = await query(
    db,
    `update keylane.timers set run_at = set_aside_from, set_aside_from = null where id = any(array(
       select id from keylane.timers where family = ? and set_aside_from is not null limit ${BROUGHT_BACK_AT_ONCE}))
     returning 1`,
    [name],
  );
  return back.length === BROUGHT_BACK_AT_ONCE;
}
