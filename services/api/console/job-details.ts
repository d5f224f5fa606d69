import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint, found } from '../../../shared/engine/endpoints/endpoint';
import type { JobDetails } from '../../../shared/engine/endpoints/on-call';
import { failure, jobDetails } from '../../../shared/engine/endpoints/on-call';
import { findRecords } from '../../../shared/engine/jobs/records';
import { jobFilter } from '../../../shared/engine/jobs/selection';
import { findParkedJob } from '../../../shared/engine/waiting/job-views';
import { findRootOf } from '../../../shared/engine/waiting/stuck';
import { issuedId } from '../../../shared/platform/input/fields';
import { pageOf, pageQuery } from '../../../shared/platform/input/paging';
import type { ApiContext } from '../context';
import { listJobs } from '../routes/jobs';
import { findResubmissions } from './resubmission';
import { inputOfScheduled } from './scheduled-jobs';

/** The rest of a verification's input is its sealed code, its digest or the secret id of its pass. */
const SHOWN_OF_VERIFICATION = ['channel', 'to', 'purpose', 'locale'];

function shownInput(type: string, input: unknown): unknown {
  if (input == null || !type.startsWith('verification.')) return input ?? undefined;
  const fields = Object.entries(input).filter(([name]) => SHOWN_OF_VERIFICATION.includes(name));
  return Object.fromEntries(fields);
}

async function readDetails(api: ApiContext, id: string): Promise<JobDetails> {
  const job = found(await api.intake.read(id), 'job');
  const [record] = job.status === 'failed' ? await findRecords(api.db, 'id', [id]) : [];
  const [resubmission] = record ? await findResubmissions(api, [record]) : [];
  const parked = await findParkedJob(api.db, id);
  return {
    job,
    resubmission,
    input: shownInput(job.type, (record ?? parked)?.input ?? (await inputOfScheduled(api.db, id))),
    parked: parked && { tries: parked.tries, error: parked.error },
    root: parked && (await findRootOf(api.db, parked.position)),
  };
}

export function jobDetailEndpoints(api: ApiContext): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/jobs/:id/details',
      summary: 'Read a job with its input, why it is parked, and its resubmission',
      admin: true,
      params: z.strictObject({ id: issuedId.describe("The job's id.") }),
      reply: jobDetails,
      handle: ({ params }) => readDetails(api, params.id),
    }),
    endpoint({
      method: 'get',
      path: '/v1/failed-jobs',
      summary: 'List failed jobs, newest first, each with its resubmission',
      admin: true,
      query: pageQuery.extend(jobFilter.shape),
      reply: pageOf(failure),
      async handle({ query }) {
        const { data: jobs, nextCursor } = await listJobs(api.db, 'failed', query);
        const ids = jobs.map(({ id }) => id);
        const records = (await findRecords(api.db, 'id', ids)).flatMap((each) => each ?? []);
        const resubmissions = await findResubmissions(api, records);
        const byId = new Map(records.map(({ id }, index) => [id, resubmissions[index]]));
        return { data: jobs.map((job) => ({ job, resubmission: byId.get(job.id) })), nextCursor };
      },
    }),
  ];
}
