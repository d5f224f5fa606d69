import { z } from 'zod';
import { jsonObject, time } from '../../platform/input/fields';

/** A request as it waits in an envelope. This is a stored format. */
export interface QueuedRequest {
  id: string;
  type: string;
  keys: string[];
  input: unknown;
  /** Milliseconds since 1970, by the clock of the process that took the request. */
  acceptedAt: number;
  idempotency?: string;
  /** Who sent it, for features that keep a record of that. */
  actor?: string;
  /** A second digest by which a repeat is known; see `isSameRequest`. */
  meaning?: string;
  /** Of the schema that accepted it, for a user's operation. */
  version?: string;
  /** The caller's W3C trace context. */
  traceparent?: string;
  /** `keys` stands in for the real ones, which a worker looks up. */
  namesId?: true;
  /** It came from a timer, whose row is still there. */
  timer?: true;
  /** Keylane scheduled it for itself, so no caller may cancel it. */
  internal?: true;
  task?: true;
  /** Milliseconds since 1970. */
  expiresAt?: number;
}

/** Lane to the envelope that was last in it. A job follows all that was there by then. */
export type Marks = Record<string, string>;

/** What a BullMQ job holds. Stored format 1 is the bare list. */
export type StoredEnvelope = { requests: QueuedRequest[]; marks: Marks } | QueuedRequest[];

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
    ahead: z
      .int()
      .describe('About how many requests precede it in its lane, or on its key once it is parked.'),
    waitingFor: z
      .object({
        key: z.string().describe('The key on which it waits.'),
        error: z
          .string()
          .optional()
          .describe('Why the first job on that key cannot end. Absent while it runs.'),
      })
      .optional()
      .describe('Present while the job is parked.'),
    runAt: time.optional().describe('When it joins its line. Present until it has.'),
    expiresAt: time.optional().describe('Shown while the job is scheduled or parked.'),
    running: z.literal(true).optional().describe('Present while a worker has the task.'),
    failedAttempts: z.int().optional().describe('Of a task, once it has any.'),
    retryAt: time.optional().describe('When a task that failed is tried again.'),
  })
  .meta({ title: 'QueuedJob' });

const succeededJob = decided.extend({ status: z.literal('succeeded') });
const rejectedJob = decided.extend({ status: z.literal('rejected') });
const failedJob = decided
  .extend({ status: z.literal('failed'), error: z.string() })
  .meta({ title: 'FailedJob' });

const anySucceededJob = succeededJob
  .extend({ result: jsonObject.describe('What the next call needs, such as `orderId`.') })
  .meta({ title: 'SucceededJob' });

const anyRejectedJob = rejectedJob
  .extend({
    reason: z.string().describe('A stable word, such as `sold_out`. Details stand beside it.'),
  })
  .loose()
  .meta({ title: 'RejectedJob' });

/** The refusals that any job can get from the engine. */
const engineRefusal = z.object({
  reason: z.enum(['idempotency_key_reused', 'job_cancelled', 'job_expired']),
});

export type EngineRefusal = z.output<typeof engineRefusal>;

export const jobView = z
  .discriminatedUnion('status', [queuedJob, anySucceededJob, anyRejectedJob, failedJob])
  .meta({ title: 'Job' });

export const cancellation = z
  .object({
    cancelled: z
      .boolean()
      .nullable()
      .describe(
        'True if the job ended with `job_cancelled`, now or earlier. False if it was decided ' +
          'otherwise. Null if it is a running task that has been told to stop and has not yet.',
      ),
    job: jobView,
  })
  .meta({ title: 'Cancellation' });

export interface Cancellation {
  cancelled: boolean | null;
  job: JobView;
}

export interface OutcomeSchemas {
  result?: z.ZodType;
  refusals?: readonly z.ZodObject[];
}

/** The schema of an operation's final jobs, as exact as what the operation declares. */
export function finalJobView({ result, refusals }: OutcomeSchemas): z.ZodType {
  const rejected =
    refusals && [...refusals, engineRefusal].map(({ shape }) => rejectedJob.extend(shape));
  return z.union([
    result ? succeededJob.extend({ result }) : anySucceededJob,
    ...(rejected ?? [anyRejectedJob]),
    failedJob,
  ]);
}

export type AnyResult = Record<string, unknown>;

export interface AnyRefusal {
  reason: string;
  /** What the refusal adds, such as `sku` or `retryAfterSeconds`. */
  [detail: string]: unknown;
}

export type QueuedJob = z.output<typeof queuedJob>;

export type SucceededJob<Result = AnyResult> = z.output<typeof succeededJob> & { result: Result };

export type RejectedJob<Refusal = AnyRefusal> = z.output<typeof rejectedJob> &
  (string extends keyof Refusal ? Refusal : Refusal | EngineRefusal);

export type FailedJob = z.output<typeof failedJob>;

export type FinalJob<Result = AnyResult, Refusal = AnyRefusal> =
  SucceededJob<Result> | RejectedJob<Refusal> | FailedJob;

/** A job as callers see it. */
export type JobView<Result = AnyResult, Refusal = AnyRefusal> =
  QueuedJob | FinalJob<Result, Refusal>;
