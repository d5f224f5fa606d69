import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import type { JobFilter } from '../../../shared/engine/jobs/selection';
import { jobFilter } from '../../../shared/engine/jobs/selection';
import { time } from '../../../shared/platform/input/fields';
import type { Page, PageQuery } from '../../../shared/platform/input/paging';
import { pageOf, pageQuery } from '../../../shared/platform/input/paging';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import { listJobs } from '../routes/jobs';

const scheduledJob = z.object({
  id: z.uuid().describe("The job's id."),
  type: z.string().describe('The name of the operation.'),
  key: z.string().describe('What the job contends for; the first, if it has several keys.'),
  runAt: time.describe('When it joins its line.'),
});

export type ScheduledJob = z.output<typeof scheduledJob>;

async function listScheduled(
  db: Database,
  filter: JobFilter & PageQuery,
): Promise<Page<ScheduledJob>> {
  const { data, nextCursor } = await listJobs(db, 'scheduled', filter);
  const jobs = data.flatMap(({ id, type, key, ...job }) =>
    'runAt' in job && job.runAt ? { id, type, key, runAt: job.runAt as string } : [],
  );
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
    query: pageQuery.extend(jobFilter.shape),
    reply: pageOf(scheduledJob),
    handle: ({ query }) => listScheduled(db, query),
  });
}
