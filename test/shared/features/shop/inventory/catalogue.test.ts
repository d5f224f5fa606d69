import { pruneMoves } from '../../../../../shared/features/shop/inventory/counting';
import { runOutHold } from '../../../../support/holds';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { until } from '../../../../support/until';

const t = sharedStack();
const item = (sku, stock) => t.api.run('/v1/items', { sku, stock });
const buy = (sku, terms = {}) => t.api.run('/v1/purchases', { sku, userId: 'ada', ...terms });
const act = (job, verb, body = {}) => t.api.run(`/v1/orders/${job.result.orderId}/${verb}`, body);
const stockOf = (sku) => t.api.get(`/v1/items/${sku}`);
const count = (sku, unsold, countedAt) =>
  t.api.run(`/v1/items/${sku}/stock`, { unsold, countedAt }, {}, 'PUT');
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const skusOf = async (query) =>
  (await t.api.get(`/v1/items?${new URLSearchParams(query)}`)).data.map(({ sku }) => sku);

afterEach(() => expectCleanAudit(t.stack));

test('a size is added once, and only to an item that has sizes', async () => {
  await t.api.run('/v1/items', { sku: 'tee', variants: [{ name: 'M', stock: 1 }] });
  await item('plain', 1);
  const add = (sku) => t.api.run(`/v1/items/${sku}/variants`, { name: 'L', stock: 2 });
  const jobs = [await add('tee'), await add('tee'), await add('plain'), await add('nothing')];
  expect(jobs.map(({ reason }) => reason)).toEqual([
    undefined,
    'already_exists',
    'has_no_variants',
    'unknown_item',
  ]);
  await buy('tee', { variant: 'L' });
  expect((await stockOf('tee')).variants).toMatchObject([{ name: 'M' }, { name: 'L', sold: 1 }]);
});

test('an archived item is off sale and off the list, and its orders go on', async () => {
  await item('retired', 2);
  const held = await buy('retired', { holdSeconds: 600 });
  const archive = (archived) => t.api.run('/v1/items/retired', { archived }, {}, 'PATCH');
  await archive(true);
  expect((await buy('retired')).reason).toBe('closed');
  expect(await skusOf({})).not.toContain('retired');
  expect(await skusOf({ archived: true })).toEqual(['retired']);
  expect((await act(held, 'confirm')).status).toBe('succeeded');
  await archive(false);
  expect((await buy('retired')).status).toBe('succeeded');
});

test.each([
  ['AIR-mAx', 'Nike-Air-Max'],
  ['écharpe', 'ÉCHARPE-1'],
  ['КЕДЫ', 'белые кеды'],
  [' 100%_(a.*\\ ', '100%_(a.*\\?'],
  ['운동'.normalize('NFD'), '흰 운동화'],
])('a search for %j finds %j alone', async (search, sku) => {
  await Promise.all([item(sku, 1), item('100xx(abc', 1)]);
  expect(await skusOf({ search })).toEqual([sku]);
});

describe('a count', () => {
  test('that comes late allows for what has happened since', async () => {
    await item('late', 10);
    const before = await buy('late', { quantity: 2 });
    const held = await buy('late', { holdSeconds: 600 });
    const countedAt = held.finishedAt;
    await until(() => Date.now() > Date.parse(countedAt));
    await buy('late', { quantity: 3 });
    await act(held, 'confirm');
    await act(before, 'returns', { lines: [{ sku: 'late', quantity: 1 }] });
    await t.api.run('/v1/items/late/adjustments', { delta: 20 });
    await buy('late', { holdSeconds: 600 });
    // It found 7 of the 8 that there should have been.
    expect((await count('late', 7, countedAt)).result).toMatchObject({ available: 23, held: 1 });
    expect(await stockOf('late')).toMatchObject({ total: 29, sold: 5, countedAt });
  });

  test('from before the stock was created is stale, for an item and for a variant', async () => {
    const { acceptedAt } = await item('fresh', 3);
    expect(await count('fresh', 50, minutesAgo(60))).toMatchObject({
      reason: 'stale_count',
      mustBeAfter: acceptedAt,
    });
    expect(await stockOf('fresh')).toMatchObject({ available: 3 });
    expect(await stockOf('fresh')).not.toHaveProperty('countedAt');

    const variants = [{ name: 'M', stock: 3 }];
    await t.api.run('/v1/items', { sku: 'sized', variants, countedAt: minutesAgo(90) });
    await t.api.run('/v1/items/sized/variants', { name: 'L', stock: 3 });
    await t.api.run('/v1/items/sized/variants', { name: 'S', stock: 3, countedAt: minutesAgo(90) });
    for (const variant of ['M', 'L', 'S']) {
      const body = { variant, unsold: 50, countedAt: minutesAgo(60) };
      await t.api.run('/v1/items/sized/stock', body, {}, 'PUT');
    }
    expect((await stockOf('sized')).variants.map(({ total }) => total)).toEqual([50, 3, 50]);
  });

  test('in whole seconds is taken if the stock was created within that second', async () => {
    const { acceptedAt } = await item('prompt', 3);
    const second = Math.floor(Date.parse(acceptedAt) / 1000) * 1000;
    expect((await count('prompt', 9, new Date(second - 1000))).reason).toBe('stale_count');
    expect((await count('prompt', 9, new Date(second))).result).toMatchObject({ available: 9 });
  });

  test('is safe when repeated or out of order', async () => {
    await t.api.run('/v1/items', { sku: 'twice', stock: 10, countedAt: minutesAgo(60) });
    const [older, newer] = [minutesAgo(9), minutesAgo(5)];
    await count('twice', 6, newer);
    await buy('twice');
    expect((await count('twice', 6, newer)).result).toMatchObject({ changed: false, available: 5 });
    for (const at of [older, newer]) {
      expect(await count('twice', 50, at)).toMatchObject({
        reason: 'stale_count',
        mustBeAfter: newer,
      });
    }
    expect((await count('twice', 4, minutesAgo(1))).result).toMatchObject({ available: 3 });
  });

  test('below what is held is recorded, and holds that end make up the shortfall first', async () => {
    await item('short', 3);
    const hold = () => buy('short', { holdSeconds: 600 });
    const holds = [await hold(), await hold(), await hold()];
    await count('short', 1, new Date().toISOString());
    expect(await stockOf('short')).toMatchObject({ available: 0, held: 3, shortfall: 2 });
    await runOutHold(t.stack, holds[0].result.orderId);
    await until(async () => (await stockOf('short')).held === 2);
    await act(holds[1], 'cancel');
    expect((await buy('short')).reason).toBe('sold_out');
    await act(holds[2], 'cancel');
    const stock = await stockOf('short');
    expect(stock).toMatchObject({ total: 1, available: 1, held: 0 });
    expect(stock).not.toHaveProperty('shortfall');
  });

  test('is refused from the future, and from before the moves that are kept', async () => {
    await t.api.run('/v1/items', { sku: 'dated', stock: 5, countedAt: minutesAgo(9 * 24 * 60) });
    const body = { unsold: 1, countedAt: minutesAgo(-60) };
    expect((await t.api.send('PUT', '/v1/items/dated/stock', body)).body.field).toBe('countedAt');
    expect((await count('dated', 1, minutesAgo(8 * 24 * 60))).reason).toBe('stale_count');

    await t.stack.sql(`insert into keylane.stock_moves (sku, variant, moved_at, units)
      values ('dated', '', now() - interval '9 days', -2), ('dated', '', now() - interval '6 days', -1)`);
    const kept = () => t.stack.sql(`select units from keylane.stock_moves where sku = 'dated'`);
    await until(
      async () => (await pruneMoves.step(t.worker.deployment), (await kept()).length < 2),
    );
    expect(await kept()).toEqual([{ units: -1 }]);
  });
});
