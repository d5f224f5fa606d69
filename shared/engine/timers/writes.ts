import type { Database, Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';

/** For the transaction that settles or parks these jobs. */
export function dropTimers(jobs: QueuedRequest[]): Statement[] {
  const ids = jobs.filter(({ timer }) => timer).map(({ id }) => id);
  if (ids.length === 0) return [];
  return [{ sql: 'delete from keylane.timers where id = any(?::uuid[])', values: [ids] }];
}

/** Keeps timers from joining their lines, until their jobs expire or `bringBackTimers` is called. */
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

/** Says whether there may be more. */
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
