import { z } from 'zod';
import { identifier, issuedId, time, wholeNumber } from '../../platform/input/fields';

const MAX_VALID_SECONDS = 7 * 24 * 3600;

/** What a link shows: a job, or one buyer's place on one list. */
export type Subject = { jobId: string } | { sku: string; userId: string };

export const watchRequest = z
  .strictObject({
    jobId: issuedId.optional().describe('The job to watch.'),
    sku: identifier.optional().describe('In place of `jobId`: the item whose list to watch.'),
    userId: identifier.optional().describe('With `sku`: the buyer on that list.'),
    validSeconds: wholeNumber(1, MAX_VALID_SECONDS).default(3600).describe('How long it works.'),
  })
  .refine(({ jobId, sku, userId }) => !jobId !== !(sku ?? userId), {
    path: ['jobId'],
    error: 'give either jobId, or sku and userId',
  })
  .refine(({ sku, userId }) => !sku || userId, { path: ['userId'], error: 'is required with sku' })
  .refine(({ sku, userId }) => !userId || sku, { path: ['sku'], error: 'is required with userId' });

export const watchLink = z
  .object({
    url: z.string().describe('For the browser, which needs no key to read it.'),
    expiresAt: time.describe('When it stops working.'),
  })
  .meta({ title: 'WatchLink' });

const JOB_ENDINGS = ['succeeded', 'rejected', 'failed'] as const;
const ON_A_LIST = ['waiting', 'offered', 'confirmed', 'cancelled', 'expired'] as const;
const OFF_A_LIST = ['dropped', 'left', 'not_waiting'] as const;

export const watchView = z
  .object({
    status: z
      .enum(['queued', ...JOB_ENDINGS, ...ON_A_LIST, ...OFF_A_LIST])
      .describe("A job's status, or where the buyer stands with the list."),
    position: z
      .int()
      .optional()
      .describe('The place in line; 1 is next. For a job it is an estimate.'),
    reason: z.string().optional().describe('Why the job was rejected, or the buyer dropped.'),
  })
  .meta({ title: 'Watch' });

export type WatchLink = z.output<typeof watchLink>;
export type WatchView = z.output<typeof watchView>;

/** A buyer may always join a list again, so only a job has a last status. */
export function isFinal({ status }: WatchView): boolean {
  return JOB_ENDINGS.some((ending) => ending === status);
}
