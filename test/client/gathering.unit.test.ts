import { getEventListeners } from 'node:events';
import { context, trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { createClient } from '../../client';
import { range } from '../support/until';

const done = ({ input }) => ({ id: `job-${input.userId}`, status: 'succeeded' });
const problem = (status, code, more = {}) => ({ status, code, detail: code, ...more });
const silence = (_entries, { signal }) =>
  new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

/** A client whose API answers the entries of a request, or its one call, with `answer`. */
function scripted(answer = (entries) => entries.map(done), options = {}) {
  const sent = [];
  const fetch = async (url, init) => {
    const { pathname: path } = new URL(url);
    const body = JSON.parse(init.body ?? '{"userId":"polled"}');
    const idempotencyKey = init.headers.get('idempotency-key')?.slice(1, -1);
    const entries = body.jobs ?? [{ input: body, idempotencyKey }];
    sent.push({ path, entries, at: Date.now(), prefer: init.headers.get('prefer'), ...init });
    const data = await answer(entries, { ...init, path });
    if (data instanceof Response) return data;
    if (body.jobs) return Response.json({ data });
    return Response.json(data[0], { status: data[0].code ? data[0].status : 200 });
  };
  const client = createClient({ url: 'http://127.0.0.1', apiKey: 'key', fetch, ...options });
  const buy = (userId, terms?) =>
    client.purchase({ sku: 'cap', userId }, terms).then(
      (job) => ({ ...job, at: Date.now() }),
      (error) => ({ error, at: Date.now() }),
    );
  return { sent, buy, sizes: () => sent.map(({ entries }) => entries.length) };
}

async function outcomes(calls) {
  await jest.runAllTimersAsync();
  return Promise.all(calls);
}

beforeEach(() => jest.useFakeTimers({ now: 0 }));
afterEach(() => jest.useRealTimers());

test('a lone call goes to its own route, and calls made together share lists, with no timer', async () => {
  const { buy, sent, sizes } = scripted();
  await buy('alone');
  const jobs = await Promise.all(range(600).map((n) => buy(n)));
  expect(jobs.map(({ id }) => id)).toEqual(range(600).map((n) => `job-${n}`));
  expect(sent.map(({ path }) => path)).toEqual(['/v1/purchases', ...Array(3).fill('/v1/jobs')]);
  expect(sizes()).toEqual([1, 256, 256, 88]);
  const keys = sent.flatMap(({ entries }) => entries.map((entry) => entry.idempotencyKey));
  expect(new Set(keys).size).toBe(601);
  expect(jest.getTimerCount()).toBe(0);
});

test('scheduled calls, which need PostgreSQL, share no list with calls for now', async () => {
  const { buy, sent } = scripted();
  const later = { runAt: new Date(60_000), wait: false };
  await outcomes([buy(0, { wait: false }), buy(1, later), buy(2, { wait: false }), buy(3, later)]);
  expect(sent.map(({ entries }) => entries.map(({ input }) => input.userId))).toEqual([
    [0, 2],
    [1, 3],
  ]);
});

test('calls that come one by one collect behind four requests, and not for long', async () => {
  const { buy, sent, sizes } = scripted(silence);
  for (const n of range(10)) {
    void buy(n);
    await jest.advanceTimersByTimeAsync(1);
  }
  await jest.advanceTimersByTimeAsync(100);
  void buy('later');
  await jest.advanceTimersByTimeAsync(0);
  expect(sizes()).toEqual([1, 1, 1, 1, 6, 1]);
  expect(sent.map(({ at }) => at)).toEqual([0, 1, 2, 3, 20, 110]);
});

test('large calls make short lists, and one that is no JSON fails alone', async () => {
  const { buy, sizes } = scripted();
  const all = await outcomes([buy(1n), ...range(3).map(() => buy('u'.repeat(30_000)))]);
  expect(all[0].error.message).toContain('BigInt');
  expect(sizes()).toEqual([2, 1]);
});

test('calls that wait and calls that do not are kept apart, and gathering can be turned off', async () => {
  const { buy, sent } = scripted();
  await outcomes(range(4).map((n) => buy(n, { wait: n % 2 === 0 })));
  expect(sent.map(({ prefer }) => prefer)).toEqual(['wait=25.000, linger=0.1', 'linger=0.1']);
  const off = scripted(undefined, { gather: false });
  await outcomes(range(3).map((n) => off.buy(n)));
  expect(off.sizes()).toEqual([1, 1, 1]);
});

test('each call has its own error, retry and poll', async () => {
  const first = {
    bad: problem(400, 'invalid', { field: 'sku' }),
    full: problem(429, 'backlog_full', { retryAfterSeconds: 7 }),
    slow: problem(503, 'too_slow'),
    parked: { id: 'p', status: 'queued' },
  };
  const { buy, sent } = scripted((entries) =>
    entries.map((entry) => (entries.length > 1 && first[entry.input.userId]) || done(entry)),
  );
  const users = ['fine', ...Object.keys(first)];
  const [fine, bad, full, slow, parked] = await outcomes(
    users.map((user) => buy(user, { idempotencyKey: user })),
  );
  expect([fine, slow, parked]).toMatchObject([
    { id: 'job-fine', at: 0 },
    { id: 'job-slow', at: 0 },
    { id: 'job-polled' },
  ]);
  expect(bad.error).toMatchObject({ status: 400, field: 'sku', idempotencyKey: 'bad' });
  expect(full.at).toBeGreaterThanOrEqual(7000);
  expect(sent.slice(1).map(({ path, entries }) => [path, entries[0].idempotencyKey])).toEqual([
    ['/v1/purchases', 'slow'],
    ['/v1/jobs/p', undefined],
    ['/v1/purchases', 'full'],
  ]);
});

test.each([
  ['is lost', () => Promise.reject(new TypeError('failed')), 'unreachable'],
  ['is cut short', () => Response.json({ data: [] }), 'unexpected_response'],
  ['is a 401', () => Response.json({ code: 'unauthorized' }, { status: 401 }), 'unauthorized'],
])("when a list's answer %s, each error has its own key", async (_name, answer, code) => {
  const { buy, sizes } = scripted(answer, { retries: 0 });
  const all = await outcomes(['a', 'b'].map((key) => buy(key, { idempotencyKey: key })));
  expect(all.map(({ error }) => [error.code, error.idempotencyKey])).toEqual([
    [code, 'a'],
    [code, 'b'],
  ]);
  expect(sizes()).toEqual([2]);
});

test.each([403, 404, 413])('if a list gets a %i, its calls go to their routes', async (status) => {
  const { buy } = scripted((entries, { path }) =>
    path === '/v1/jobs' ? new Response('', { status }) : entries.map(done),
  );
  expect(await outcomes([buy(1), buy(2)])).toMatchObject([{ id: 'job-1' }, { id: 'job-2' }]);
});

test('a signal or a short timeout ends its own call and no other', async () => {
  const { buy, sent } = scripted(
    (entries) => new Promise((resolve) => setTimeout(() => resolve(entries.map(done)), 5000)),
  );
  const [early, late, unused] = range(3).map(() => new AbortController());
  const calls = [
    buy(0, { signal: early.signal }),
    buy(1, { signal: late.signal }),
    buy(2, { timeoutMs: 500 }),
    ...range(20).map((n) => buy(n, { signal: unused.signal })),
  ];
  early.abort('early');
  setTimeout(() => late.abort('late'), 50);
  const [first, second, third, ...rest] = await outcomes(calls);
  expect([first, second, third]).toMatchObject([
    { error: 'early', at: 0 },
    { error: 'late', at: 50 },
    { error: { code: 'unreachable' }, at: 1500 },
  ]);
  expect(rest.map(({ status }) => status)).toEqual(Array(20).fill('succeeded'));
  expect(sent).toMatchObject([{ entries: { length: 22 }, prefer: 'wait=0.500, linger=0.1' }]);
  expect(sent[0].signal.aborted).toBe(false);
  expect(getEventListeners(unused.signal, 'abort')).toEqual([]);
});

test('a request is dropped once all its calls are aborted', async () => {
  const { buy, sent } = scripted(silence);
  const abort = new AbortController();
  const calls = range(2).map((n) => buy(n, { signal: abort.signal }));
  await jest.advanceTimersByTimeAsync(1);
  abort.abort('gone');
  expect(await Promise.all(calls)).toMatchObject([{ error: 'gone' }, { error: 'gone' }]);
  expect(sent[0].signal.aborted).toBe(true);
});

test("each entry carries its own caller's trace", async () => {
  new NodeTracerProvider().register();
  const { buy, sent } = scripted();
  const spans = range(2).map(() => trace.getTracer('shop').startSpan('request'));
  await outcomes(
    spans.map((span) => context.with(trace.setSpan(context.active(), span), () => buy(1))),
  );
  expect(sent[0].entries.map(({ traceparent }) => traceparent.split('-')[1])).toEqual(
    spans.map((span) => span.spanContext().traceId),
  );
});
