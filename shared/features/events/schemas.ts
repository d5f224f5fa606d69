import { z } from 'zod';
import { eventType } from '../../engine/operations/event-types';
import { jsonObject, time } from '../../platform/input/fields';

export const eventView = z
  .object({
    id: z.string().describe('Its place in the log. It also serves as `after`.'),
    type: z.string().describe('Such as `order.confirmed`.'),
    timestamp: time.describe('When its job was decided.'),
    jobId: z.uuid().describe('The job that caused it.'),
    key: z.string().describe("That job's first key."),
    sequence: z.int().describe("That job's place in the order of decisions."),
    traceparent: z.string().optional().describe('Present if the request was traced.'),
    tracestate: z.string().optional().describe('Present if that trace had one.'),
    data: jsonObject.nullable().describe('Depends on `type`.'),
    error: z.string().optional().describe('Why `data` is null.'),
    withheld: z
      .array(z.string())
      .optional()
      .describe(
        'The fields that show a coupon code only to admins: `data.coupon`, `data.presale.coupon`, `key`.',
      ),
  })
  .meta({ title: 'Event' });

export const jobEvents = {
  'job.failed': eventType(
    'A job failed',
    z.object({ type: z.string().describe('The name of its operation.') }),
  ),
};

export const eventPage = z.object({
  data: z.array(eventView).describe('Oldest first.'),
  nextCursor: z.string().describe('Pass it as `after`. It is never null.'),
  hasMore: z.boolean().describe('False at the end of the log. A page may be empty before that.'),
});

export type EventView = z.output<typeof eventView>;
export type EventPage = z.output<typeof eventPage>;

export const eventCursor = z
  .string({ error: 'must be text' })
  .trim()
  .regex(/^(\d{0,16}|now)$/, "must be a nextCursor of this list, an event's id, or now");

export const TYPE_PATTERN = /^([\w.-]+|[\w.-]*\*)$/;
export const TYPE_FAULT = 'must hold event types such as order.confirmed or coupon.*';

/** An empty list of patterns matches every type. */
export function matchesType(patterns: string[], type: string): boolean {
  const lower = type.toLowerCase();
  const matches = (pattern: string): boolean =>
    pattern.endsWith('*') ? lower.startsWith(pattern.slice(0, -1)) : lower === pattern;
  return patterns.length === 0 || patterns.some(matches);
}
