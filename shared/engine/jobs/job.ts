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
  /** Present where the input differs from what was sent, so that another schema can read that. */
  asSent?: AsSent;
  /** The caller's W3C trace context. */
  traceparent?: string;
  tracestate?: string;
  /** The tenant that the operation's `group` named. */
  group?: string;
  /** `keys` stands in for the real ones, which a worker looks up. */
  namesId?: true;
  /** It came from a timer, whose row is still there. */
  timer?: true;
  /** No caller may cancel it. */
  internal?: true;
  task?: true;
  /** Another job enqueued it, so no caller is there to see a refusal. It counts the jobs before it in that chain. */
  followUp?: number;
  /** Its operation had an `onFailure` when it was accepted. */
  onFailure?: true;
  /** This is no job, but a notice that tells a worker to call `onFailure` for one. */
  notice?: { jobId: string; keys: string[]; ending: Unsuccessful };
  /** Milliseconds since 1970. */
  expiresAt?: number;
}

export interface AsSent {
  input: unknown;
  /** The fields that `enrich` added or changed. */
  enriched?: object;
}

/** How a job ended, if not in success. A cancel and an expiry are refusals. */
export type Unsuccessful =
  ({ status: 'rejected' } & AnyRefusal) | { status: 'failed'; error: string };

/**
 * Lane to the number of its last envelope when a request was sent. The request follows every job
 * in that lane up to that number with which it shares a key.
 */
export type Marks = Record<string, number>;

/** The data of a lane's BullMQ job. This is a stored format. */
export interface StoredEnvelope {
  /** Rises in each lane. */
  number: number;
  marks: Marks;
  /** About how many characters of JSON the requests take. */
  size: number;
  requests: QueuedRequest[];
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
  group: z.string().optional().describe('Present if its operation has a `group`.'),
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
          .describe('Why the last try of the first job on that key did not end.'),
        reason: z
          .enum(['slot', 'limit', 'pause'])
          .optional()
          .describe(
            'Present if no job is ahead of it. `slot`: its type or group has no free slot, or ' +
              'its breaker is open. `limit`: a rate limit holds it. `pause`: its lane is paused.',
          ),
      })
      .optional()
      .describe('Present while the job is parked.'),
    group: z.string().optional().describe('Shown while the job is scheduled or parked.'),
    runAt: time.optional().describe('When it joins its line. Present until it has.'),
    expiresAt: time.optional().describe('Shown while the job is scheduled or parked.'),
    running: z.literal(true).optional().describe('Present while a worker has the job.'),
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
  reason: z.enum(['idempotency_key_reused', 'job_cancelled', 'job_expired', 'superseded']),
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
