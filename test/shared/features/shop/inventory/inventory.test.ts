import { sharedStack } from '../../../../support/stack';
import { range, tally } from '../../../../support/until';

const t = sharedStack();
const buy = (body) => t.api.run('/v1/purchases', body);
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();

test('a purchase makes an order that can be read and listed', async () => {
  await t.api.run('/v1/items', { sku: '운동화', stock: 5 });
  const job = await buy({ sku: '운동화', userId: 7, quantity: 2, metadata: { ref: "a'?b" } });
  expect(job).toEqual({
    id: expect.any(String),
    type: 'purchase',
    key: 'item:운동화',
    status: 'succeeded',
    sequence: expect.any(Number),
    result: { orderId: expect.any(String), status: 'confirmed' },
    acceptedAt: expect.stringMatching(/Z$/),
    finishedAt: expect.stringMatching(/Z$/),
  });
  expect(await t.api.get(`/v1/jobs/${job.id.toUpperCase()}`)).toEqual(job);
  const order = await t.api.get(`/v1/orders/${job.result.orderId}`);
  expect(order).toMatchObject({
    userId: '7',
    lines: [{ sku: '운동화', quantity: 2 }],
    status: 'confirmed',
    metadata: { ref: "a'?b" },
  });
  const sku = encodeURIComponent('운동화'.normalize('NFD'));
  for (const filter of [`sku=${sku}`, 'userId=7', `sku=${sku}&userId=7`]) {
    expect(await t.api.get(`/v1/orders?${filter}`)).toEqual({ data: [order], nextCursor: null });
  }
  expect((await t.api.get('/v1/orders?sku=other&userId=7')).data).toEqual([]);
  expect(await t.api.get(`/v1/items/${sku}`)).toMatchObject({ total: 5, available: 3, sold: 2 });
});

test('each refusal has its reason', async () => {
  await t.api.run('/v1/items', { sku: 'few', stock: 3, perUserLimit: 2 });
  await t.api.run('/v1/items', { sku: 'early', stock: 3, opensAt: inAnHour() });
  await t.api.run('/v1/items', { sku: 'late', stock: 3, closesAt: '2001-01-01 09:00:00+09:00' });
  const reasons = [];
  for (const [sku, userId, quantity] of [
    ['nothing', 'a', 1],
    ['early', 'a', 1],
    ['late', 'a', 1],
    ['few', 'a', 2],
    ['few', 'a', 1],
    ['few', 'b', 2],
    ['few', 'b', 1],
    ['few', 'c', 1],
  ]) {
    reasons.push((await buy({ sku, userId, quantity })).reason);
  }
  expect(reasons).toEqual([
    ...['unknown_item', 'not_open', 'closed', undefined],
    ...['limit_reached', 'insufficient_stock', undefined, 'sold_out'],
  ]);
  expect((await t.api.run('/v1/items', { sku: 'few', stock: 1 })).reason).toBe('already_exists');
});

test('rules can be changed and cleared, and a new limit counts earlier purchases', async () => {
  const change = (body) => t.api.run('/v1/items/ruled', body, {}, 'PATCH');
  expect((await change({ perUserLimit: 1 })).reason).toBe('unknown_item');
  await t.api.run('/v1/items', { sku: 'ruled', stock: 9, closesAt: inAnHour() });
  await buy({ sku: 'ruled', userId: 'a' });
  await change({ perUserLimit: 1 });
  expect((await buy({ sku: 'ruled', userId: 'a' })).reason).toBe('limit_reached');
  expect((await change({ opensAt: '2999-01-01T00:00:00Z' })).reason).toBe('invalid_window');
  await change({ perUserLimit: null, closesAt: null });
  expect((await buy({ sku: 'ruled', userId: 'a' })).status).toBe('succeeded');
  expect(await t.api.get('/v1/items/ruled')).toMatchObject({ perUserLimit: null, closesAt: null });
});

test('an adjustment cannot take away what is sold', async () => {
  const adjust = (delta) => t.api.run('/v1/items/adjusted/adjustments', { delta });
  await t.api.run('/v1/items', { sku: 'adjusted', stock: 2 });
  await buy({ sku: 'adjusted', userId: 'a' });
  expect((await adjust(-2)).reason).toBe('insufficient_stock');
  expect((await adjust(1_000_000_000)).reason).toBe('too_much_stock');
  expect((await adjust(4)).result).toMatchObject({ total: 6, available: 5 });
});

test('variants have their own stock and share the limit', async () => {
  const variants = [
    { name: 270, stock: 1 },
    { name: '260', stock: 5 },
  ];
  await t.api.run('/v1/items', { sku: 'shoe', variants, perUserLimit: 1 });
  const shoe = (userId, variant) => buy({ sku: 'shoe', userId, variant });
  expect((await shoe('a', undefined)).reason).toBe('unknown_variant');
  expect((await shoe('a', '270')).status).toBe('succeeded');
  expect((await shoe('a', '260')).reason).toBe('limit_reached');
  expect(await shoe('b', '270')).toMatchObject({ reason: 'sold_out', variant: '270', held: 0 });
  await t.api.run('/v1/items/shoe/adjustments', { variant: '270', delta: 2 });
  expect(await t.api.get('/v1/items/shoe')).toMatchObject({
    total: 8,
    sold: 1,
    variants: [
      { name: '270', total: 3, available: 2 },
      { name: '260', total: 5, available: 5 },
    ],
  });
});

test('lists page completely, with no repeats', async () => {
  await t.api.run('/v1/items', { sku: 'paged', stock: 25 });
  const jobs = await Promise.all(range(25).map((userId) => buy({ sku: 'paged', userId })));
  expect(tally(jobs)).toEqual({ succeeded: 25 });
  const walk = async (path) => {
    const rows = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await t.api.get(`${path}limit=4&cursor=${cursor}`);
      rows.push(...page.data);
      cursor = page.nextCursor;
    }
    return rows;
  };
  const ids = (await walk('/v1/orders?sku=paged&')).map((order) => order.id);
  expect(ids).toEqual(jobs.map((job) => job.result.orderId).sort());
  expect(await walk('/v1/items?')).toEqual((await t.api.get('/v1/items')).data);
});

test('PostgreSQL itself refuses an oversell', async () => {
  await t.api.run('/v1/items', { sku: 'guarded', stock: 1 });
  const change = (set) => t.stack.sql(`update keylane.stock set ${set} where sku = 'guarded'`);
  await expect(change('available = -1, sold = 2')).rejects.toThrow('never_oversold');
  await expect(change('sold = 1')).rejects.toThrow('stock_conserved');
});
