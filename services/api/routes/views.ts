// The shapes of replies, for the OpenAPI document. One with a title is a named schema there.
import { z } from 'zod';

const time = z.iso.datetime();
const jsonObject = z.record(z.string(), z.unknown());

export function pageOf(row: z.ZodType): z.ZodType {
  const nextCursor = z.string().nullable().describe('Pass it as `cursor`; null on the last page.');
  return z.object({ data: z.array(row), nextCursor });
}

const identity = z.object({
  id: z.uuid(),
  type: z.string().describe('The name of the operation.'),
  key: z.string().describe('What the job contends for; the first, if it has several keys.'),
  acceptedAt: time,
});

const decided = identity.extend({
  keys: z.array(z.string()).optional().describe('Present when the job has several.'),
  sequence: z.int().describe('Rises, for one key, in the order in which jobs were decided.'),
  finishedAt: time,
});

const queuedJob = identity
  .extend({
    status: z.literal('queued'),
    ahead: z.int().describe('About how many requests precede it in its lane.'),
  })
  .meta({ title: 'QueuedJob' });

const finalJobs = [
  decided
    .extend({
      status: z.literal('succeeded'),
      result: jsonObject.describe('What the next call needs, such as `orderId`.'),
    })
    .meta({ title: 'SucceededJob' }),
  decided
    .extend({
      status: z.literal('rejected'),
      reason: z.string().describe('A stable word, such as `sold_out`. Details stand beside it.'),
    })
    .loose()
    .meta({ title: 'RejectedJob' }),
  decided.extend({ status: z.literal('failed'), error: z.string() }).meta({ title: 'FailedJob' }),
] as const;

export const finalJobView = z.discriminatedUnion('status', finalJobs).meta({ title: 'FinalJob' });

export const jobView = z
  .discriminatedUnion('status', [queuedJob, ...finalJobs])
  .meta({ title: 'Job' });

const counts = {
  total: z.int().describe('Always available + held + sold.'),
  available: z.int(),
  held: z.int(),
  sold: z.int(),
};

const rules = {
  perUserLimit: z.int().nullable(),
  opensAt: time.nullable(),
  closesAt: time.nullable(),
};

export const itemView = z
  .object({
    sku: z.string(),
    ...counts,
    ...rules,
    variants: z.array(z.object({ name: z.string(), ...counts })).optional(),
  })
  .meta({ title: 'Item' });

export const lineView = z
  .object({ sku: z.string(), variant: z.string().optional(), quantity: z.int() })
  .meta({ title: 'Line' });

export const orderReply = z
  .object({
    id: z.uuid(),
    userId: z.string(),
    lines: z.array(lineView),
    status: z.enum(['held', 'confirmed', 'cancelled', 'expired']),
    createdAt: time,
    expiresAt: time.optional(),
    metadata: jsonObject.optional(),
  })
  .meta({ title: 'Order' });

export const couponView = z
  .object({
    code: z.string(),
    quantity: z.int(),
    available: z.int(),
    claimed: z.int(),
    redeemed: z.int(),
    ...rules,
  })
  .meta({ title: 'Coupon' });

export const claimView = z
  .object({ rank: z.int(), userId: z.string(), claimedAt: time, redeemedAt: time.nullable() })
  .meta({ title: 'Claim' });

export const laneView = z
  .object({
    name: z.string(),
    owner: z.string().nullable().describe('The id of the worker that owns the lane.'),
    depth: z.int().describe('Requests that are not yet settled.'),
    oldestAgeMs: z.int(),
    paused: z.boolean().nullable().describe('Null while PostgreSQL cannot be asked.'),
    breaker: z.enum(['closed', 'open', 'half-open']).nullable(),
    blockedBy: z
      .object({ jobId: z.uuid(), key: z.string(), error: z.string() })
      .optional()
      .describe('The job that is being retried in place.'),
  })
  .meta({ title: 'Lane' });

export const problemView = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe('A stable word, such as `invalid` or `backlog_full`.'),
    detail: z.string(),
    field: z.string().optional().describe('The field or header at fault.'),
  })
  .meta({ title: 'Problem' });
