import { trace } from '@opentelemetry/api';
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import { defineOperation, succeed, z } from '../../../../index';
import { MailServer, Receiver, SIGNING_SECRET } from '../../../support/providers';
import { stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';

const t = stackPerTest();
const [TRACE, CALLER] = ['ab'.repeat(16), 'cd'.repeat(8)];
const traceparent = `00-${TRACE}-${CALLER}-01`;
let api, hooks;

const ping = defineOperation({
  name: 'ping',
  schema: z.object({}),
  keys: () => 'one',
  async handle() {
    trace.getTracer('shop').startSpan('inside').end();
    return succeed({}, [{ type: 'pinged', data: {} }]);
  },
});

beforeEach(async () => {
  hooks = t.stack.adopt(await new Receiver().start());
  const mail = t.stack.adopt(await new MailServer().start());
  await t.stack.open({
    ...mail.env,
    KEYLANE_WEBHOOK_URLS: hooks.url,
    KEYLANE_WEBHOOK_SECRETS: SIGNING_SECRET,
    KEYLANE_WEBHOOK_EVENTS: 'pinged',
  });
  await t.stack.worker({ operations: [ping] });
  api = await t.stack.api({ operations: [ping] });
});

test("with no SDK, the caller's header reaches the webhook as it is, and a bad one is dropped", async () => {
  await api.run('/v1/operations/ping', {}, { traceparent, tracestate: 'shop=1' });
  await until(() => hooks.messages.length === 1);
  expect(hooks.messages[0].headers.tracestate).toBe('shop=1');
  await api.run('/v1/operations/ping', {}, { traceparent: 'nonsense' });
  await until(() => hooks.messages.length === 2);
  expect(hooks.messages.map(({ headers }) => headers.traceparent)).toEqual([
    traceparent,
    undefined,
  ]);
});

test("with one, the job and its deliveries are spans of the caller's trace, and the batch links to the job", async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const span = (name) =>
    until(() => exporter.getFinishedSpans().find((each) => each.name.startsWith(name)) ?? false);
  const idOf = (each) => each.spanContext().spanId;

  await api.run('/v1/operations/ping', {}, { traceparent, tracestate: 'shop=1' });
  await api.run('/v1/verifications', { channel: 'email', to: 'ada@example.com' }, { traceparent });
  const names = [
    'process ping',
    'inside',
    'deliver http',
    'process verification.send',
    'deliver smtp',
  ];
  const [job, inside, webhook, send, mail] = await Promise.all(names.map(span));
  expect(
    [job, inside, webhook, send, mail].map((each) => [
      each.spanContext().traceId,
      each.parentSpanContext.spanId,
    ]),
  ).toEqual([CALLER, idOf(job), idOf(job), CALLER, idOf(send)].map((parent) => [TRACE, parent]));
  expect(hooks.messages[0].headers.traceparent).toBe(`00-${TRACE}-${idOf(webhook)}-01`);
  expect(hooks.messages[0].headers.tracestate).toBe('shop=1');
  expect((await span('batch operations')).links.map(({ context }) => context.spanId)).toEqual([
    idOf(job),
  ]);
  expect(
    JSON.stringify(exporter.getFinishedSpans().map(({ name, attributes }) => [name, attributes])),
  ).not.toContain('ada@');
});
