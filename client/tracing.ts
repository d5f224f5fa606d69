type Carrier = Record<string, string>;

interface Registered {
  context?: { active(): unknown };
  propagation?: { inject(context: unknown, carrier: Carrier, setter: object): void };
}

/** Where every copy of the OpenTelemetry API keeps what an SDK has registered. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

const setter = { set: (carrier: Carrier, name: string, value: string) => (carrier[name] = value) };

/** The caller's trace. An instrumented `fetch` sees only one of the calls that share a request. */
export function activeTraceparent(): string | undefined {
  const { context, propagation } = (globalThis as { [REGISTRY]?: Registered })[REGISTRY] ?? {};
  if (!context || !propagation) return undefined;
  const carrier: Carrier = {};
  propagation.inject(context.active(), carrier, setter);
  return carrier.traceparent;
}
