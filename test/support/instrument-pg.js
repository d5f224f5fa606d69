// Loaded with --require, as an application loads its tracing: before anything has loaded pg.
const { appendFileSync } = require('node:fs');
const { PgInstrumentation } = require('@opentelemetry/instrumentation-pg');
const { NodeTracerProvider } = require('@opentelemetry/sdk-trace-node');

const record = (event) => (span) => {
  const { name, attributes, status } = span;
  const line = { event, id: span.spanContext().spanId, name, attributes, status };
  appendFileSync(process.env.SPANS_FILE, `${JSON.stringify(line)}\n`);
};

const processor = { onStart: record('start'), onEnd: record('end') };
new NodeTracerProvider({ spanProcessors: [processor] }).register();
new PgInstrumentation(JSON.parse(process.env.PG_INSTRUMENTATION));
