import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { describeError } from '../../platform/logs/logger';
import { startSpan, traceparentOf, withinSpan } from '../../platform/tracing/tracing';
import { jobOf } from '../batches/decide';
import { taskOutcome } from '../batches/outcomes';
import type { Catalog } from '../operations/catalog';
import { FollowUps } from '../operations/follow-ups';
import type { AnyOutcome, JobEnding, Tasked } from '../operations/operation';
import type { ClaimedTask, TaskEnding } from '../scheduling/ports';

/** The work has been done, so a return value that cannot be stored earns no other attempt. */
function endingOf(returned: AnyOutcome | void, type: string): JobEnding {
  try {
    return taskOutcome(returned, type);
  } catch (error) {
    return { status: 'failed', error: describeError(error) };
  }
}

/** One call of the user's code, in a span of the job's own trace. */
export async function runTask(
  operations: Catalog,
  task: ClaimedTask,
  signal: AbortSignal,
): Promise<TaskEnding> {
  const attributes = { 'messaging.system': 'keylane', 'keylane.job.type': task.type };
  const span = startSpan(
    `process ${task.type}`,
    { kind: SpanKind.CONSUMER, attributes },
    task.traceparent,
  );
  const followUps = new FollowUps(operations);
  const job = followUps.offerTo(jobOf(task, true, 0, new Date()));
  job.traceparent = traceparentOf(span) ?? task.traceparent;
  const { id, type, input, keys, acceptedAt, traceparent, enqueue } = job;
  const attempt = task.tries + 1;
  const given = { id, type, input, keys, acceptedAt, traceparent, enqueue, attempt, signal };
  try {
    const operation = operations.get(type) as Tasked<unknown, AnyOutcome>;
    const ending = endingOf(await withinSpan(span, () => operation.run(given)), type);
    span.setAttribute('keylane.job.status', ending.status);
    return { ending, followUps: followUps.close([job], [ending]) };
  } catch (error) {
    followUps.close([], []);
    span.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) });
    throw error;
  } finally {
    span.end();
  }
}
