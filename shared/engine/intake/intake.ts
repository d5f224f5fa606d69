import type { ZodType } from 'zod';
import { assertStorable, parseInput, parseStandard } from '../../platform/input/parse';
import { Problem } from '../../platform/input/problem';
import type { Trace } from '../../platform/tracing/tracing';
import { callerTrace } from '../../platform/tracing/tracing';
import type { JobView } from '../jobs/job';
import { viewOf } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import type { Operation } from '../operations/operation';
import { familyOf } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { idempotencyKeyReused, submissionOf } from '../operations/submission';
import type { JobTimes } from '../operations/times';
import { assertTimes } from '../operations/times';
import { isSameRequest } from '../routing/ids';
import type { CallerTransaction } from '../timers/intake';
import { TimerIntake } from '../timers/intake';
import type { Dispatcher } from './dispatcher';
import { JobFinder } from './finder';
import { isRepeatOf, Twins } from './repeats';
import type { Connected, Watch } from './waiters';
import { Waiters } from './waiters';

const MAX_REFRESHING = 1000;

export interface SubmitOptions extends JobTimes, Trace {
  idempotencyKey?: string;
  actor?: string;
  /** Answer with the final job if it settles within this time. */
  waitMs?: number;
  caller?: Connected;
  /** The caller's transaction. The job exists if and only if this transaction commits. */
  trx?: CallerTransaction;
}

export interface Answered {
  job: JobView;
  /** True if `job` belongs to an earlier request with the same idempotency key. */
  isRepeat: boolean;
}

/** Turns requests into jobs, and lets callers read and wait for those jobs. It knows nothing of HTTP. */
export class Intake {
  readonly finder: JobFinder;
  readonly waiters: Waiters;
  private readonly timers: TimerIntake;
  private readonly twins = new Twins();
  private refreshing = 0;
  private readonly stop = new AbortController();
  /** Fires when callers must stop waiting, so that a route can end the responses that it keeps open. */
  readonly stopping: AbortSignal = this.stop.signal;

  constructor(private readonly parts: EngineParts & { dispatcher: Dispatcher }) {
    this.finder = new JobFinder(parts);
    this.timers = new TimerIntake(parts);
    this.waiters = new Waiters(parts);
  }

  async submit(operation: Operation, raw: unknown, options: SubmitOptions = {}): Promise<JobView> {
    return (await this.answer(operation, raw, options)).job;
  }

  async answer(operation: Operation, raw: unknown, options: SubmitOptions): Promise<Answered> {
    const submission = await this.prepare(operation, raw, options);
    if (!options.trx) return this.enqueue(submission, options);
    const job =
      (await this.findRepeat(submission)) ?? (await this.timers.addWithin(options.trx, submission));
    return { job, isRepeat: isRepeatOf(submission, job) };
  }

  /** Checks a request and gives it its keys, lane and id. Nothing is queued yet. */
  async prepare(operation: Operation, raw: unknown, options: SubmitOptions): Promise<Submission> {
    const { idempotencyKey, actor, runAt, expiresAt } = options;
    assertTimes(options);
    if (familyOf(operation).laneless)
      throw new Problem(
        404,
        'not_found',
        `Only a schedule or job.enqueue can start ${operation.name}.`,
      );
    const trace = callerTrace(options);
    const schema = this.parts.operations.versionOf(operation.name);
    // A user's schema and `enrich` may change the object that they are given, so the input is copied before
    // each of them. Built-in schemas have no asynchronous checks, so they use zod's quicker synchronous
    // parse.
    const sent = schema && (assertStorable(raw), structuredClone(raw));
    const cleaned = schema
      ? await parseStandard(operation.schema, raw)
      : parseInput(operation.schema as ZodType, raw);
    const input = operation.enrich
      ? await operation.enrich(schema ? structuredClone(cleaned) : cleaned)
      : cleaned;
    const submission = submissionOf(operation, input, {
      idempotencyKey,
      cleaned,
      sent,
      schema,
      actor,
      ...trace,
      runAt,
      expiresAt,
    });
    return this.twins.mark(submission);
  }

  /** The settled or parked job that this request repeats, if there is one. */
  async findRepeat({ request }: Submission): Promise<JobView | undefined> {
    const { id, idempotency } = request;
    if (!idempotency) return undefined;
    const { earlier, isParked } = await this.finder.findKeyUse({ id, idempotency });
    // A parked job is no longer in its lane, so the lane would accept its repeat as a new request.
    if (!earlier) return isParked ? this.finder.find(id) : undefined;
    if (!isSameRequest(earlier, request)) throw idempotencyKeyReused();
    return viewOf(earlier);
  }

  /**
   * Sends the request to its lane, or stores it as a timer if it has a `runAt`. Requests with the same
   * route and urgency join their line in the order of the calls.
   */
  dispatch(submission: Submission): Promise<JobView> {
    return submission.runAt === undefined
      ? this.parts.dispatcher.dispatch(submission)
      : this.timers.add(submission);
  }

  async enqueue(
    submission: Submission,
    { waitMs = 0, caller }: SubmitOptions = {},
  ): Promise<Answered> {
    const { request, runAt } = submission;
    // The worker detects a repeat too. If the caller waits for the worker's answer anyway, the look-up in
    // PostgreSQL can be skipped here.
    const leftToWorker = waitMs > 0 && runAt === undefined && request.meaning === undefined;
    const repeat = leftToWorker ? undefined : await this.findRepeat(submission);
    if (repeat) {
      const mustWait = repeat.status === 'queued' && waitMs > 0;
      const latest = mustWait ? await this.read(repeat.id, waitMs, caller) : undefined;
      return { job: latest ?? repeat, isRepeat: true };
    }
    const watch = this.waiters.watch(request.id, waitMs, caller);
    let queued: JobView;
    let job: JobView;
    try {
      queued = await this.dispatch(submission);
      job = await this.outcomeOr(queued, watch, caller);
    } catch (error) {
      const earlier = leftToWorker ? await this.findRepeat(submission) : undefined;
      if (earlier) return { job: earlier, isRepeat: true };
      throw error;
    } finally {
      watch?.cancel();
    }
    if (
      request.idempotency &&
      job.status === 'rejected' &&
      job.reason === 'idempotency_key_reused'
    ) {
      const { id, idempotency } = request;
      const { earlier } = await this.finder.findKeyUse({ id, idempotency });
      if (earlier && Date.parse(earlier.finished_at) <= request.acceptedAt)
        throw idempotencyKeyReused();
    }
    // `isRepeatOf` compares the times of acceptance. A scheduled job's `acceptedAt` changes to its due time
    // when it runs, so for such a job the comparison uses the job as it was queued.
    return { job, isRepeat: isRepeatOf(submission, runAt === undefined ? job : queued) };
  }

  async read(id: string, waitMs = 0, caller?: Connected): Promise<JobView | undefined> {
    const watch = this.waiters.watch(id, waitMs, caller);
    try {
      const job = await this.finder.find(id);
      return job?.status === 'queued' ? await this.outcomeOr(job, watch, caller) : job;
    } finally {
      watch?.cancel();
    }
  }

  /**
   * Reads the job again after a wait has run out. If too many of these reads are under way, it gives
   * `queued` back unchanged, so that the reads do not slow down other requests.
   */
  async refresh(queued: JobView, caller?: Connected): Promise<JobView> {
    if (caller?.isGone() || this.refreshing >= MAX_REFRESHING) return queued;
    this.refreshing += 1;
    const job = await this.finder.find(queued.id).catch(() => undefined);
    this.refreshing -= 1;
    return job ?? queued;
  }

  /** Ends every wait now. Each caller gets its job in the state that it has reached. */
  stopWaiting(): void {
    this.stop.abort();
    this.waiters.release();
  }

  close(): Promise<void> {
    this.stop.abort();
    return this.waiters.close();
  }

  private async outcomeOr(queued: JobView, watch?: Watch, caller?: Connected): Promise<JobView> {
    if (!watch) return queued;
    return (await watch.settled) ?? this.refresh(queued, caller);
  }
}
