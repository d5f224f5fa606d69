import type { Span } from '@opentelemetry/api';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { startSpan, traceOf, traceparentOf, withinSpan } from '../../platform/tracing/tracing';
import type { JobRecord } from '../jobs/records';
import type { Job } from '../operations/operation';

/** A span for one transaction, linked to a span for each of its jobs in that job's own trace. */
export class BatchSpans {
  private readonly jobs = new Map<string, Span>();

  constructor(private readonly batch: Span) {}

  /** Starts a span for each job, and replaces the caller's trace context on the job with that span's. */
  startJobs(jobs: Job[]): void {
    this.batch.setAttribute('messaging.batch.message_count', jobs.length);
    for (const job of jobs) {
      const attributes = { 'messaging.system': 'keylane', 'keylane.job.type': job.type };
      const links = [{ context: this.batch.spanContext() }];
      const span = startSpan(
        `process ${job.type}`,
        { kind: SpanKind.CONSUMER, attributes, links },
        job,
      );
      this.batch.addLink({ context: span.spanContext() });
      this.jobs.set(job.id, span);
      Object.assign(job, traceOf(span));
    }
  }

  within<T>(job: Job, work: () => T): T {
    return withinSpan(this.jobs.get(job.id) as Span, work);
  }

  end(records: JobRecord[]): void {
    for (const { id, status, outcome } of records) {
      const span = this.jobs.get(id);
      span?.setAttributes({
        'keylane.job.status': status,
        'keylane.job.reason': outcome.reason as string | undefined,
      });
      if (status === 'failed')
        span?.setStatus({ code: SpanStatusCode.ERROR, message: String(outcome.error) });
      span?.end();
    }
    this.batch.end();
  }

  fail(message: string): void {
    for (const span of [...this.jobs.values(), this.batch])
      span.setStatus({ code: SpanStatusCode.ERROR, message }).end();
  }
}

/** Gives undefined if no OpenTelemetry SDK is loaded, so that tracing then costs nothing for each job. */
export function startBatchSpans(family: string): BatchSpans | undefined {
  const span = startSpan(`batch ${family}`, { attributes: { 'messaging.system': 'keylane' } });
  return traceparentOf(span) ? new BatchSpans(span) : undefined;
}
