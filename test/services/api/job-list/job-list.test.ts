import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperation, succeed, z } from '../../../../index';
import { Problem, unavailable } from '../../../../shared/platform/input/problem';
import { Dispatcher } from '../../../../shared/engine/intake/dispatcher';
import { API_KEY } from '../../../support/caller';
import { sharedStack } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';

const SHOP_KEY = 'test-shop-key-0123456789';
const WAREHOUSE_KEY = 'test-warehouse-key-0123456789';

let gate;
const step = defineOperation({
  name: 'step',
  schema: z
    .object({
      keys: z.array(z.string()),
      checkMs: z.number().optional(),
      trick: z.enum(['throw', 'block']).optional(),
    })
    .refine(async ({ checkMs, trick }) => {
      if (trick === 'throw') throw new Error('a defect');
      await sleep(checkMs, undefined, { ref: false });
      return true;
    }),
  keys: ({ keys }) => keys,
  async handle(_trx, { input, traceparent }) {
    if (input.trick === 'block') await gate;
    return succeed({ traceparent });
  },
});

const t = sharedStack({
  env: { KEYLANE_NAMED_KEYS: `shop:purchases:${SHOP_KEY},warehouse:items.admin:${WAREHOUSE_KEY}` },
  operations: [step],
});
afterEach(() => jest.restoreAllMocks());

const job = (type, input, more = {}) => ({ type, input, ...more });
const buy = (sku, userId, more?) => job('purchase', { sku, userId }, more);
const as = (key) => ({ authorization: `Bearer ${key}` });
const labels = (data) => data.map((each) => each.code ?? each.reason ?? each.status);

async function submit(jobs, headers = {}) {
  const { data } = await t.api.accept('/v1/jobs', { jobs }, { prefer: 'wait=30', ...headers });
  return data;
}

function expectInOrder(jobs) {
  const sequences = jobs.map(({ sequence }) => sequence);
  expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
  expect(new Set(sequences).size).toBe(jobs.length);
}

test('the first of 1,000 buyers win, and the same list again is the same jobs', async () => {
  await t.api.run('/v1/items', { sku: 'hot', stock: 400, perUserLimit: 1 });
  const jobs = range(1000).map((n) => buy('hot', n, { idempotencyKey: `hot-${n}` }));
  const data = await submit(jobs);
  expect(tally(data.slice(0, 400))).toEqual({ succeeded: 400 });
  expect(tally(data.slice(400))).toEqual({ sold_out: 600 });
  expect(await submit(jobs)).toEqual(data.map((job) => ({ ...job, repeat: true })));
});

test('without a wait, each entry is answered as accepted', async () => {
  const [queued] = await submit([buy('none', 1)], { prefer: null });
  expect(queued).toMatchObject({ status: 'queued', type: 'purchase' });
  expect((await t.api.settled(queued)).reason).toBe('unknown_item');
  expect(await submit([])).toEqual([]);
});

test('list order holds across lanes, urgency, carts, orders named by id and repeats', async () => {
  await t.api.run('/v1/items', { sku: 'side', stock: 100 });
  await t.api.run('/v1/items', { sku: 'mix', stock: 100 });
  const lines = [{ sku: 'side' }, { sku: 'mix' }];
  const jobs = [];
  for (const userId of range(5)) {
    await t.api.accept(`/v1/carts/${userId}/items`, { sku: 'mix' });
    const one = await t.api.run('/v1/purchases', { sku: 'mix', userId });
    const several = await t.api.run('/v1/checkouts', { userId, lines });
    jobs.push(
      job('checkout', { userId }),
      buy('mix', userId, { idempotencyKey: `mix-${userId}` }),
      job('item.adjust', { sku: 'mix', delta: 1 }),
      job('checkout', { userId, lines }),
      job('order.cancel', { orderId: one.result.orderId }),
      buy('mix', userId),
      job('order.cancel', { orderId: several.result.orderId }),
      buy('mix', userId),
    );
  }
  const data = await submit(jobs);
  expect(tally(data)).toEqual({ succeeded: jobs.length });
  expectInOrder(data);
});

test('list order holds when earlier entries take longer to check', async () => {
  const keysOf = (n) => (n % 2 ? ['a'] : ['a', 'b']);
  expectInOrder(
    await submit(range(6).map((n) => job('step', { keys: keysOf(n), checkMs: 60 - n * 10 }))),
  );
});

test('entries with one runAt join in list order, after those that have none', async () => {
  const runAt = new Date(Date.now() + 500).toISOString();
  const scheduled = range(6).map((n) =>
    job('step', { keys: n % 2 ? ['t'] : ['t', 'u'] }, { runAt }),
  );
  const data = await submit([...scheduled, job('step', { keys: ['t'] })]);
  expectInOrder(data.slice(0, -1));
  expect(data.at(-1).sequence).toBeLessThan(data.at(-2).sequence);
});

test('an entry is not queued behind one that may yet reach Redis, and others are', async () => {
  const { dispatch } = Dispatcher.prototype;
  jest.spyOn(Dispatcher.prototype, 'dispatch').mockImplementation(function (submission) {
    const lost = submission.request.keys.includes('lost');
    return lost ? Promise.reject(unavailable('No reply.')) : dispatch.call(this, submission);
  });
  const lists = [['lost', 'c'], ['c'], ['c', 'd'], ['e'], ['e', 'f']];
  const data = await submit(lists.map((keys) => job('step', { keys })));
  expect(labels(data)).toEqual([...Array(3).fill('store_unavailable'), 'succeeded', 'succeeded']);
  expect(data[1].retryAfterSeconds).toBe(1);
});

test('nor is it when an entry between the two was turned away', async () => {
  jest
    .spyOn(Dispatcher.prototype, 'dispatch')
    .mockRejectedValueOnce(unavailable('No reply from Redis.'))
    .mockRejectedValueOnce(new Problem(429, 'backlog_full', 'One of its keys is full.'));
  const data = await submit(
    [['x', 'y'], ['x', 'full'], ['x']].map((keys) => job('step', { keys })),
  );
  expect(labels(data)).toEqual(['store_unavailable', 'backlog_full', 'store_unavailable']);
});

test('a bad entry gets the problem of its own route, is counted, and harms no other', async () => {
  await t.api.run('/v1/items', { sku: 'fine', stock: 100 });
  await submit([buy('fine', 0, { idempotencyKey: 'used' })]);
  const withMetadata = (metadata) => job('purchase', { sku: 'fine', userId: 1, metadata });
  const bad = [
    [null, 400, 'entry'],
    [{ input: {} }, 400, 'type'],
    [{ type: 'purchase' }, 400, 'input'],
    [job('purchase', []), 400, 'input'],
    [buy('fine', 1, { idempotencykey: 'a' }), 400, 'idempotencykey'],
    [buy('fine', 1, { idempotencyKey: '' }), 400, 'Idempotency-Key'],
    [buy('fine', 1, { idempotencyKey: 'a\n' }), 400, 'idempotencyKey'],
    [buy('fine', 1, { idempotencyKey: 'used' }), 422, 'Idempotency-Key'],
    [buy('fine', 1, { runAt: 'soon' }), 400, 'runAt'],
    [buy('fine', 'a\0'), 400, 'userId'],
    [withMetadata({ id: 2 ** 60 }), 400, 'metadata.id'],
    [withMetadata('DEEP'), 400, expect.stringMatching(/^metadata\.0/)],
    [job('step', { keys: ['k'], padding: 'é'.repeat(140_000) }), 413],
    [job('step', { keys: ['k'], trick: 'throw' }), 500],
    [job('constructor', {}), 404, 'type'],
  ];
  const jobs = bad.flatMap(([entry]) => [entry, buy('fine', 1)]);
  const body = JSON.stringify({ jobs }).replace('"DEEP"', '['.repeat(50_000) + ']'.repeat(50_000));
  const { data } = await t.api.accept('/v1/jobs', body, { prefer: 'wait=30' });
  expect(data.map(({ status, field }) => [status, field])).toEqual(
    bad.flatMap(([, status, field]) => [
      [status, field],
      ['succeeded', undefined],
    ]),
  );
  expect(await t.api.get('/metrics')).toMatch(/refused_total{code="too_large"} 1\n/);
  expect(JSON.stringify(t.stack.logs)).toContain('a defect');
});

test.each([
  [{}, {}, 400, 'jobs: is required'],
  [[], {}, 400, 'body:'],
  [{ jobs: range(1001).map(() => ({})) }, {}, 400, 'at most 1000 entries'],
  [{ jobs: [], orderd: false }, {}, 400, 'orderd: is not a known field'],
  [{ jobs: [] }, { 'idempotency-key': 'a' }, 400, 'belongs in each entry'],
  [{ jobs: ['a'.repeat(4 * 2 ** 20)] }, {}, 413, '4194304 bytes'],
  [{ jobs: [] }, { authorization: null }, 401, 'Bearer'],
])('a list that is bad as a whole is turned away (%#)', async (body, headers, status, detail) => {
  expect((await t.api.send('POST', '/v1/jobs', body, headers)).body).toMatchObject({
    status,
    detail: expect.stringContaining(detail),
  });
});

test("each entry needs its own route's scope, and an admin job is kept with its key's name", async () => {
  const jobs = [job('item.create', { sku: 'scoped', stock: 5 }), buy('scoped', 1)];
  expect(labels(await submit(jobs, as(WAREHOUSE_KEY)))).toEqual(['succeeded', 'forbidden']);
  expect(labels(await submit(jobs, as(SHOP_KEY)))).toEqual(['forbidden', 'succeeded']);
  expect(labels(await submit(jobs, as(API_KEY)))).toEqual(['forbidden', 'succeeded']);
  const { data } = await t.api.get('/v1/admin-changes?key=item:scoped');
  expect(data).toMatchObject([{ actor: 'warehouse' }]);
});

test('only operations that have a job route can be named, even by an admin', async () => {
  const { paths } = await t.api.get('/openapi.json');
  const routed = Object.values(paths).flatMap((methods) =>
    Object.values(methods).map(({ operationId }) => operationId),
  );
  const { names } = t.worker.deployment.operations;
  const data = await submit(names.map((name) => job(name, {})));
  const hidden = names.filter((_name, index) => data[index].code === 'not_found');
  expect(hidden).toEqual(names.filter((name) => !routed.includes(name)));
  expect(hidden).toContain('order.expire');
});

test("a key names the same job here as in its route's header, in any script", async () => {
  const key = '주문 7';
  const header = { 'idempotency-key': Buffer.from(key).toString('latin1') };
  const alone = await t.api.run('/v1/purchases', Buffer.from('{"sku":"none","userId":1}'), header);
  expect(await submit([buy('none', 1, { idempotencyKey: key })])).toEqual([
    { ...alone, repeat: true },
  ]);
});

test("an entry has the request's trace unless it brings its own", async () => {
  const [shared, own] = ['ab', 'cd'].map((pair) => `00-${pair.repeat(16)}-${pair.repeat(8)}-01`);
  const jobs = [undefined, own, 'nonsense'].map((traceparent) =>
    job('step', { keys: ['traced'] }, { traceparent }),
  );
  const data = await submit(jobs, { traceparent: shared });
  expect(data.map(({ result }) => result.traceparent)).toEqual([shared, own, shared]);
});

test('with linger, neither a slow job nor a slow check holds back the answer', async () => {
  let open;
  // Without linger, both would end well within the wait.
  gate = Promise.race([
    new Promise((resolve) => (open = resolve)),
    sleep(3000, undefined, { ref: false }),
  ]);
  const jobs = [
    job('step', { keys: ['slow'], trick: 'block' }),
    job('step', { keys: ['unchecked'], checkMs: 3000 }),
    buy('none', 1),
  ];
  const [slow, unchecked, quick] = await submit(jobs, { prefer: 'wait=30, linger=0.1' });
  open();
  expect(labels([slow, unchecked])).toEqual(['queued', 'too_slow']);
  expect((await t.api.settled(quick)).reason).toBe('unknown_item');
  expect((await t.api.settled(slow)).status).toBe('succeeded');
});

test('a wait that runs out gives the final jobs and the queued ones', async () => {
  let open;
  gate = new Promise((resolve) => (open = resolve));
  const jobs = [job('step', { keys: ['late'], trick: 'block' }), buy('none', 1)];
  const data = await submit(jobs, { prefer: 'wait=1' });
  open();
  expect(labels(data)).toEqual(['queued', 'unknown_item']);
});

test('a list of too many values is refused before it is parsed, and marks within text do not count', async () => {
  const checkout = job('checkout', { userId: 1, lines: range(1000).map(() => ({})) });
  const body = JSON.stringify({ jobs: range(1000).map(() => checkout) });
  const parse = jest.spyOn(JSON, 'parse');
  expect((await t.api.send('POST', '/v1/jobs', body)).body).toMatchObject({
    status: 413,
    detail: expect.stringContaining('100000 JSON values'),
  });
  expect(parse.mock.calls.filter(([text]) => text.length === body.length)).toHaveLength(0);

  const metadata = { note: `\\"${',[{'.repeat(1000)}\\` };
  const wordy = range(100).map(() => job('purchase', { sku: 'none', userId: 1, metadata }));
  expect(tally(await submit(wordy))).toEqual({ unknown_item: 100 });
});

test('too many lines are refused for their number, before any is checked', async () => {
  const input = { userId: 1, lines: range(80_000).map(() => ({})) };
  const { body } = await t.api.send('POST', '/v1/checkouts', input);
  expect(body.detail).toBe('lines: may have at most 1000 entries');
});

test('long lists that wait for their outcomes hold back no other list', async () => {
  let open;
  gate = new Promise((resolve) => (open = resolve));
  const long = (input) => [job('step', { ...input, padding: 'x'.repeat(200_000) })];
  const waiting = range(5).map(() => submit(long({ keys: ['held'], trick: 'block' })));
  await until(async () => (await t.api.get('/v1/job-counts?status=parked&key=held')).total === 5);
  expect(labels(await submit(long({ keys: ['free'] })))).toEqual(['succeeded']);
  open();
  expect(tally((await Promise.all(waiting)).flat())).toEqual({ succeeded: 5 });
});
