import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint, found, jobReply } from '../../../shared/engine/endpoints/endpoint';
import { jobView } from '../../../shared/engine/jobs/job';
import { findRecords, listFailedJobs } from '../../../shared/engine/jobs/records';
import { requestFailure } from '../../../shared/engine/lanes/control';
import type { Catalog } from '../../../shared/engine/operations/catalog';
import { findParked } from '../../../shared/engine/parking/reads';
import { isId } from '../../../shared/engine/routing/ids';
import { preferredWaitMs } from '../../../shared/platform/http/headers';
import { issuedId } from '../../../shared/platform/input/fields';
import { pageOf, pageQuery } from '../../../shared/platform/input/paging';
import { parseInput } from '../../../shared/platform/input/parse';
import { invalid, Problem } from '../../../shared/platform/input/problem';
import type { Database } from '../../../shared/platform/postgres/connect';
import type { Authorize } from '../auth';
import { findResubmissions, resubmissionOf } from '../console/resubmission';
import type { ApiContext } from '../context';

const MAX_IDS = 100;

const params = z.strictObject({ id: issuedId.describe("The job's id.") });

const search = pageQuery.extend({
  ids: z
    .string()
    .describe(`Up to ${MAX_IDS} job ids, separated by commas.`)
    .transform((text) => [...new Set(text.toLowerCase().split(/[\s,]+/))].filter(Boolean))
    .refine((ids) => ids.length <= MAX_IDS, `may name at most ${MAX_IDS} jobs`)
    .optional(),
  status: z
    .literal('failed', { error: 'must be "failed"' })
    .optional()
    .describe('Lists the failed jobs, newest first, in place of `ids`. It needs an admin key.'),
});

function resubmitEndpoint(db: Database, operations: Catalog): Endpoint {
  return {
    method: 'post',
    path: '/v1/jobs/:id/resubmit',
    summary: 'Submit a failed job again, as a new job',
    queuesJob: true,
    admin: true,
    params,
    async answer(request, intake) {
      const { id } = parseInput(params, { ...request.params });
      const [record] = await findRecords(db, 'id', [id].filter(isId));
      const failed = found(record, 'final job');
      if (failed.status !== 'failed') {
        throw new Problem(409, 'not_failed', 'Only a failed job can be submitted again.');
      }
      if (failed.input == null) throw new Problem(409, 'erased', 'The request has been erased.');
      const operation = found(operations.get(failed.type), `operation as ${failed.type} here`);
      const [earlier] = await findResubmissions({ db, intake, operations }, [failed]);
      const waitMs = preferredWaitMs(request);
      // One that is still queued is enqueued again, as every repeat is; the worker drops it.
      const job =
        earlier && earlier.status !== 'queued'
          ? earlier
          : await intake.enqueue(resubmissionOf(failed, operation), waitMs);
      const reply = jobReply(request, job, waitMs);
      return { ...reply, headers: { ...reply.headers, 'Keylane-Repeat': String(!!earlier) } };
    },
  };
}

export function jobEndpoints(
  api: Pick<ApiContext, 'db' | 'redis' | 'settings' | 'presence' | 'intake' | 'operations'>,
  authorize: Authorize,
): Endpoint[] {
  const { db, intake } = api;
  return [
    endpoint({
      method: 'get',
      path: '/v1/jobs/:id',
      summary: 'Read a job, or wait for it',
      headers: ['Prefer'],
      reply: jobView,
      params,
      handle: async ({ params, request }) =>
        found(await intake.read(params.id, preferredWaitMs(request)), 'job'),
    }),
    endpoint({
      method: 'get',
      path: '/v1/jobs',
      summary: 'Read several jobs by id, or list the failed ones (admin)',
      reply: pageOf(jobView),
      query: search,
      async handle({ query, request }) {
        if (!query.ids === !query.status) throw invalid('ids', 'give either ids or status=failed');
        if (!query.ids) {
          authorize(request, 'admin');
          return listFailedJobs(db, query);
        }
        const jobs = await Promise.all(query.ids.map((id) => intake.read(id)));
        return { data: jobs.filter(Boolean), nextCursor: null };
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
        const { status } = found(await intake.read(id), 'job');
        // A final job stays parked while its work after the commit keeps failing.
        if (status !== 'queued' && (await findParked(db, [id])).length === 0) {
          throw new Problem(409, 'already_final', 'The job has already been decided.');
        }
        await requestFailure(api, id);
        return intake.read(id, preferredWaitMs(request));
      },
    }),
    resubmitEndpoint(db, api.operations),
  ];
}
