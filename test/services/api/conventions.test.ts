import { API_KEY } from '../../support/caller';
import { sharedStack } from '../../support/stack';
import { range, tally } from '../../support/until';

const t = sharedStack();
const post = (body, headers?) => t.api.send('POST', '/v1/purchases', body, headers);
const good = { sku: 'plenty', userId: 'ada' };

beforeAll(() => t.api.run('/v1/items', { sku: 'plenty', stock: 100_000 }));

test('keys and roles', async () => {
  const status = async (path, authorization) =>
    (await t.api.send('GET', path, undefined, { authorization })).status;
  expect(await status('/v1/items', null)).toBe(401);
  expect(await status('/v1/items', 'Bearer wrong')).toBe(401);
  expect(await status('/v1/items', `bearer  ${API_KEY}`)).toBe(200);
  expect(await status('/v1/lanes', `Bearer ${API_KEY}`)).toBe(403);
  expect(await status('/v1/jobs?status=failed', `Bearer ${API_KEY}`)).toBe(403);
  expect(await status('/healthz', null)).toBe(200);
  expect(await status('/readyz', null)).toBe(200);
  const asCaller = { authorization: `Bearer ${API_KEY}` };
  expect((await t.api.send('POST', '/v1/items', { sku: 'x', stock: 1 }, asCaller)).status).toBe(
    403,
  );
});

const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

test.each([
  ['sku', { ...good, sku: 'a\u0000b' }],
  ['sku', { ...good, sku: 'x'.repeat(129) }],
  ['sku', { ...good, sku: '  ' }],
  ['sku', undefined],
  ['userId', { ...good, userId: '\ud800' }],
  ['userId', { ...good, userId: 2 ** 60 }],
  ['quantity', { ...good, quantity: -1 }],
  ['quantity', { ...good, quantity: 0 }],
  ['quantity', { ...good, quantity: 1.5 }],
  ['quantity', { ...good, quantity: 1e14 }],
  ['quantity', { ...good, quantity: '2' }],
  ['quantiy', { ...good, quantiy: 2 }],
  ['userid', { sku: 'plenty', userid: 'ada' }],
  ['metadata', { ...good, metadata: { text: 'x'.repeat(5000) } }],
  ['metadata', { ...good, metadata: { '\u0000': 1 } }],
  ['metadata.a.a', { ...good, metadata: nested(40) }],
  ['body', '{"sku": '],
  ['body', '[]'],
  ['body', 'null'],
])('bad %s is a 400 that names it, and the next job is unharmed (%#)', async (field, body) => {
  const { status, headers, body: problem } = await post(body);
  expect([status, headers['content-type']]).toEqual([400, 'application/problem+json']);
  expect(problem).toMatchObject({ code: 'invalid', field: expect.stringMatching(`^${field}`) });
  expect((await t.api.run('/v1/purchases', good)).status).toBe('succeeded');
});

test('other faults have their status and code', async () => {
  const answers = await Promise.all([
    post({ ...good, metadata: { text: 'x'.repeat(300_000) } }),
    post('sku=plenty', { 'content-type': 'application/x-www-form-urlencoded' }),
    post(good, { 'idempotency-key': 'k'.repeat(256) }),
    t.api.send('POST', '/v1/purchases?quantity=2', good),
    t.api.send('POST', '/v1/items', { sku: 'x', stock: 1, opensAt: '2030-01-01T09:00:00' }),
    t.api.send('GET', '/v1/items/%E0%A4'),
    t.api.send('GET', '/v1/items?limit=1001'),
    t.api.send('GET', '/v1/orders?cursor=nonsense'),
    t.api.send('GET', '/v1/jobs/nonsense'),
    t.api.send('GET', '/v1/jobs/00000000-0000-8000-8000-000000000000'),
    t.api.send('GET', '/v1/orders/nonsense'),
    t.api.send('GET', '/v1/nothing'),
  ]);
  expect(answers.map(({ status, body }) => `${status} ${body.code}`)).toEqual([
    ...['413 too_large', '415 unsupported_media_type'],
    ...range(6).map(() => '400 invalid'),
    ...range(4).map(() => '404 not_found'),
  ]);
});

test('a job answers 202 and its place in line; Prefer: wait answers 200 once it is final', async () => {
  await t.api.accept('/v1/lanes/pause');
  const first = await post(good);
  const second = await post(good, { prefer: 'respond-async, Wait = 1' });
  expect([first.status, second.status]).toEqual([202, 202]);
  expect(first.headers.location).toBe(`/v1/jobs/${first.body.id}`);
  expect([first.body.ahead, second.body.ahead]).toEqual([0, 1]);
  const both = `/v1/jobs?ids=${first.body.id},${second.body.id},unknown`;
  expect((await t.api.get(both)).data).toEqual([first.body, second.body]);

  const waiting = t.api.send('GET', second.headers.location, undefined, { prefer: 'wait=30' });
  await t.api.accept('/v1/lanes/resume');
  expect((await waiting).body.status).toBe('succeeded');
  const [one, two] = (await t.api.get(both)).data;
  expect(one.sequence).toBeLessThan(two.sequence);
  expect((await post({ ...good, sku: 'none' }, { prefer: 'wait=30' })).status).toBe(200);
});

test('a job polled in a tight loop is never missing, and never final without its result', async () => {
  const seen = await Promise.all(
    range(20).map(async () => {
      for (let round = 0; ; round += 1) {
        let job = await t.api.accept('/v1/purchases', good);
        while (job.status === 'queued') job = await t.api.get(`/v1/jobs/${job.id}`);
        if (round === 10 || !job.result?.orderId) return job.result?.orderId;
      }
    }),
  );
  expect(seen).toEqual(range(20).map(() => expect.any(String)));
});

describe('Idempotency-Key', () => {
  const orders = async (userId) => (await t.api.get(`/v1/orders?userId=${userId}`)).data;

  test('50 concurrent copies make one order', async () => {
    const key = { 'idempotency-key': 'fifty' };
    const body = { sku: 'plenty', userId: 'fifty' };
    const jobs = await Promise.all(range(50).map(() => t.api.run('/v1/purchases', body, key)));
    expect(jobs).toEqual(range(50).map(() => jobs[0]));
    expect(await orders('fifty')).toHaveLength(1);
  });

  test('the same request spelt differently is the same job', async () => {
    const first = await t.api.run(
      '/v1/purchases',
      { sku: 'plenty', userId: 42, metadata: { a: 1, b: 2 } },
      { 'idempotency-key': 'spelt' },
    );
    const again = { metadata: { b: 2, a: 1 }, quantity: 1, userId: '42', sku: ' plenty ' };
    expect((await post(again, { 'idempotency-key': '"spelt"' })).body).toEqual(first);
  });

  test('a used key with another request is refused at intake', async () => {
    const key = { 'idempotency-key': 'used' };
    await t.api.run('/v1/purchases', { sku: 'plenty', userId: 'used' }, key);
    const { status, body } = await post({ sku: 'plenty', userId: 'used', quantity: 2 }, key);
    expect([status, body.code]).toEqual([422, 'idempotency_key_reused']);
    const waited = await post(
      { sku: 'plenty', userId: 'used', quantity: 3 },
      { ...key, prefer: 'wait=20' },
    );
    expect([waited.status, waited.body.code]).toEqual([422, 'idempotency_key_reused']);
    expect(await orders('used')).toHaveLength(1);
  });

  test('of requests that race for a key in several lanes, one is applied', async () => {
    const skus = range(12).map((n) => `race-${n}`);
    await Promise.all(skus.map((sku) => t.api.run('/v1/items', { sku, stock: 100 })));
    await t.api.accept('/v1/lanes/pause');
    const queued = await Promise.all(
      range(10).flatMap((n) =>
        skus.map((sku) =>
          t.api.accept('/v1/purchases', { sku, userId: 'racer' }, { 'idempotency-key': `r${n}` }),
        ),
      ),
    );
    await t.api.accept('/v1/lanes/resume');
    const jobs = await Promise.all(queued.map((job) => t.api.settled(job)));
    expect(tally(jobs)).toEqual({ succeeded: 10, idempotency_key_reused: 110 });
    expect(await orders('racer')).toHaveLength(10);
  });
});

test('a full backlog is a 429 for purchases, but not for confirms or admins', async () => {
  const api = await t.stack.api({ env: { KEYLANE_BACKLOG_LIMIT: '3' } });
  const { result } = await api.run('/v1/purchases', { ...good, holdSeconds: 600 });
  await api.accept('/v1/lanes/pause');
  const key = { 'idempotency-key': 'in-line' };
  await Promise.all([key, {}, {}].map((headers) => api.accept('/v1/purchases', good, headers)));
  const full = await api.send('POST', '/v1/purchases', good);
  expect([full.status, full.body.code, full.headers['retry-after']]).toEqual([
    429,
    'backlog_full',
    '1',
  ]);
  const confirm = await api.accept(`/v1/orders/${result.orderId}/confirm`);
  await api.accept('/v1/items/plenty/adjustments', { delta: 1 });
  await api.accept('/v1/lanes/resume');
  expect((await api.settled(confirm)).status).toBe('succeeded');
  expect((await api.run('/v1/purchases', good)).status).toBe('succeeded');
});
