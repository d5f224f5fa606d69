import { createItem, inMs, variantsOf } from '../../../../support/items';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, until } from '../../../../support/until';

const t = sharedStack();
const FAMILY = { quantity: 4, minQuantity: 4 };
const newItem = (fields?) => createItem(t.api, fields);
const timersOf = ({ sku }) =>
  t.stack.sql(`select from keylane.timers where request->'input'->>'sku' = ?`, [sku]);

/** In this order, with a request for each thousand. */
async function joinAll({ sku }, wishes) {
  for (let from = 0; from < wishes.length; from += 1000) {
    const jobs = wishes.slice(from, from + 1000).map((wish, index) => ({
      type: 'waitlist.join',
      input: { sku, userId: from + index, holdSeconds: 600, ...wish },
    }));
    await t.api.settled((await t.api.accept('/v1/jobs', { jobs })).data.at(-1));
  }
}

test('families are offered no fewer than they need, and keep their places meanwhile', async () => {
  const item = await newItem();
  for (const userId of ['kim', 'lee']) await item.join(userId, FAMILY);
  await item.join('solo');
  await item.restock(1);
  await item.restock(3);
  expect(await item.list()).toMatchObject([
    { userId: 'kim', position: 1, minQuantity: 4 },
    { userId: 'lee', position: 2 },
  ]);
  expect(await item.buy('bot')).toMatchObject({ reason: 'sold_out', waiting: 2 });
  expect(await timersOf(item)).toEqual([]);
  await item.restock(1);
  expect((await item.events('waitlist.offered')).map(({ data }) => data)).toMatchObject([
    { userId: 'solo', offeredQuantity: 1 },
    { userId: 'kim', offeredQuantity: 4 },
  ]);
});

test('a small wish is served at once from behind more families than a batch reads', async () => {
  const item = await newItem();
  await joinAll(item, [...Array(1100).fill(FAMILY), { quantity: 3, minQuantity: 2 }, {}]);
  const job = await item.restock(3);
  expect(await item.events('waitlist.offered')).toMatchObject([
    { jobId: job.id, data: { userId: '1100', offeredQuantity: 3 } },
  ]);
});

test('a capacity is offered in the order of joining, over more lines and people than a batch reads', async () => {
  const names = ['a', 'b', 'c'];
  const item = await newItem({ variants: variantsOf({ a: 2000, b: 2000, c: 2000 }), capacity: 0 });
  // The first 700 all stand in one line, which is more than a batch reads of it.
  const wishOf = (n) =>
    n < 700 ? { variant: 'a' } : { variants: [names[n % 3], names[(n + 1) % 3]] };
  await joinAll(item, range(1500).map(wishOf));
  await item.change({ capacity: 1200 });
  await until(async () => (await item.read()).held === 1200);
  const left = (await item.list()).map(({ userId }) => Number(userId));
  expect(left.sort((a, b) => a - b)).toEqual(range(1500).slice(1200));
  await t.api.run(`${item.path}/waitlist/clear`);
  await until(async () => !(await item.read()).waiting);
});

test('a clear counts someone who waits for several variants once', async () => {
  const item = await newItem({ variants: variantsOf({ east: 0, west: 0 }) });
  await item.join('ada', { variants: ['east', 'west'] });
  expect((await t.api.run(`${item.path}/waitlist/clear`)).result.waiting).toBe(1);
});

test('a wish that the rows could never seat does not keep their seats from other buyers', async () => {
  const rows = ['A', 'B'].map((name) => ({ name, seats: 3 }));
  const item = await newItem({ variants: [{ name: 'stalls', rows }, ...variantsOf({ floor: 0 })] });
  const inStalls = { variant: 'stalls' };
  expect(await item.join('kim', { ...inStalls, ...FAMILY })).toMatchObject({
    reason: 'never_enough',
    most: 3,
  });
  const school = { ...inStalls, quantity: 7, minQuantity: 7, together: false };
  expect(await item.join('school', school)).toMatchObject({ reason: 'never_enough', most: 6 });
  await item.join('lee', { variants: ['stalls', 'floor'], ...FAMILY });
  expect(await item.entry('lee')).toMatchObject({ variants: ['floor'], position: 1 });
  const all = await item.buy('ada', { ...inStalls, quantity: 6, together: false });
  expect(all.status).toBe('succeeded');
  const apart = await item.join('kim', { ...inStalls, ...FAMILY, together: false });
  expect(apart.result.status).toBe('waiting');
});

test('someone whose limit no longer allows their minimum is dropped, and not offered less', async () => {
  const item = await newItem();
  await item.join('kim', FAMILY);
  await item.change({ perUserLimit: 3 });
  await item.restock(4);
  const [dropped] = await item.events('waitlist.dropped');
  expect(dropped.data).toMatchObject({ userId: 'kim', reason: 'limit_reached' });
  await expect(item.join('lee', { minQuantity: 2 })).rejects.toThrow(
    /minQuantity: must not be more/,
  );
});

test('once entries have closed, runners-up are still served, and an ended offer says how it ended', async () => {
  const item = await newItem({ stock: 1 });
  const { orderId } = (await item.join('ada')).result;
  await item.join('bob');
  await item.change({ entriesCloseAt: inMs(-1) });
  expect((await item.join('eve')).reason).toBe('entries_closed');
  await t.api.run(`/v1/orders/${orderId}/cancel`);
  expect(await item.list('status=offered')).toMatchObject([
    { userId: 'ada', status: 'cancelled' },
    { userId: 'bob', status: 'offered' },
  ]);
});

test('the audit is clean after all of that', () => expectCleanAudit(t.stack));
