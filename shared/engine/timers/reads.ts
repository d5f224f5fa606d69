import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';
import type { DueTimer } from '../scheduling/ports';

type Due = Omit<DueTimer, 'lane'>;

/**
 * Earliest first, from just after the one given. Due by both clocks: PostgreSQL's dates jobs that
 * come with a transaction, and only this process's is held to that of the APIs.
 */
export function readDueTimers(
  db: Database,
  { name }: Family,
  after: Due | undefined,
  limit: number,
): Promise<Due[]> {
  const [runAt = '-infinity', position = 0] = after?.place ?? [];
  return query(
    db,
    `select id, request->'keys' as keys, request->'namesId' as "namesId", octet_length(request::text) as bytes,
       json_build_array(run_at, position) as place
     from keylane.timers
     where family = ? and run_at <= least(now(), ?) and (run_at, position) > (?::timestamptz, ?::bigint)
     order by run_at, position limit ?`,
    [name, new Date(Date.now()), runAt, position, limit],
  );
}

/** The requests of those that are still there, in order, as accepted when they were due. */
export async function readTimers(db: Database, ids: string[]): Promise<QueuedRequest[]> {
  const rows = await query<{ id: string; runAt: number; request: QueuedRequest }>(
    db,
    `select id, ceil(extract(epoch from run_at) * 1000)::float8 as "runAt", request
     from keylane.timers where id = any(?::uuid[]) order by run_at, position`,
    [ids],
  );
  return rows.map(({ id, runAt, request }) => ({
    ...request,
    id,
    // So a worker that is late costs the job no deadline.
    acceptedAt: runAt,
    timer: true,
  }));
}
