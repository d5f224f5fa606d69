import type { ZodType } from 'zod';
import { assertStorable, parseInput, parseStandard } from '../../platform/input/parse';
import { callerTraceparent } from '../../platform/tracing/tracing';
import type { JobView } from '../jobs/job';
import { viewOf } from '../jobs/records';
import type { Presence } from '../membership/presence';
import type { Catalog } from '../operations/catalog';
import type { Operation } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { idempotencyKeyReused, submissionOf } from '../operations/submission';
import type { JobTimes } from '../operations/times';
import { assertTimes } from '../operations/times';
import { isSameRequest } from '../routing/ids';
import type { Stores } from '../stores/stores';
import type { CallerTransaction } from '../timers/intake';
import { TimerIntake } from '../timers/intake';
import type { Dispatcher } from './dispatcher';
import { JobFinder } from './finder';
import type { Watch } from './waiters';
import { Waiters } from './waiters';

export interface SubmitOptions extends JobTimes {
  idempotencyKey?: string;
  actor?: string;
  /** The header that came with the request. An active span takes its place. */
  traceparent?: string;
  /** Answer with the final job if it settles within this time. */
  waitMs?: number;
  /** The job exists if and only if this commits. */
  trx?: CallerTransaction;
}

/** Requests in, jobs out. It knows nothing of HTTP. */
export class Intake {
  readonly finder: JobFinder;
  readonly waiters: Waiters;
  private readonly timers: TimerIntake;

  constructor(
    private readonly parts: Stores & {
      presence: Presence;
      dispatcher: Dispatcher;
      operations: Catalog;
    },
  ) {
    this.finder = new JobFinder(parts);
    this.timers = new TimerIntake(parts);
    this.waiters = new Waiters(parts, async (id) => {
      const job = await this.finder.findStored(id);
      return job?.status === 'queued' ? undefined : job;
    });
  }

  async submit(operation: Operation, raw: unknown, options: SubmitOptions = {}): Promise<JobView> {
    const submission = await this.prepare(operation, raw, options);
    if (!options.trx) return this.enqueue(submission, options.waitMs);
    return (await this.findRepeat(submission)) ?? this.timers.addWithin(options.trx, submission);
  }

  /** Checks a request and gives it its keys, lane and id. Nothing is queued yet. */
  async prepare(operation: Operation, raw: unknown, options: SubmitOptions): Promise<Submission> {
    const { idempotencyKey, actor, runAt, expiresAt } = options;
    assertTimes(options);
    const { operations } = this.parts;
    const traceparent = callerTraceparent(options.traceparent);
    const schema = operations.versionOf(operation.name);
    // Copied, since a schema may change what it is given.
    const sent =
      schema && idempotencyKey !== undefined
        ? (assertStorable(raw), structuredClone(raw))
        : undefined;
    // Built-in schemas have no asynchronous checks, and zod is quicker when it knows that.
    const cleaned = schema
      ? await parseStandard(operation.schema, raw)
      : parseInput(operation.schema as ZodType, raw);
    const input = operation.enrich ? await operation.enrich(cleaned) : cleaned;
    const submission = submissionOf(operation, input, {
      idempotencyKey,
      cleaned,
      sent,
      actor,
      traceparent,
      runAt,
      expiresAt,
    });
    // Both, since a schema may rename what was sent, or add a default.
    submission.request.version = schema?.stamp([raw, input]);
    return submission;
  }

  /** The settled job that this request repeats, if there is one. */
  async findRepeat({ request }: Submission): Promise<JobView | undefined> {
    const earlier = request.idempotency && (await this.finder.findKeyUse(request.idempotency));
    if (!earlier) return undefined;
    if (!isSameRequest(earlier, request)) throw idempotencyKeyReused();
    return viewOf(earlier);
  }

  /** Calls that have the same route and urgency join their line in the order of calling. */
  dispatch(submission: Submission): Promise<JobView> {
    return submission.runAt === undefined
      ? this.parts.dispatcher.dispatch(submission)
      : this.timers.add(submission);
  }

  async enqueue(submission: Submission, waitMs = 0): Promise<JobView> {
    const { request, runAt } = submission;
    // The worker finds a repeat too, so a caller who waits for it is spared a look-up.
    const leftToWorker = waitMs > 0 && runAt === undefined && request.meaning === undefined;
    const repeat = leftToWorker ? undefined : await this.findRepeat(submission);
    if (repeat) return repeat;
    const watch = this.waiters.watch(request.id, waitMs);
    let job: JobView;
    try {
      job = await this.outcomeOr(await this.dispatch(submission), watch);
    } catch (error) {
      const settled = leftToWorker ? await this.findRepeat(submission) : undefined;
      if (settled) return settled;
      throw error;
    } finally {
      watch?.cancel();
    }
    if (
      request.idempotency &&
      job.status === 'rejected' &&
      job.reason === 'idempotency_key_reused'
    ) {
      const earlier = await this.finder.findKeyUse(request.idempotency);
      if (earlier && Date.parse(earlier.finished_at) <= request.acceptedAt)
        throw idempotencyKeyReused();
    }
    return job;
  }

  async read(id: string, waitMs = 0): Promise<JobView | undefined> {
    const watch = this.waiters.watch(id, waitMs);
    try {
      const job = await this.finder.find(id);
      return job?.status === 'queued' ? await this.outcomeOr(job, watch) : job;
    } finally {
      watch?.cancel();
    }
  }

  /** Answers everyone who waits with what is known now. */
  stopWaiting(): void {
    this.waiters.release();
  }

  close(): Promise<void> {
    return this.waiters.close();
  }

  private async outcomeOr(queued: JobView, watch?: Watch): Promise<JobView> {
    if (!watch) return queued;
    const settled = await watch.settled;
    return settled ?? (await this.finder.find(queued.id).catch(() => undefined)) ?? queued;
  }
}
