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
  /** The digest of the request's idempotency key. */
  idempotency?: string;
  /** The name of the API key that sent the request, for features that keep a record of that. */
  actor?: string;
  /** A digest of the request as its schema cleaned it. `isSameRequest` uses it to recognise a repeat. */
  meaning?: string;
  /** For a user's operation: the stamp of the schema that accepted the request. See `SchemaVersion`. */
  version?: string;
  /** What the caller sent, if that differs from `input`. After a deploy, a changed schema reads this. */
  asSent?: AsSent;
  /** The caller's W3C trace context. */
  traceparent?: string;
  tracestate?: string;
  /** The tenant that the operation's `group` named. */
  group?: string;
  /**
   * The request names only an id, such as an order's. `keys` is a placeholder until a worker has looked up
   * the real keys.
   */
  namesId?: true;
  /** The request was read from a timer. The transaction that settles or parks it must delete that timer. */
  timer?: true;
  /** No caller may cancel the job. */
  internal?: true;
  task?: true;
  /**
   * Set if another job or a schedule enqueued this job, so that no caller is there to see a refusal. The
   * number is the job's depth in its chain: 1 for a follow-up, 2 for the follow-up of a follow-up, and so
   * on.
   */
  followUp?: number;
  /** How many jobs before this one in its chain were cancelled, and were followed by their `onFailure`. */
  cancels?: number;
  /** The job's operation had an `onFailure` when the job was accepted. */
  onFailure?: true;
  /** Set if this is not a job but a notice, which tells a worker to call `onFailure` for the job `jobId`. */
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
 * Maps other lanes to the number of their last envelope at the time when a request was sent. For example,
 * with `{ 'sales-2': 17 }` the request waits for each job that shares a key with it and is in an envelope
 * of `sales-2` numbered 17 or lower.
 */
export type Marks = Record<string, number>;

/** The data of a lane's BullMQ job. This is a stored format. */
export interface StoredEnvelope {
  /** Within one lane, a later envelope gets a higher number. */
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
