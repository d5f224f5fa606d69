import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

/** Counting stops here, so that a scrape does not get slower with every job that is scheduled. */
const MAX_COUNTED = 10_000;

/**
 * Selects the earliest timer of each family. It jumps from family to family in the index, so its cost does
 * not grow with the number of timers.
 */
export const FIRST_TIMERS = `
  with recursive firsts as (
    (select id, family, run_at from keylane.timers order by family, run_at, position limit 1)
    union all
    select next.* from firsts, lateral (
      select id, family, run_at from keylane.timers where family > firsts.family
      order by family, run_at, position limit 1) next)
  select * from firsts`;

export interface TimerStatus {
  /** Exact up to 10,000, and PostgreSQL's estimate above that. */
  scheduled: number;
  nextRunAt: Date | null;
  /** How long the earliest timer has been due without being settled or parked. */
  overdueMs: number;
  /** How many timers are due, but are set aside until a worker can run them. */
  setAside: number;
}

export async function describeTimers(db: Database): Promise<TimerStatus> {
  const [status] = await query<TimerStatus>(
    db,
    `select (case when counted < ${MAX_COUNTED} then counted else greatest(counted,
               (select reltuples::bigint from pg_class where oid = 'keylane.timers'::regclass)) end)::float8
              as scheduled,
       (select count(*)::integer from (select from keylane.timers where set_aside_from is not null
                                       limit ${MAX_COUNTED}) aside) as "setAside",
       first as "nextRunAt", greatest(round(extract(epoch from now() - first) * 1000), 0)::float8 as "overdueMs"
     from (select count(*) from (select from keylane.timers limit ${MAX_COUNTED}) few) c(counted),
       (select min(run_at) from (${FIRST_TIMERS}) firsts where run_at < 'infinity') f(first)`,
  );
  return status as TimerStatus;
}
