import { z } from 'zod';
import { adminNoteOf } from '../../../shared/engine/endpoints/admin-call';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import {
  cancelReceipt,
  cancelRequest,
  resubmitReceipt,
  resubmitRequest,
} from '../../../shared/engine/endpoints/on-call';
import type { JobRecord } from '../../../shared/engine/jobs/records';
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
import {
  cursorOf,
  pageAmong,
  pageOf,
  pageQuery,
  readCursor,
} from '../../../shared/platform/input/paging';
import { invalid, Problem } from '../../../shared/platform/input/problem';
import { query } from '../../../shared/platform/postgres/connect';
import { checkResubmission, findResubmissions } from '../console/resubmission';
import type { ApiContext } from '../context';
import type { Queueable } from '../job-list/rounds';
import type { Answer } from '../job-list/submit';
import { submitList } from '../job-list/submit';

const JOBS_PER_CALL = 500;

const ALREADY_RESUBMITTED = new Problem(409, 'already_resubmitted', 'It has been submitted again.');

/** A filter that was left empty by mistake must not reach every job. */
function assertMeant({ type, group, key, all }: JobFilter & { all?: boolean }): void {
  if (type === undefined && group === undefined && key === undefined && !all)
    throw invalid('type', 'give type, group or key, or else "all": true');
}

/** Undefined if the job was queued by this call. */
function skipReasonOf({ job, isRepeat, error }: Answer): string | undefined {
  if (job) return isRepeat ? ALREADY_RESUBMITTED.code : undefined;
  // The operation has changed, and cannot take the job's input.
  if (!(error instanceof Problem)) return 'invalid';
  // The cursor must not move past a job that could not be queued just now.
  if (error.status >= 429) throw error;
  return error.code;
}

/** Oldest first, so that jobs keep their order on each key. Jobs that fail after the first call are left alone. */
async function resubmitMany(
  api: ApiContext,
  request: z.output<typeof resubmitRequest>,
): Promise<z.output<typeof resubmitReceipt>> {
  assertMeant(request);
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

  const check = async (record: JobRecord, index: number): Promise<Queueable> => {
    if (earlier[index]) throw ALREADY_RESUBMITTED;
    const submission = await checkResubmission(record, operations, request.force);
    return { submission, family: submission.family };
  };
  const answers = await submitList(intake, failed.map(check), { ordered: true, waitMs: 0 });
  const receipt = { resubmitted: 0, skipped: {} as Record<string, number> };
  for (const answer of answers) {
    const reason = skipReasonOf(answer);
    if (reason) receipt.skipped[reason] = (receipt.skipped[reason] ?? 0) + 1;
    else receipt.resubmitted += 1;
  }
  return { ...receipt, nextCursor: selected.nextCursor && cursorOf([upTo, selected.nextCursor]) };
}

/** Newest first, so that cancelling a job does not start one behind it that is about to be cancelled. */
async function cancelMany(
  api: ApiContext,
  request: z.output<typeof cancelRequest>,
): Promise<z.output<typeof cancelReceipt>> {
  assertMeant(request);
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
      async handle({ body, request }) {
        const receipt = await resubmitMany(api, body);
        if (receipt.resubmitted === 0) adminNoteOf(request).refusal = 'none_matched';
        return receipt;
      },
    }),
    endpoint({
      method: 'post',
      path: '/v1/jobs/cancel',
      summary: `Cancel the parked or scheduled jobs that match, up to ${JOBS_PER_CALL} a call`,
      admin: true,
      body: cancelRequest,
      reply: cancelReceipt,
      async handle({ body, request }) {
        const receipt = await cancelMany(api, body);
        if (receipt.cancelled + receipt.notCancelled === 0)
          adminNoteOf(request).refusal = 'none_matched';
        return receipt;
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/schedules',
      summary: 'List the operations that run by a schedule, with their last and next runs',
      admin: true,
      reply: pageOf(scheduleView),
      query: pageQuery,
      handle: async ({ query }) => pageAmong(await listSchedules(api), query),
    }),
  ];
}
