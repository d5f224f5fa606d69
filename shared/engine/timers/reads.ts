import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';

const MAX_DUE = { jobs: 2000, bytes: 1024 * 1024 };

/**
 * Reads the family's due timers, earliest first. A timer must be due by two clocks. PostgreSQL's clock
 * counts because it sets the time of a job that was submitted inside a transaction. This process's clock
 * counts because it is checked against Redis's, like the clocks of the APIs, and PostgreSQL's is not.
 */
export async function readDueTimers(
  db: Database,
  { name }: Family,
): Promise<{ requests: QueuedRequest[]; areAll: boolean }> {
  const rows = await query<{ id: string; runAt: number; request: QueuedRequest; bytes: number }>(
    db,
    `select id, ceil(extract(epoch from coalesce(set_aside_from, run_at)) * 1000)::float8 as "runAt", request, bytes::float8
     from (select *, sum(octet_length(request::text)) over (order by run_at, position) as bytes from (
             select * from keylane.timers where family = ? and run_at <= least(now(), ?)
             order by run_at, position limit ${MAX_DUE.jobs}) due) counted
     where bytes - octet_length(request::text) < ${MAX_DUE.bytes} order by run_at, position`,
    [name, new Date(Date.now())],
  );
  return {
    // A job counts as accepted at the time when it was due. So a late worker does not make the job miss a
    // deadline that is judged by `acceptedAt`.
    requests: rows.map(({ id, runAt, request }) => ({
      ...request,
      id,
      acceptedAt: runAt,
      timer: true,
    })),
    areAll: rows.length < MAX_DUE.jobs && (rows.at(-1)?.bytes ?? 0) < MAX_DUE.bytes,
  };
}
