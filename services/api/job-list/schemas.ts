import { z } from 'zod';
import { jobView } from '../../../shared/engine/jobs/job';
import { jobTimes } from '../../../shared/engine/operations/times';
import { problemView } from '../../../shared/platform/input/problem';

export const MAX_ENTRIES = 1000;
export const MAX_LIST_BYTES = 4 * 1024 * 1024;
/** The work of reading a list grows with its JSON values. A thousand checkouts of 25 lines each fit. */
export const MAX_LIST_VALUES = 100_000;

const text = z.string({ error: 'must be text' });

export const entrySchema = z.strictObject(
  {
    type: text.describe("The operation's name, which is the `operationId` of its own route."),
    input: z
      .unknown()
      .meta({ type: 'object', additionalProperties: true })
      .describe("The fields of that route's path and body together."),
    idempotencyKey: text
      .refine((key) => !/(?!\t)\p{Cc}/u.test(key), 'must not contain control characters')
      .optional()
      .describe("Means what the header `Idempotency-Key` means on the operation's own route."),
    ...jobTimes,
    traceparent: text
      .optional()
      .describe("This entry's W3C trace context, in place of the request's."),
    tracestate: text.optional().describe('Goes with `traceparent`.'),
  },
  { error: 'must be a JSON object' },
);

function listOf(entry: z.ZodType): z.ZodType<{ jobs: unknown[]; ordered: boolean }> {
  return z.strictObject({
    jobs: z
      .array(entry, { error: 'must be a list' })
      .max(MAX_ENTRIES, `may have at most ${MAX_ENTRIES} entries`)
      .describe('The requests. Each is checked, allowed and answered by itself.'),
    ordered: z
      .boolean({ error: 'must be true or false' })
      .default(true)
      .describe('Whether entries that share a key are decided in the order of the list.'),
  });
}

/** What is checked of the list as a whole. A bad entry is a problem of that entry alone. */
export const listOutline = listOf(z.unknown());

export const listSchema = listOf(entrySchema);

const repeat = z
  .literal(true)
  .optional()
  .describe('Present if the job is that of an earlier request with the same `idempotencyKey`.');

const listedJob = z
  .union(jobView.options.map((job) => (job as z.ZodObject).extend({ repeat })))
  .meta({ title: 'ListedJob' });

export const listReply = z.object({
  data: z
    .array(z.union([listedJob, problemView]))
    .describe('For each entry, in order, its job or its problem. A problem has a `code`.'),
});
