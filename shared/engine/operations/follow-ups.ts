import { assertStorable, parseStandardNow } from '../../platform/input/parse';
import type { QueuedRequest } from '../jobs/job';
import type { Catalog } from './catalog';
import type { Enqueue, EnqueueOptions, Job, Operation } from './operation';
import { familyOf } from './operation';
import { assertOptions } from './options';
import type { Submission } from './submission';
import { submissionOf } from './submission';
import { assertTimes, readTimes } from './times';
import type { SchemaVersion } from './version';

const MAX_PER_JOB = 10_000;
/** The most characters of follow-ups in one transaction. A batch that has more is split until it fits. */
const MAX_CHARS = 16 * 1024 * 1024;

/**
 * Checks a follow-up and makes its submission. This is synchronous, so that `decide`, which cannot await,
 * gets the new job's id at once.
 */
export function followUpOf(
  operation: Operation,
  raw: unknown,
  options: EnqueueOptions = {},
  schema?: SchemaVersion,
): Submission {
  assertOptions(options, ['idempotencyKey', 'runAt', 'expiresAt']);
  const times = readTimes(options);
  assertTimes(times);
  assertStorable(raw);
  // The schema gets a copy, because the schema may change the input, and the caller may change it later.
  const parsed = operation.enrich
    ? undefined
    : parseStandardNow(operation.schema, structuredClone(raw));
  if (!parsed) {
    throw new TypeError(
      `job.enqueue cannot wait for the schema or the enrich of ${operation.name}; ` +
        'in a handle, give its transaction to keylane.submit as trx',
    );
  }
  const { idempotencyKey } = options;
  if (familyOf(operation).laneless && (idempotencyKey ?? times.runAt) !== undefined)
    throw new TypeError(
      `${operation.name} has no lane, so it takes no idempotencyKey and no runAt`,
    );
  const sent = schema && structuredClone(raw);
  const submission = submissionOf(operation, parsed.value, {
    ...times,
    idempotencyKey,
    sent,
    schema,
  });
  submission.request.followUp = 1;
  return submission;
}

/** What the jobs of one transaction ask for with `job.enqueue`. */
export class FollowUps {
  private readonly byJob = new Map<Job, Submission[]>();
  private chars = 0;
  private closed = false;

  constructor(private readonly operations: Catalog) {}

  /** Gives the job its `enqueue`. */
  offerTo(job: Job, request: QueuedRequest): Job {
    job.enqueue = (operation, input, options) => this.add(job, request, operation, input, options);
    return job;
  }

  /** The follow-ups of the jobs that succeeded, in order. Nothing can be added afterwards. */
  close(jobs: Job[], endings: { status: string }[]): Submission[] {
    this.closed = true;
    if (this.byJob.size === 0) return [];
    return jobs.flatMap((job, index) =>
      endings[index]?.status === 'succeeded' ? (this.byJob.get(job) ?? []) : [],
    );
  }

  private add(
    parent: Job,
    { idempotency: ownKey, followUp = 0, cancels }: QueuedRequest,
    ...[named, raw, options]: Parameters<Enqueue>
  ): { id: string } {
    if (this.closed) throw new Error('job.enqueue was called after its job had ended');
    const operation = this.operations.find(named);
    const submission = followUpOf(
      operation,
      raw,
      options,
      this.operations.versionOf(operation.name),
    );
    const { request } = submission;
    if (ownKey !== undefined && request.idempotency === ownKey) {
      throw new TypeError(
        `${parent.type} cannot enqueue ${request.type} under its own idempotencyKey, ` +
          'because one key stands for one job. Add something to the key, such as ":refund".',
      );
    }
    request.followUp = followUp + 1;
    request.cancels = cancels;
    request.traceparent = parent.traceparent;
    request.tracestate = parent.tracestate;
    const added = this.byJob.get(parent) ?? [];
    if (added.length >= MAX_PER_JOB || this.chars + submission.size > MAX_CHARS) {
      throw new RangeError(
        `A job may enqueue ${MAX_PER_JOB} jobs, of ${MAX_CHARS} characters in all`,
      );
    }
    this.chars += submission.size;
    added.push(submission);
    this.byJob.set(parent, added);
    return { id: request.id };
  }
}

const DELAY_AFTER_STOP_MS = 3000;

/**
 * Delays the follow-ups of a task that was told to stop, but succeeded all the same. Without the delay, a
 * chain of quick tasks could always stay one step ahead of whoever is cancelling it.
 */
export function delayFollowUps(followUps: Submission[]): void {
  for (const each of followUps)
    if (!each.family.laneless)
      each.runAt = Math.max(each.runAt ?? 0, Date.now() + DELAY_AFTER_STOP_MS);
}
