import type { Context, Span, SpanOptions } from '@opentelemetry/api';
import { context, isSpanContextValid, ROOT_CONTEXT, trace } from '@opentelemetry/api';

const TRACEPARENT = /^00-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})$/;

const tracer = trace.getTracer('keylane');

/** Undefined where no SDK is loaded, or the span is absent. */
export function traceparentOf(span?: Span): string | undefined {
  const known = span?.spanContext();
  if (!known || !isSpanContextValid(known)) return undefined;
  return `00-${known.traceId}-${known.spanId}-${known.traceFlags.toString(16).padStart(2, '0')}`;
}

export function isTraceparent(text?: string): boolean {
  return text !== undefined && TRACEPARENT.test(text);
}

/** The active span, or else the header if it is well formed. */
export function callerTraceparent(header?: string): string | undefined {
  return traceparentOf(trace.getActiveSpan()) ?? (isTraceparent(header) ? header : undefined);
}

function contextOf(traceparent?: string): Context {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent ?? '') ?? [];
  if (!traceId || !spanId || !flags) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: parseInt(flags, 16),
    isRemote: true,
  });
}

export function startSpan(name: string, options: SpanOptions, traceparent?: string): Span {
  return tracer.startSpan(name, options, contextOf(traceparent));
}

export function withinSpan<T>(span: Span, work: () => T): T {
  return context.with(trace.setSpan(ROOT_CONTEXT, span), work);
}
