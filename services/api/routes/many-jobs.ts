import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { findRecords } from '../../../shared/engine/jobs/records';
import type { JobFilter } from '../../../shared/engine/jobs/selection';
import {
  countJobs,
  jobCounts,
  jobFilter,
  jobStates,
  selectJobs,
} from '../../../shared/engine/jobs/selection';
import { listSchedules, scheduleView } from '../../../shared/engine/schedules/views';
import { cancelling, withdraw } from '../../../shared/engine/endings/withdraw';
import { cursorOf, pageOf, readCursor } from '../../../shared/platform/input/paging';
import { invalid, Problem } from '../../../shared/platform/input/problem';
import { query } from '../../../shared/platform/postgres/connect';
import { checkResubmission, findResubmissions } from '../console/resubmission';
import type { ApiContext } from '../context';
import { submitList } from '../job-list/submit';
import { forcing } from './jobs';

const JOBS_PER_CALL = 500;

const cursor = z.string().optional().describe('The `nextCursor` of the previous call.');
const nextCursor = z
  .string()
  .nullable()
  .describe('Pass it as `cursor` for the rest. Null at the end.');
const all = z.boolean().optional().describe('Must be true where no filter is given.');

const resubmitRequest = jobFilter.extend({ ...forcing.shape, all, cursor });

const cancelRequest = jobFilter.extend({
  status: z
    .enum(['parked', 'scheduled'], { error: 'must be parked or scheduled' })
    .describe('Which jobs to cancel.'),
  all,
  cursor,
});

const resubmitReceipt = z.object({
  resubmitted: z.int().describe('How many were queued again by this call.'),
  skipped: z
    .record(z.string(), z.int())
    .describe(
      'How many were not, by reason: `already_resubmitted`, or the code that the route for one job gives.',
    ),
  nextCursor,
});

const cancelReceipt = z.object({
  cancelled: z.int().describe('How many have ended with `job_cancelled`.'),
  notCancelled: z
    .int()
    .describe(
      'Those that were decided first, may not be cancelled, or are running and have been told to stop.',
    ),
  nextCursor,
});

/** A filter that was left empty by mistake must not reach every job. */
function assertMeant({ type, group, key, all }: JobFilter & { all?: boolean }): void {
  if (type === undefined && group === undefined && key === undefined && !all)
    throw invalid('type', 'give type, group or key, or else "all": true');
}

/** Oldest first, so that jobs keep their order on each key. Jobs that fail after the first call are left alone. */
async function resubmitMany(
  api: ApiContext,
  request: z.output<typeof resubmitRequest>,
): Promise<z.output<typeof resubmitReceipt>> {
  const { db, intake, operations } = api;
  const page = { limit: JOBS_PER_CALL, cursor: request.cursor };
  const resumed = readCursor(page, z.tuple([z.int(), z.string()]));
  const [last] = await query<{ sequence: number | null }>(
    db,
    `select to_json(max(sequence)) as sequence from keylane.jobs where status = 'failed'`,
  );
  const [upTo, inner] = resumed ?? [last?.sequence ?? 0, undefined];
  const selected = await selectJobs(db, {
    ...request,
    limit: JOBS_PER_CALL,
    cursor: inner,
    state: 'failed',
    newestFirst: false,
    upTo,
  });
  const failed = (await findRecords(db, 'id', selected.data)).flatMap((record) => record ?? []);
  const earlier = await findResubmissions(api, failed);

  const checks = failed.map(async (record, index) => {
    if (earlier[index])
      throw new Problem(409, 'already_resubmitted', 'It has been submitted again already.');
    const submission = checkResubmission(record, operations, request.force);
    return Promise.resolve({ submission, family: submission.family });
  });
  const answers = await submitList(intake, checks, { ordered: true, waitMs: 0 });
  const skipped: Record<string, number> = {};
  for (const { error } of answers.filter(({ job }) => !job)) {
    // The cursor must not move past a job that could not be queued just now.
    if (error instanceof Problem && error.status >= 429) throw error;
    const code = error instanceof Problem ? error.code : 'invalid';
    skipped[code] = (skipped[code] ?? 0) + 1;
  }
  const next = selected.nextCursor && cursorOf([upTo, selected.nextCursor]);
  return { resubmitted: answers.filter(({ job }) => job).length, skipped, nextCursor: next };
}

/** Newest first, so that cancelling a job does not start one behind it that is about to be cancelled. */
async function cancelMany(
  api: ApiContext,
  request: z.output<typeof cancelRequest>,
): Promise<z.output<typeof cancelReceipt>> {
  const selection = { ...request, limit: JOBS_PER_CALL, state: request.status, newestFirst: true };
  const { data: ids, nextCursor } = await selectJobs(api.db, selection);
  const ended = ids.length > 0 ? await withdraw(api, ids, { ...cancelling, byCaller: true }) : [];
  return { cancelled: ended.length, notCancelled: ids.length - ended.length, nextCursor };
}

export function manyJobsEndpoints(api: ApiContext): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/job-counts',
      summary: 'Count the failed, parked or scheduled jobs, by type and group',
      admin: true,
      query: jobFilter.extend({ status: jobStates }),
      reply: jobCounts,
      handle: ({ query }) => countJobs(api.db, query.status, query),
    }),
    endpoint({
      method: 'post',
      path: '/v1/jobs/resubmit',
      summary: `Submit the failed jobs that match again, up to ${JOBS_PER_CALL} a call`,
      admin: true,
      body: resubmitRequest,
      reply: resubmitReceipt,
      handle: ({ body }) => (assertMeant(body), resubmitMany(api, body)),
    }),
    endpoint({
      method: 'post',
      path: '/v1/jobs/cancel',
      summary: `Cancel the parked or scheduled jobs that match, up to ${JOBS_PER_CALL} a call`,
      admin: true,
      body: cancelRequest,
      reply: cancelReceipt,
      handle: ({ body }) => (assertMeant(body), cancelMany(api, body)),
    }),
    endpoint({
      method: 'get',
      path: '/v1/schedules',
      summary: 'List the operations that run by a schedule, with their last and next runs',
      admin: true,
      reply: pageOf(scheduleView),
      handle: async () => ({ data: await listSchedules(api), nextCursor: null }),
    }),
  ];
}
