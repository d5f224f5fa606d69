import { z } from 'zod';
import { issuedId, time } from '../../platform/input/fields';
import { pageQuery } from '../../platform/input/paging';
import { DELIVERY_KINDS } from './stage';

export const UNDELIVERED = ['queued', 'failed', 'expired'] as const;
export const STATUSES = [...UNDELIVERED, 'sent'] as const;

const kind = z
  .enum(DELIVERY_KINDS, { error: 'must be email, sms or webhook' })
  .describe('How it is sent.');

export const deliveryView = z.object({
  id: z.string().describe('For a webhook, this is its `webhook-id` header.'),
  kind,
  target: z
    .string()
    .describe('The address, the phone number, or the URL of the latest try without its query.'),
  event: z.string().nullable().describe("The type of a webhook's event. Null for a code."),
  jobId: z.string().describe('The job that caused it.'),
  status: z
    .enum(STATUSES)
    .describe(
      '`expired` is for a code that ran out, was used or was replaced before it could be sent, and for a webhook whose endpoint was removed.',
    ),
  attempts: z.int().describe('Tries since it was last queued.'),
  error: z.string().nullable().describe('Why the latest try failed.'),
  stranded: z
    .boolean()
    .describe('True while it is queued and no running worker has its endpoint or provider.'),
  nextTryAt: time.nullable().describe('Set while it waits between two tries.'),
  resendable: z.boolean().describe('Whether it has failed, and can be sent again.'),
  createdAt: time.describe('When it was first queued.'),
  finishedAt: time.nullable().describe('When it was sent or given up. Null while it is queued.'),
});

export const deliveryQuery = pageQuery.extend({
  status: z
    .enum([...STATUSES, 'undelivered'], {
      error: 'must be queued, sent, failed, expired or undelivered',
    })
    .optional()
    .describe('`undelivered` is every status but `sent`.'),
  jobId: issuedId.optional().describe('Only what this job caused.'),
});

export const resendRequest = z.strictObject({
  cursor: z.string().optional().describe('The `nextCursor` of the previous call.'),
});

export const resendReceipt = z.object({
  resent: z.int().describe('How many had failed, and were queued again.'),
  hurried: z.int().describe('How many were waiting between two tries, and are tried now.'),
  nextCursor: z.string().nullable().describe('Pass it as `cursor` for the rest. Null at the end.'),
});

export const deliveryTrouble = z.object({
  kind,
  target: z.string().nullable().describe("A webhook's URL. Null for email and SMS."),
  waiting: z.int().describe('Queued deliveries that have failed a try, or are stranded.'),
  givenUp: z.int().describe('Deliveries that failed or expired in the last hour.'),
  stranded: z.boolean().describe('Whether any waits for an endpoint or provider no worker has.'),
  error: z.string().nullable().describe('Why the newest of them failed.'),
});

export type DeliveryView = z.output<typeof deliveryView>;
export type DeliveryQuery = z.output<typeof deliveryQuery>;
export type ResendReceipt = z.output<typeof resendReceipt>;
export type DeliveryTrouble = z.output<typeof deliveryTrouble>;
