import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { describeError } from '../../platform/logs/logger';
import { startSpan, traceOf, withinSpan } from '../../platform/tracing/tracing';
import type { QueuedRequest } from '../jobs/job';
import type { Catalog } from '../operations/catalog';
import { FollowUps } from '../operations/follow-ups';
import { jobOf } from '../operations/job-of';
import type { AnyOutcome, EndedJob, Job, JobEnding, Tasked } from '../operations/operation';
import type { RetryLater } from '../operations/outcome';
import { succeed } from '../operations/outcome';
import { taskOutcome } from '../operations/stored-outcomes';
import type { Submission } from '../operations/submission';
import type { Attempt, TaskResult } from '../scheduling/ports';

/**
 * Has a `signal` that is made only when it is read. All objects share one getter. With a getter of its own,
 * each task's job would stay in memory until a full collection.
 */
class WithSignal {
  static readonly #property = {
    enumerable: true,
    get(this: WithSignal): AbortSignal {
      return this.#getSignal();
    },
  };
  declare readonly signal: AbortSignal;
  readonly #getSignal: () => AbortSignal;

  constructor(getSignal: () => AbortSignal) {
    this.#getSignal = getSignal;
    Object.defineProperty(this, 'signal', WithSignal.#property);
  }
}

/** One call of a task's code, in a span of the job's own trace. */
export async function runTask(
  operations: Catalog,
  request: QueuedRequest,
  { attempt, isProbe, getSignal }: Attempt,
): Promise<TaskResult> {
  const { type } = request;
  const attributes = { 'messaging.system': 'keylane', 'keylane.job.type': type };
  // A built-in task is traced only if a traced request caused it. Otherwise tasks such as sweeps would start
  // a new trace every second.
  const isTraced = operations.isOwn(type) || request.traceparent !== undefined;
  const span = isTraced
    ? startSpan(`process ${type}`, { kind: SpanKind.CONSUMER, attributes }, request)
    : undefined;
  const followUps = new FollowUps(operations);
  const job = followUps.offerTo(
    Object.assign(jobOf(request, true, 0, new Date()), traceOf(span)),
    request,
  );
  const task = operations.get(type) as Tasked<unknown, AnyOutcome>;
  const taskJob = Object.assign(new WithSignal(getSignal), outsideBatch(job), { attempt, isProbe });
  const run = (): ReturnType<typeof task.run> => task.run(taskJob);
  try {
    const outcome = endingOf(await (span ? withinSpan(span, run) : run()), type);
    span?.setAttribute('keylane.job.status', outcome.status);
    return { outcome, followUps: followUps.close([job], [outcome]) };
  } catch (error) {
    followUps.close([], []);
    span?.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) });
    throw error;
  } finally {
    span?.end();
  }
}

/** Calls `onFailure` for the job that a notice is about, and gives what that enqueued. */
export function runNotice(operations: Catalog, request: QueuedRequest): Submission[] {
  const { jobId: id, keys, ending } = request.notice as NonNullable<QueuedRequest['notice']>;
  const operation = operations.find(request.type);
  if (!operation.onFailure) throw new Error('This worker defines the operation without one');
  const followUps = new FollowUps(operations);
  const job = followUps.offerTo(jobOf({ ...request, id, keys }, true, 0, new Date()), request);
  const returned: unknown = operation.onFailure(outsideBatch(job), structuredClone(ending));
  const enqueued = followUps.close([job], [succeed()]);
  if (!(returned instanceof Promise)) return enqueued;
  // Nobody awaits this promise, and an unhandled rejection would end the process.
  returned.catch(() => undefined);
  throw new TypeError('It must not return a promise');
}

function outsideBatch({
  id,
  type,
  input,
  keys,
  acceptedAt,
  traceparent,
  tracestate,
  enqueue,
}: Job): EndedJob {
  return { id, type, input, keys, acceptedAt, traceparent, tracestate, enqueue };
}

/**
 * Turns what a task returned into its ending. A value of the wrong kind fails the job with no further
 * attempt, because the task has done its work and another attempt would repeat it.
 */
function endingOf(returned: AnyOutcome | RetryLater | void, type: string): JobEnding | RetryLater {
  try {
    return taskOutcome(returned, type);
  } catch (error) {
    return { status: 'failed', error: describeError(error) };
  }
}
