import { assertStorable, parseStandardNow } from '../../platform/input/parse';
import type { Catalog } from './catalog';
import type { Enqueue, EnqueueOptions, Job, JobEnding, Operation } from './operation';
import { assertOptions } from './options';
import type { Submission } from './submission';
import { submissionOf } from './submission';
import { assertTimes, readTimes } from './times';

const MAX_PER_JOB = 10_000;
/** For one transaction. A batch that has more is split until it fits. */
const MAX_CHARS = 16 * 1024 * 1024;

/** Synchronous, so that `decide` can store the id. */
export function followUpOf(
  operation: Operation,
  raw: unknown,
  options: EnqueueOptions = {},
  isOwn = true,
): Submission {
  assertOptions(options, ['idempotencyKey', 'runAt', 'expiresAt']);
  const times = readTimes(options);
  assertTimes(times);
  assertStorable(raw);
  // Copied, since the caller and the schema may both change it.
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
  const sent = isOwn ? raw : undefined;
  return submissionOf(operation, parsed.value, { ...times, idempotencyKey, sent });
}

/** What the jobs of one transaction ask for with `job.enqueue`. */
export class FollowUps {
  private readonly byJob = new Map<Job, Submission[]>();
  private chars = 0;
  private closed = false;

  constructor(private readonly operations: Catalog) {}

  /** Gives the job its `enqueue`. */
  offerTo(job: Job): Job {
    job.enqueue = (operation, input, options) => this.add(job, operation, input, options);
    return job;
  }

  /** The follow-ups of the jobs that succeeded, in order. Nothing can be added afterwards. */
  close(jobs: Job[], endings: JobEnding[]): Submission[] {
    this.closed = true;
    if (this.byJob.size === 0) return [];
    return jobs.flatMap((job, index) =>
      endings[index]?.status === 'succeeded' ? (this.byJob.get(job) ?? []) : [],
    );
  }

  private add(parent: Job, ...[named, raw, options]: Parameters<Enqueue>): { id: string } {
    if (this.closed) throw new Error('job.enqueue was called after its job had ended');
    const operation = this.operations.find(named);
    const submission = followUpOf(operation, raw, options, this.operations.isOwn(operation.name));
    const { request } = submission;
    request.version = this.operations.versionOf(operation.name)?.stamp([raw, request.input]);
    request.traceparent = parent.traceparent;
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
