// The requests and replies of the routes with which an admin inspects, resubmits and cancels jobs. The
// client and the console use these types too.
import { z } from 'zod';
import { stuckJobView } from '../waiting/stuck';
import type { JobView } from '../jobs/job';
import { jobView } from '../jobs/job';
import { jobFilter } from '../jobs/selection';

export const failure = z.object({
  job: jobView.describe('The job, as `GET /v1/jobs/{id}` gives it.'),
  resubmission: jobView.optional().describe('The job that a failed one was submitted again as.'),
  compensated: z
    .boolean()
    .optional()
    .describe('True if only `force` resubmits it, since its `onFailure` has enqueued jobs.'),
});

export const jobDetails = failure.extend({
  blockerId: z
    .uuid()
    .optional()
    .describe('The first job on the key that it waits for, unless that is this job.'),
  root: stuckJobView
    .optional()
    .describe('The stuck job that it waits for, also by way of other keys. It may be this job.'),
  input: z
    .unknown()
    .optional()
    .describe('Kept while a job is scheduled or parked, and once it has failed.'),
  parked: z
    .object({
      tries: z.int().describe('How often it has been tried.'),
      error: z.string().optional().describe('Why it cannot end.'),
    })
    .optional()
    .describe('Present while it is parked. A decided job is, if its work after the commit fails.'),
});

export interface JobDetails extends Pick<
  z.output<typeof jobDetails>,
  'input' | 'parked' | 'root' | 'blockerId' | 'compensated'
> {
  job: JobView;
  resubmission?: JobView;
}

export const forcing = z.strictObject({
  force: z
    .boolean()
    .default(false)
    .describe('True also takes a job whose `onFailure` has enqueued jobs, such as a refund.'),
});

const cursor = z.string().optional().describe('The `nextCursor` of the previous call.');
const nextCursor = z
  .string()
  .nullable()
  .describe('Pass it as `cursor` for the rest. Null at the end.');
const all = z.boolean().optional().describe('Must be true where no filter is given.');

export const resubmitRequest = jobFilter.extend({ ...forcing.shape, all, cursor });

export const cancelRequest = jobFilter.extend({
  status: z
    .enum(['parked', 'scheduled'], { error: 'must be parked or scheduled' })
    .describe('Which jobs to cancel.'),
  all,
  cursor,
});

export const resubmitReceipt = z.object({
  resubmitted: z.int().describe('How many were queued again by this call.'),
  skipped: z
    .record(z.string(), z.int())
    .describe(
      'How many were not, by reason: `already_resubmitted`, or the code that the route for one job gives.',
    ),
  nextCursor,
});

export const cancelReceipt = z.object({
  cancelled: z.int().describe('How many have ended with `job_cancelled`.'),
  notCancelled: z
    .int()
    .describe(
      'Those that were decided first, may not be cancelled, or are running and have been told to stop.',
    ),
  nextCursor,
});
