import { z } from 'zod';
import { issuedId } from '../../../shared/input/fields';
import { pageQuery } from '../../../shared/input/paging';
import { parseInput } from '../../../shared/input/parse';
import { invalid, Problem } from '../../../shared/input/problem';
import { isId } from '../../../shared/jobs/ids';
import { listFailedJobs } from '../../../shared/jobs/records';
import { parcelOf } from '../../../shared/jobs/request';
import { condemnJob } from '../../../shared/lanes/control';
import type { Authorize } from '../http/auth';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { endpoint, found, jobReply } from '../http/endpoint';
import { idempotencyKeyOf, preferredWaitMs } from '../http/headers';
import { jobView, pageOf } from './views';

const MAX_IDS = 100;

const params = z.strictObject({ id: issuedId });

const search = pageQuery.extend({
  ids: z
    .string()
    .describe(`Up to ${MAX_IDS} job ids, separated by commas.`)
    .transform((text) => [...new Set(text.toLowerCase().split(/[\s,]+/))].filter(Boolean))
    .refine((ids) => ids.length <= MAX_IDS, `may name at most ${MAX_IDS} jobs`)
    .optional(),
  status: z.literal('failed', { error: 'must be "failed"' }).optional(),
});

function resubmitEndpoint({ intake, operations }: ApiContext): Endpoint {
  return {
    method: 'post',
    path: '/v1/jobs/:id/resubmit',
    summary: 'Submit a failed job again, as a new job',
    queuesJob: true,
    admin: true,
    params,
    async answer(request) {
      const { id } = parseInput(params, { ...request.params });
      const failed = found(isId(id) ? await intake.finder.findRecord(id) : undefined, 'final job');
      if (failed.status !== 'failed') {
        throw new Problem(409, 'not_failed', 'Only a failed job can be submitted again.');
      }
      const operation = found(operations.get(failed.type), `operation as ${failed.type} here`);
      // Without a key of the caller's, a double click still makes one new job.
      const idempotencyKey = idempotencyKeyOf(request) ?? `resubmit ${id}`;
      const parcel = { ...parcelOf(operation, failed.input, { idempotencyKey }), urgent: true };
      const waitMs = preferredWaitMs(request);
      return jobReply(request, await intake.enqueue(parcel, waitMs), waitMs);
    },
  };
}

export function jobEndpoints(api: ApiContext, authorize: Authorize): Endpoint[] {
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
      summary: 'Fail a queued job, so that its lane goes on without it',
      headers: ['Prefer'],
      reply: jobView,
      admin: true,
      params,
      async handle({ params: { id }, request }) {
        if (found(await intake.read(id), 'job').status !== 'queued') {
          throw new Problem(409, 'already_final', 'The job has already been decided.');
        }
        await condemnJob(api, id);
        return intake.read(id, preferredWaitMs(request));
      },
    }),
    resubmitEndpoint(api),
  ];
}
