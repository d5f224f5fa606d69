import { API_KEY } from '../../../support/caller';
import { runOutHold } from '../../../support/holds';
import { createItem, HOUR, inMs } from '../../../support/items';
import { expectCleanAudit } from '../../../support/promises';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';

const t = sharedStack();
const LONG_AGO = '2024-05-01T09:00:00Z';
const inRowA = (...numbers) => numbers.map((seat) => ({ row: 'A', seat }));

function newShow(rules = {}) {
  const variants = [
    { name: 'stalls', rows: [{ name: 'A', seats: 4 }] },
    { name: 'floor', stock: 4 },
  ];
  return createItem(t.api, { variants, capacity: 4, ...rules });
}

test('a cart gets the best seats once, in a presale and under the capacity', async () => {
  await t.api.run('/v1/coupons', { code: 'FANS', quantity: 1 });
  await t.api.run('/v1/coupons/FANS/claims', { userId: 'ada' });
  const presale = { coupon: 'FANS', opensAt: inMs(-HOUR) };
  const { sku, change } = await newShow({ opensAt: inMs(HOUR), presale, capacity: 3 });
  for (const variant of ['stalls', 'floor'])
    await t.api.accept('/v1/carts/ada/items', { sku, variant, quantity: 2 });
  const checkout = () => t.api.run('/v1/checkouts', { userId: 'ada', coupon: 'FANS' });
  expect(await checkout()).toMatchObject({ reason: 'insufficient_stock', available: 1 });
  await change({ capacity: 4 });
  const clicks = await Promise.all([checkout(), checkout()]);
  expect(clicks.map(({ reason }) => reason).sort()).toEqual(['empty_cart', undefined]);
  expect(clicks.find(({ result }) => result).result.lines).toEqual(
    expect.arrayContaining([{ sku, variant: 'stalls', quantity: 2, seats: inRowA(1, 2) }]),
  );
  await until(async () => (await t.api.get('/v1/carts/ada')).data.length === 0);
});

test('one list of jobs can set a show up and sell it, and a past order keeps its seat', async () => {
  const sku = 'listed';
  const past = { userId: 'old', createdAt: LONG_AGO, reference: 'box-office-1' };
  const buy = (userId, line) => ['purchase', { sku, userId, ...line }];
  const jobs = [
    ['item.create', { sku, variants: [{ name: 'floor', stock: 9 }], capacity: 4 }],
    ['item.add-variant', { sku, name: 'stalls', rows: [{ name: 'A', seats: 4 }] }],
    ['order.import', { ...past, lines: [{ sku, variant: 'stalls', seats: inRowA(2) }] }],
    buy('ada', { variant: 'stalls', seats: inRowA(2) }),
    buy('bob', { variants: ['stalls', 'floor'], quantity: 3 }),
    buy('eve', { variant: 'stalls' }),
  ].map(([type, input]) => ({ type, input }));
  const { data } = await t.api.accept('/v1/jobs', { jobs });
  const settled = await Promise.all(data.map((job) => t.api.settled(job)));
  expect(settled.map(({ reason, status }) => reason ?? status)).toEqual([
    ...Array(3).fill('succeeded'),
    ...['seat_taken', 'succeeded', 'sold_out'],
  ]);
  const asCaller = { authorization: `Bearer ${API_KEY}` };
  const { body } = await t.api.send('POST', '/v1/jobs', { jobs: [jobs[2]] }, asCaller);
  expect(JSON.stringify(body)).toContain('forbidden');
});

test('room that an expiry frees in one variant goes to the longest waiter, and finance sees both orders', async () => {
  const show = await newShow();
  const { result } = await show.buy('ada', { variant: 'floor', quantity: 4, holdSeconds: 600 });
  await show.join('bob', { variant: 'stalls', quantity: 4, minQuantity: 4 });
  await show.join('eve', { variant: 'floor' });
  const { nextCursor } = await t.api.get('/v1/orders/changes?limit=1000');
  await runOutHold(t.stack, result.orderId);
  await until(async () => (await show.entry('bob')).status === 'offered');
  expect(await show.entry('eve')).toMatchObject({ status: 'waiting', position: 1 });
  const { data } = await t.api.get(`/v1/orders/changes?cursor=${nextCursor}`);
  expect(data.map(({ userId, status }) => `${userId} ${status}`).sort()).toEqual([
    'ada expired',
    'bob held',
  ]);
});

test('a count and a new variant add stock, and never room', async () => {
  const show = await newShow({ countedAt: inMs(-HOUR) });
  await show.buy('ada', { variant: 'floor', quantity: 4 });
  await show.join('bob', { variant: 'floor' });
  const count = { variant: 'floor', unsold: 50, countedAt: inMs(1000) };
  const counted = await t.api.run(`${show.path}/stock`, count, {}, 'PUT');
  expect(counted.result).toMatchObject({ available: 0, beyondCapacity: 50 });
  await t.api.run(`${show.path}/variants`, { name: 'box', stock: 5 });
  expect((await show.buy('eve', { variant: 'box' })).reason).toBe('sold_out');
  expect(await show.read()).toMatchObject({ held: 0, sold: 4, waiting: 1 });
});

test('the seats of an erased buyer stay taken, and pass on when the hold ends', async () => {
  const show = await newShow();
  const wish = { variant: 'stalls', quantity: 4 };
  const { orderId } = (await show.join('zoe', wish)).result;
  await show.join('bob', wish);
  const { id } = await t.api.accept('/v1/erasures', { userId: 'zoe' });
  await until(async () => (await t.api.get(`/v1/erasures/${id}`)).status === 'done');
  expect((await t.api.get(`${show.path}/seats`)).rows[0].held).toEqual([1, 2, 3, 4]);
  await runOutHold(t.stack, orderId);
  await until(async () => (await show.entry('bob')).status === 'offered');
  expect((await show.entry('bob')).seats).toEqual(inRowA(1, 2, 3, 4));
});

test('two readers of the order changes each get every order of a sale that is running', async () => {
  const { buy } = await createItem(t.api, { stock: 200 });
  let isSelling = true;
  async function follow() {
    const seen = new Set();
    for (let cursor = '', isLast = false; !isLast;) {
      const wasOver = !isSelling;
      const page = await t.api.get(`/v1/orders/changes?limit=7&cursor=${cursor}`);
      for (const { id, status } of page.data) if (status === 'confirmed') seen.add(id);
      cursor = page.nextCursor;
      isLast = wasOver && !page.hasMore;
    }
    return [...seen];
  }
  const readers = [follow(), follow()];
  const orderIds = await Promise.all(
    range(100).map(async (userId) => {
      const { orderId } = (await buy(userId, { holdSeconds: 600 })).result;
      await t.api.run(`/v1/orders/${orderId}/confirm`);
      return orderId;
    }),
  );
  isSelling = false;
  for (const seen of await Promise.all(readers))
    expect(seen).toEqual(expect.arrayContaining(orderIds));
});

test('the audit is clean after all of that', () => expectCleanAudit(t.stack));
