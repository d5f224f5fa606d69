import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Operation, TaskJob } from '../../engine/operations/operation';
import type { RetryLater } from '../../engine/operations/outcome';
import { retryLater, succeed } from '../../engine/operations/outcome';
import { defineTask } from '../../engine/operations/task';
import { restAfter } from '../../engine/scheduling/retries';
import { describeError } from '../../platform/logs/logger';
import { Gatherer } from '../../platform/pacing/gatherer';
import { unlessAborted } from '../../platform/pacing/waits';
import { startSpan, traceOf, withinSpan } from '../../platform/tracing/tracing';
import type { Destination, Outgoing, Undelivered } from './provider';
import { faultOf } from './provider';
import type { DeliverySettings } from './settings';
import { deliveryJob } from './stage';
import type { Due, FailedTry } from './tries';
import { readDue, recordFailures } from './tries';

const FIRST_BACKOFF_MS = 1000;
const MAX_RETRY_AFTER_MS = 3_600_000;
const ROWS_AT_A_TIME = { maxWeight: 500 };

/** Each try is a span in the trace of the request that caused it. */
async function sendTraced(
  destination: Destination,
  delivery: Outgoing,
  signal: AbortSignal,
): Promise<void> {
  if (!delivery.traceparent) return destination.send(delivery, signal);
  const span = startSpan(`deliver ${destination.name}`, { kind: SpanKind.PRODUCER }, delivery);
  try {
    await withinSpan(span, () => destination.send({ ...delivery, ...traceOf(span) }, signal));
  } catch (error) {
    span.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) });
    throw error;
  } finally {
    span.end();
  }
}

/**
 * Defines the task that sends one delivery to a destination. A worker defines it only if its
 * settings have that destination.
 */
export function deliveryTask(
  parts: FeatureParts<DeliverySettings>,
  destination: Destination,
): Operation {
  const { db, settings, closed } = parts;
  const log = parts.log.child({ destination: destination.name });
  const backoff = { backoffMs: FIRST_BACKOFF_MS, maxBackoffMs: destination.maxBackoffMs };
  const reads = new Gatherer(
    (tasks: { id: string; taskId: string }[]) => readDue(db, tasks),
    ROWS_AT_A_TIME,
  );
  const failures = new Gatherer(
    (tries: FailedTry[]) => recordFailures(db, tries).then(() => []),
    ROWS_AT_A_TIME,
  );
  closed.addEventListener('abort', () => destination.close?.());

  async function afterFailure(
    { id, target, attempts: before }: Due,
    job: TaskJob,
    thrown: unknown,
  ): Promise<RetryLater | void> {
    const timedOut = job.signal.aborted && (job.signal.reason as Error).name === 'TimeoutError';
    // The worker is stopping or has lost the task, which costs the delivery no attempt.
    if (job.signal.aborted && !timedOut) throw thrown;
    const fault = faultOf(thrown);
    const attempts = before + Number(!(job.isProbe && fault === 'outage'));
    const error = timedOut
      ? `Timed out after ${settings.deliveryTimeoutMs}ms`
      : describeError(thrown);
    const isLast = fault === 'refused' || attempts >= destination.maxAttempts;
    await failures.add({
      id,
      target,
      attempts,
      error,
      isLast,
      taskId: job.id,
      sentTo: destination.target,
    });
    if (isLast) log.warn({ deliveryId: id, attempts, error }, 'Delivery failed');
    // Only an error that is thrown counts against the breaker.
    if (fault === 'outage') throw thrown;
    const askedMs = Math.min((thrown as Undelivered).retryAfterMs, MAX_RETRY_AFTER_MS);
    if (!isLast) return retryLater(Math.max(restAfter(attempts, backoff), askedMs));
  }

  return defineTask({
    ...deliveryJob(destination.queue),
    ...backoff,
    schema: z.object({ id: z.string() }),
    // The delivery's row counts the attempts and decides when to give up, so the task gets the most
    // attempts allowed. The task expires when the delivery does.
    attempts: 1000,
    concurrency: settings.deliveryConcurrency,
    timeoutMs: settings.deliveryTimeoutMs,
    async run(job) {
      const delivery = await reads.add({ id: job.input.id, taskId: job.id });
      if (!delivery) return;
      try {
        await unlessAborted(sendTraced(destination, delivery, job.signal), job.signal);
      } catch (error) {
        return afterFailure(delivery, job, error);
      }
      return succeed({
        id: delivery.id,
        attempts: delivery.attempts + 1,
        sentTo: destination.target,
      });
    },
  });
}
