import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';

const MAX_DUE = { jobs: 2000, bytes: 1024 * 1024 };

/**
 * Earliest first. Due by both clocks: PostgreSQL's dates jobs that come with a transaction, and only
 * this process's is held to that of the APIs.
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
    // A job counts as accepted when it was due, so a worker that is late costs it no deadline.
    requests: rows.map(({ id, runAt, request }) => ({
      ...request,
      id,
      acceptedAt: runAt,
      timer: true,
    })),
    areAll: rows.length < MAX_DUE.jobs && (rows.at(-1)?.bytes ?? 0) < MAX_DUE.bytes,
  };
}
