import { z } from 'zod';
import { adminNoteOf } from '../../../shared/engine/endpoints/admin-call';
import { callerOf } from '../../../shared/engine/endpoints/caller';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint, found, jobReply } from '../../../shared/engine/endpoints/endpoint';
import type { JobView } from '../../../shared/engine/jobs/job';
import { jobView } from '../../../shared/engine/jobs/job';
import { forcing } from '../../../shared/engine/endpoints/on-call';
import { findRecords } from '../../../shared/engine/jobs/records';
import type { JobFilter, JobState } from '../../../shared/engine/jobs/selection';
import { jobFilter, jobStates, selectJobs } from '../../../shared/engine/jobs/selection';
import type { Catalog } from '../../../shared/engine/operations/catalog';
import { isId } from '../../../shared/engine/routing/ids';
import { findParkedJob, findStoredJobs } from '../../../shared/engine/waiting/job-views';
import { failingByHand, notedOf, withdraw } from '../../../shared/engine/endings/withdraw';
import { bodyOf } from '../../../shared/platform/http/body';
import { preferredWaitMs } from '../../../shared/platform/http/headers';
import { issuedId } from '../../../shared/platform/input/fields';
import type { Page, PageQuery } from '../../../shared/platform/input/paging';
import { pageOf, pageQuery } from '../../../shared/platform/input/paging';
import { parseInput } from '../../../shared/platform/input/parse';
import { invalid, Problem } from '../../../shared/platform/input/problem';
import type { Database } from '../../../shared/platform/postgres/connect';
import type { Authorize } from '../auth';
import { checkResubmission, findResubmissions } from '../console/resubmission';
import type { ApiContext } from '../context';
import type { ShowJob } from './job-visibility';
import { shownJob } from './job-visibility';

const MAX_IDS = 100;

const params = z.strictObject({ id: issuedId.describe("The job's id.") });

const search = pageQuery.extend({
  ids: z
    .string()
    .describe(`Up to ${MAX_IDS} job ids, separated by commas.`)
    .transform((text) => [...new Set(text.toLowerCase().split(/[\s,]+/))].filter(Boolean))
    .refine((ids) => ids.length <= MAX_IDS, `may name at most ${MAX_IDS} jobs`)
    .optional(),
  status: jobStates
    .optional()
    .describe(
      'Lists these jobs in place of `ids`, the failed ones newest first. It needs an admin key.',
    ),
  ...jobFilter.shape,
});

/** Jobs that PostgreSQL holds: the failed ones newest first, and the others in the order of their turns. */
export async function listJobs(
  db: Database,
  state: JobState,
  filter: JobFilter & PageQuery,
): Promise<Page<JobView>> {
  const { data, nextCursor } = await selectJobs(db, {
    ...filter,
    state,
    newestFirst: state === 'failed',
  });
  return { data: (await findStoredJobs(db, data)).flatMap((job) => job ?? []), nextCursor };
}

function resubmitEndpoint(db: Database, operations: Catalog): Endpoint {
  return {
    method: 'post',
    path: '/v1/jobs/:id/resubmit',
    summary: 'Submit a failed job again, as a new job',
    queuesJob: true,
    admin: true,
    params,
    body: forcing,
    async answer(request, intake) {
      const { id } = parseInput(params, { ...request.params });
      const [record] = await findRecords(db, 'id', [id].filter(isId));
      const failed = found(record, 'final job');
      const note = Object.assign(adminNoteOf(request), { job: failed });
      const { force } = parseInput(forcing, bodyOf(request));
      const [earlier] =
        failed.status === 'failed'
          ? await findResubmissions({ db, intake, operations }, [failed])
          : [];
      const submission = await checkResubmission(
        failed,
        operations,
        force || earlier !== undefined,
      );
      const waitMs = preferredWaitMs(request);
      // One that is still queued is enqueued again, as every repeat is; the worker drops it.
      const job =
        earlier && earlier.status !== 'queued'
          ? earlier
          : (await intake.enqueue(submission, { waitMs, caller: callerOf(request) })).job;
      if (earlier) note.refusal = 'already_resubmitted';
      const reply = jobReply(request, { job, isRepeat: false }, waitMs);
      return { ...reply, headers: { ...reply.headers, 'Keylane-Repeat': String(!!earlier) } };
    },
  };
}

export function jobEndpoints(api: ApiContext, authorize: Authorize, show: ShowJob): Endpoint[] {
  const { db, intake } = api;
  return [
    endpoint({
      method: 'get',
      path: '/v1/jobs/:id',
      summary: 'Read a job, or wait for it',
      headers: ['Prefer'],
      reply: shownJob,
      params,
      async handle({ params, request }) {
        const job = await intake.read(params.id, preferredWaitMs(request), callerOf(request));
        return show(request, found(job, 'job'));
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/jobs',
      summary: 'Read several jobs by id, or list the failed, parked or scheduled ones (admin)',
      reply: pageOf(shownJob),
      query: search,
      async handle({ query, request }) {
        if (!query.ids === !query.status) throw invalid('ids', 'give either ids or status');
        if (query.status) {
          authorize(request, 'admin');
          return listJobs(db, query.status, query);
        }
        const filter = Object.keys(jobFilter.shape).find((name) => name in query);
        if (filter) throw invalid(filter, 'goes with status, and not with ids');
        const jobs = await Promise.all((query.ids ?? []).map((id) => intake.read(id)));
        return { data: jobs.flatMap((job) => (job ? show(request, job) : [])), nextCursor: null };
      },
    }),
    endpoint({
      method: 'post',
      path: '/v1/jobs/:id/fail',
      summary: 'Fail a queued job, so that its key goes on without it',
      headers: ['Prefer'],
      reply: jobView,
      admin: true,
      params,
      async handle({ params: { id }, request }) {
        const job = found(await intake.read(id), 'job');
        adminNoteOf(request).job = job;
        // A final job stays parked while its work after the commit keeps failing.
        if (job.status !== 'queued' && !(await findParkedJob(db, id))) {
          throw new Problem(409, 'already_final', 'The job has already been decided.');
        }
        await withdraw(api, [id], { ...failingByHand, noted: notedOf(job) });
        return (await intake.read(id, preferredWaitMs(request), callerOf(request))) ?? job;
      },
    }),
    resubmitEndpoint(db, api.operations),
  ];
}
