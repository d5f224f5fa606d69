import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { FIRST_TIMERS } from '../../../shared/engine/timers/views';
import { time } from '../../../shared/platform/input/fields';
import type { Page, PageQuery } from '../../../shared/platform/input/paging';
import { pageOf, pageQuery, readCursor, toPage } from '../../../shared/platform/input/paging';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';

const scheduledJob = z.object({
  id: z.uuid().describe("The job's id."),
  type: z.string().describe('The name of the operation.'),
  key: z.string().describe('What the job contends for; the first, if it has several keys.'),
  runAt: time.describe('When it joins its line.'),
});

export type ScheduledJob = z.output<typeof scheduledJob>;

/** The time is PostgreSQL's own text, since a Date would drop its microseconds. */
const position = z.tuple([z.iso.datetime({ offset: true }), z.int()]);

async function listScheduled(db: Database, page: PageQuery): Promise<Page<ScheduledJob>> {
  const after = readCursor(page, position) ?? ['-infinity', 0];
  const rows = await query<ScheduledJob & { position: number }>(
    db,
    `select t.id, request->>'type' as type, request->'keys'->>0 as key,
       to_json(t.run_at) as "runAt", position::float8
     from (${FIRST_TIMERS}) firsts, lateral (
       select * from keylane.timers
       where family = firsts.family and (run_at, position) > (?::timestamptz, ?::bigint)
         and request->>'internal' is null
       order by run_at, position limit ?) t
     order by t.run_at, t.position limit ?`,
    [...after, page.limit + 1, page.limit + 1],
  );
  const { data, nextCursor } = toPage(rows, page, (row) => [row.runAt, row.position]);
  const jobs = data.map(({ id, type, key, runAt }) => ({
    id,
    type,
    key,
    runAt: new Date(runAt).toISOString(),
  }));
  return { data: jobs, nextCursor };
}

export async function inputOfScheduled(db: Database, id: string): Promise<unknown> {
  const sql = `select request->'input' as input from keylane.timers where id = ?`;
  return (await query<{ input: unknown }>(db, sql, [id]))[0]?.input;
}

export function scheduledJobsEndpoint(db: Database): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/scheduled-jobs',
    summary: 'List the jobs that have yet to join their line, soonest first',
    admin: true,
    query: pageQuery,
    reply: pageOf(scheduledJob),
    handle: ({ query }) => listScheduled(db, query),
  });
}
