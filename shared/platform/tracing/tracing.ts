import type { Context, Span, SpanOptions } from '@opentelemetry/api';
import {
  context,
  createTraceState,
  isSpanContextValid,
  ROOT_CONTEXT,
  trace,
} from '@opentelemetry/api';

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

/** A W3C trace context, as its two headers. */
export interface Trace {
  traceparent?: string;
  tracestate?: string;
}

/** Gives the trace context of the span. Undefined if there is no span, or no SDK is loaded. */
export function traceOf(span?: Span): Trace | undefined {
  const traceparent = traceparentOf(span);
  const tracestate = span?.spanContext().traceState?.serialize() || undefined;
  return traceparent ? { traceparent, tracestate } : undefined;
}

/** Leaves out what is not well formed. A `tracestate` means nothing without its `traceparent`. */
export function checkedTrace({ traceparent, tracestate }: Trace): Trace {
  if (!isTraceparent(traceparent)) return {};
  return {
    traceparent,
    tracestate: (tracestate && createTraceState(tracestate).serialize()) || undefined,
  };
}

/** Gives the trace context of the active span, or else the one in the headers. */
export function callerTrace(headers: Trace): Trace {
  return traceOf(trace.getActiveSpan()) ?? checkedTrace(headers);
}

function contextOf({ traceparent = '', tracestate }: Trace): Context {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent) ?? [];
  if (!traceId || !spanId || !flags) return ROOT_CONTEXT;
  return trace.setSpanContext(ROOT_CONTEXT, {
    traceId,
    spanId,
    traceFlags: parseInt(flags, 16),
    traceState: tracestate ? createTraceState(tracestate) : undefined,
    isRemote: true,
  });
}

export function startSpan(name: string, options: SpanOptions, parent: Trace = {}): Span {
  return tracer.startSpan(name, options, contextOf(parent));
}

export function withinSpan<T>(span: Span, work: () => T): T {
  return context.with(trace.setSpan(ROOT_CONTEXT, span), work);
}
