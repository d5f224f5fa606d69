import { Carts } from '../../../../../shared/features/shop/carts/carts';
import { proxied } from '../../../../support/proxied';
import { sharedStack, Stack } from '../../../../support/stack';
import { range, tally, until } from '../../../../support/until';

const t = sharedStack();
const path = (user) => `/v1/carts/${encodeURIComponent(user)}`;
const add = (user, line, headers?) => t.api.send('POST', `${path(user)}/items`, line, headers);
const linesOf = async (user) => (await t.api.get(path(user))).data;
const checkout = (userId, headers?) => t.api.run('/v1/checkouts', { userId }, headers);

beforeAll(() =>
  Promise.all(['x', 'y', 'z'].map((sku) => t.api.run('/v1/items', { sku, stock: 99 }))),
);

test('lines are added, set and removed', async () => {
  const user = '{odd}:user*';
  await add(user, { sku: 'b', quantity: 2 });
  await add(user, { sku: 'a', variant: 'S' });
  expect((await add(user, { sku: 'b', quantity: 3 })).body).toEqual({ sku: 'b', quantity: 5 });
  await t.api.send('PUT', `${path(user)}/items/a`, { variant: 'S', quantity: 4 });
  expect(await linesOf(user)).toEqual([
    { sku: 'a', variant: 'S', quantity: 4 },
    { sku: 'b', quantity: 5 },
  ]);
  expect((await t.api.send('DELETE', `${path(user)}/items/a?variant=S`)).status).toBe(204);
  expect(await linesOf(user)).toEqual([{ sku: 'b', quantity: 5 }]);
  await t.api.send('DELETE', path(user));
  expect(await linesOf(user)).toEqual([]);
});

test('20 different adds and 20 of one SKU, all at once, are all in the cart', async () => {
  await Promise.all(
    range(20).flatMap((n) => [add('rush', { sku: n }), add('rush', { sku: 'same' })]),
  );
  const lines = await linesOf('rush');
  expect(lines).toHaveLength(21);
  expect(lines.at(-1)).toEqual({ sku: 'same', quantity: 20 });
});

test('an add whose reply is lost is made once when sent again', async () => {
  const proxy = await proxied(t.stack, t.stack.env.REDIS_URL);
  const api = await t.stack.api({ env: { REDIS_URL: proxy.url } });
  const send = (line) => api.send('POST', '/v1/carts/lost/items', line, { 'idempotency-key': 'k' });
  proxy.tamper = (chunk) => (chunk.includes(':request:') ? 'cut-reply' : 'pass');
  expect((await send({ sku: 'x' })).status).toBe(503);
  expect(await linesOf('lost')).toEqual([{ sku: 'x', quantity: 1 }]);
  proxy.tamper = undefined;
  await until(async () => (await send({ sku: 'x' })).status === 200);
  expect((await send({ sku: 'y' })).body.code).toBe('idempotency_key_reused');
  expect(await linesOf('lost')).toEqual([{ sku: 'x', quantity: 1 }]);
});

test.each([
  [5000, 700],
  [10, 3],
])('a cart of %i lines pages by %i completely, with no repeats', async (size, limit) => {
  const user = `big-${size}`;
  const carts = new Carts(t.worker.deployment);
  for (let from = 0; from < size; from += 250) {
    const chunk = range(Math.min(size - from, 250));
    await Promise.all(chunk.map((n) => carts.add(user, { sku: `sku-${from + n}`, quantity: 1 })));
  }
  const skus = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await t.api.get(`${path(user)}?limit=${limit}&cursor=${cursor}`);
    expect(page.data.length).toBeLessThanOrEqual(limit);
    skus.push(...page.data.map((line) => line.sku));
    cursor = page.nextCursor;
  }
  expect(skus).toEqual(
    range(size)
      .map((n) => `sku-${n}`)
      .sort(),
  );
});

test('a cart is limited in lines and quantity, and expires when idle', async () => {
  // A deployment of its own, since the longest idle time of any process applies.
  const stack = await t.stack.adopt(new Stack()).open();
  const api = await stack.api({
    env: { KEYLANE_CART_LINES: '2', KEYLANE_CART_IDLE_SECONDS: '3' },
  });
  const put = async (line) => (await api.send('POST', '/v1/carts/small/items', line)).body.code;
  const { redis } = t.stack.stores;
  const cartKeys = () => redis.keys(`${stack.env.KEYLANE_REDIS_PREFIX}:cart:*[}n]`);
  const before = (await cartKeys()).length;
  expect(await put({ sku: 'a', quantity: 1_000_000 })).toBeUndefined();
  expect(await put({ sku: 'b' })).toBeUndefined();
  expect(await put({ sku: 'c' })).toBe('cart_full');
  expect(await put({ sku: 'a' })).toBe('quantity_too_large');
  expect(await cartKeys()).toHaveLength(before + 2);
  await until(async () => (await cartKeys()).length === before);
  expect((await api.get(path('small'))).data).toEqual([]);
});

test('a checkout buys the cart as it was, and exactly that leaves the cart', async () => {
  await add('ada', { sku: 'x', quantity: 2 });
  await add('ada', { sku: 'y' });
  await t.api.accept('/v1/lanes/pause');
  const key = { 'idempotency-key': 'ada-1' };
  const queued = await t.api.accept('/v1/checkouts', { userId: 'ada' }, key);
  await add('ada', { sku: 'x', quantity: 5 });
  await add('ada', { sku: 'z' });
  expect((await t.api.accept('/v1/checkouts', { userId: 'ada' }, key)).id).toBe(queued.id);
  await t.api.accept('/v1/lanes/resume');
  const { result } = await t.api.settled(queued);
  expect((await t.api.get(`/v1/orders/${result.orderId}`)).lines).toEqual([
    { sku: 'x', quantity: 2 },
    { sku: 'y', quantity: 1 },
  ]);
  // Behind the repeat, so that one has been through the lane too.
  expect((await checkout('nobody')).reason).toBe('empty_cart');
  expect(await linesOf('ada')).toEqual([
    { sku: 'x', quantity: 5 },
    { sku: 'z', quantity: 1 },
  ]);
});

test('a double click buys the cart once', async () => {
  await add('bob', { sku: 'x' });
  const jobs = await Promise.all(range(10).map(() => checkout('bob')));
  expect(tally(jobs)).toEqual({ succeeded: 1, empty_cart: 9 });
  await until(async () => (await linesOf('bob')).length === 0);
  await add('bob', { sku: 'x' });
  expect((await checkout('bob')).status).toBe('succeeded');
});

test('a refused checkout buys nothing and leaves the cart, to be tried again', async () => {
  await add('eve', { sku: 'y' });
  await add('eve', { sku: 'z', quantity: 500 });
  const before = await t.api.get('/v1/items/y');
  expect(await checkout('eve')).toMatchObject({ reason: 'insufficient_stock', sku: 'z' });
  expect(await t.api.get('/v1/items/y')).toEqual(before);
  await t.api.run('/v1/items/z/adjustments', { delta: 500 });
  expect((await checkout('eve')).status).toBe('succeeded');
});

test('a cart too large for one checkout is refused at intake', async () => {
  const { status, body } = await t.api.send('POST', '/v1/checkouts', { userId: 'big-5000' });
  expect([status, body.code]).toEqual([422, 'cart_too_large']);
});

describe('a second checkout while the first is queued', () => {
  async function checkOutTwice(userId, first, more) {
    await add(userId, first);
    await t.api.accept('/v1/lanes/pause');
    const queued = [await t.api.accept('/v1/checkouts', { userId })];
    await more();
    queued.push(await t.api.accept('/v1/checkouts', { userId }));
    await t.api.accept('/v1/lanes/resume');
    return Promise.all(queued.map((job) => t.api.settled(job)));
  }

  test.each([
    ['another item', { sku: 'y', quantity: 1 }],
    ['more of the same', { sku: 'x', quantity: 2 }],
  ])('buys only what was added: %s', async (userId, line) => {
    const jobs = await checkOutTwice(userId, { sku: 'x' }, () => add(userId, line));
    expect(jobs.map(({ result }) => result.lines)).toEqual([[{ sku: 'x', quantity: 1 }], [line]]);
    await until(async () => (await linesOf(userId)).length === 0);
  });

  test('buys nothing if the cart has changed and changed back', async () => {
    const jobs = await checkOutTwice('back', { sku: 'x' }, async () => {
      await add('back', { sku: 'y' });
      await t.api.send('DELETE', '/v1/carts/back/items/y');
    });
    expect(jobs[1]).toMatchObject({ reason: 'empty_cart', orderId: jobs[0].result.orderId });
  });

  test('buys it all if the first is refused', async () => {
    const jobs = await checkOutTwice('refused', { sku: 'later' }, () =>
      t.api.accept('/v1/items', { sku: 'later', stock: 1 }),
    );
    expect(tally(jobs)).toEqual({ unknown_item: 1, succeeded: 1 });
  });
});

test('a unit that is added again after its order left the cart is bought again', async () => {
  await add('again', { sku: 'x' });
  await t.api.accept('/v1/lanes/pause');
  await t.api.accept('/v1/checkouts', { userId: 'again' });
  await add('again', { sku: 'y' });
  await t.api.accept('/v1/lanes/resume');
  await until(async () => (await linesOf('again')).length === 1);
  await add('again', { sku: 'x' });
  expect((await checkout('again')).result.lines).toMatchObject([{ sku: 'x' }, { sku: 'y' }]);
});

test.each([
  ['DELETE', undefined],
  ['PUT', { quantity: 0 }],
])('a %s that would miss a sized line asks for the variant', async (method, body) => {
  const remove = (sku) => t.api.send(method, `${path(method)}/items/${sku}`, body);
  await add(method, { sku: 'tee', variant: 'M' });
  expect((await remove('tee')).body).toMatchObject({ status: 400, field: 'variant' });
  expect((await remove('absent')).status).toBeLessThan(300);
  expect(await linesOf(method)).toHaveLength(1);
});
