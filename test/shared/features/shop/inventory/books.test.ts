import { API_KEY } from '../../../../support/caller';
import { createItem, expectAuditToFind, HOUR, inMs } from '../../../../support/items';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, tally } from '../../../../support/until';

const t = sharedStack();
const LONG_AGO = '2024-05-01T09:00:00.000Z';
const newItem = (fields) => createItem(t.api, fields);
const orderOf = ({ result }) => t.api.get(`/v1/orders/${result.orderId}`);
const onOrder = ({ result }, verb, body?) =>
  t.api.run(`/v1/orders/${result.orderId}/${verb}`, body);

function importOrder(lines, more = {}) {
  const order = { userId: 'ada', lines, createdAt: LONG_AGO, reference: crypto.randomUUID() };
  return t.api.run('/v1/past-orders', { ...order, ...more });
}

describe('a past order', () => {
  test('leaves the shelf as it is, counts against the limit, and can be returned', async () => {
    const { sku, read, buy, events } = await newItem({ stock: 10, perUserLimit: 3 });
    const past = await importOrder([{ sku, quantity: 4 }], { reference: 'web-1' });
    expect(await read()).toMatchObject({ available: 10, sold: 4, total: 14 });
    const dates = { createdAt: LONG_AGO, confirmedAt: LONG_AGO, importedAt: past.finishedAt };
    expect(await orderOf(past)).toMatchObject({
      status: 'confirmed',
      reference: 'web-1',
      ...dates,
    });
    expect((await events('order.*')).map(({ type }) => type)).toEqual(['order.imported']);
    expect((await buy('ada')).reason).toBe('limit_reached');
    await onOrder(past, 'returns', { lines: [{ sku, quantity: 2 }] });
    expect((await buy('ada')).status).toBe('succeeded');
    expect(await read()).toMatchObject({ available: 11, sold: 3 });
  });

  test('does not move a count that was taken before it was brought in', async () => {
    const { sku, path } = await newItem({ stock: 10, countedAt: inMs(-2 * HOUR) });
    await importOrder([{ sku, quantity: 4 }]);
    const count = { unsold: 10, countedAt: inMs(-HOUR) };
    expect((await t.api.run(`${path}/stock`, count, {}, 'PUT')).result.available).toBe(10);
  });

  test('is brought in once for its reference, whatever its items', async () => {
    const items = [await newItem({ stock: 0 }), await newItem({ stock: 0 })];
    const jobs = await Promise.all(
      range(10).map((n) => importOrder([{ sku: items[n % 2].sku }], { reference: 'web-2' })),
    );
    expect(tally(jobs)).toEqual({ succeeded: 1, already_exists: 9 });
    expect(new Set(jobs.map((job) => job.orderId ?? job.result.orderId)).size).toBe(1);
  });

  test('is found by its date, and is not skipped by someone who is paging', async () => {
    const { sku, buy } = await newItem({ stock: 2 });
    for (const userId of range(2)) await buy(userId);
    const first = await t.api.get(`/v1/orders?sku=${sku}&limit=1`);
    const { orderId } = (await importOrder([{ sku }])).result;
    const rest = await t.api.get(`/v1/orders?sku=${sku}&cursor=${first.nextCursor}`);
    expect(rest.data).toMatchObject([{ userId: '1' }, { id: orderId }]);
    const in2024 = 'createdFrom=2024-01-01T00:00:00Z&createdBefore=2025-01-01T00:00:00Z';
    expect((await t.api.get(`/v1/orders?sku=${sku}&${in2024}`)).data).toMatchObject([
      { id: orderId },
    ]);
  });

  test('is refused for an unknown item, a time to come, and a key that is no admin', async () => {
    expect((await importOrder([{ sku: 'nothing' }])).reason).toBe('unknown_item');
    await expect(importOrder([{ sku: 'a' }], { createdAt: inMs(HOUR) })).rejects.toThrow(
      /400.*createdAt/,
    );
    const asCaller = { authorization: `Bearer ${API_KEY}` };
    expect((await t.api.send('POST', '/v1/past-orders', {}, asCaller)).status).toBe(403);
  });
});

describe('goods that come back', () => {
  test.each([undefined, 600])(
    'a cancel can leave them off sale (hold: %s)',
    async (holdSeconds) => {
      const item = await newItem({ stock: 2, perUserLimit: 2 });
      const bought = await item.buy('ada', { quantity: 2, holdSeconds });
      await item.join('bob');
      await onOrder(bought, 'cancel', { restock: false });
      expect((await onOrder(bought, 'cancel')).result.changed).toBe(false);
      expect(await item.read()).toMatchObject({ total: 0, available: 0, waiting: 1 });
      expect(await orderOf(bought)).toMatchObject({ status: 'cancelled', restock: false });
      expect((await item.buy('ada')).reason).toBe('sold_out');
    },
  );

  test('each return is a record, and restocks line by line', async () => {
    const [mug, vase] = [await newItem({ stock: 3 }), await newItem({ stock: 1 })];
    const lines = [{ sku: mug.sku, quantity: 3 }, { sku: vase.sku }];
    const bought = await t.api.run('/v1/checkouts', { userId: 'ada', lines });
    const [goodMug, brokenMug, brokenVase] = [
      { sku: mug.sku, quantity: 1, restock: true },
      { sku: mug.sku, quantity: 1, restock: false },
      { sku: vase.sku, quantity: 1, restock: false },
    ];
    const first = await onOrder(bought, 'returns', {
      lines: [{ sku: mug.sku, quantity: 1 }, brokenVase],
      reference: 'refund-1',
    });
    const tooMany = await onOrder(bought, 'returns', { lines: [goodMug, goodMug, brokenMug] });
    expect(tooMany).toMatchObject({ reason: 'too_many_returned', returnable: 2 });
    const second = await onOrder(bought, 'returns', {
      lines: [goodMug, { sku: mug.sku, quantity: 1 }],
      restock: false,
    });
    const recordOf = ({ result, finishedAt }) => ({ id: result.returnId, createdAt: finishedAt });
    expect((await orderOf(bought)).returns).toEqual([
      { ...recordOf(first), reference: 'refund-1', lines: [goodMug, brokenVase] },
      { ...recordOf(second), lines: [goodMug, brokenMug] },
    ]);
    expect([await mug.read(), await vase.read()]).toMatchObject([
      { available: 2, total: 2 },
      { available: 0, total: 0 },
    ]);
    const damage = 'update keylane.order_lines set returned = 0 where sku = ?';
    await expectAuditToFind(t.stack, 'each return is counted', damage, [vase.sku]);
  });

  test('a line of a return must say how many', async () => {
    const { body } = await t.api.send('POST', '/v1/orders/x/returns', { lines: [{ sku: 'a' }] });
    expect(body.detail).toBe('lines.0.quantity: is required');
  });
});

describe('the order changes', () => {
  async function visit(cursor = '', limit = 1000) {
    const orders = [];
    for (let hasMore = true; hasMore;) {
      const page = await t.api.get(`/v1/orders/changes?limit=${limit}&cursor=${cursor}`);
      orders.push(...page.data);
      ({ hasMore, nextCursor: cursor } = page);
    }
    return { orders, cursor };
  }

  test('give exactly what changed since the last visit, with no event kept', async () => {
    const item = await newItem({ stock: 30 });
    const bought = await Promise.all(range(25).map((n) => item.buy(n, { holdSeconds: 600 })));
    const first = await visit('', 7);
    const all = await t.api.get('/v1/orders?limit=1000');
    expect(new Map(first.orders.map((o) => [o.id, o]))).toEqual(
      new Map(all.data.map((o) => [o.id, o])),
    );
    expect(await visit(first.cursor)).toEqual({ orders: [], cursor: first.cursor });

    await onOrder(bought[3], 'confirm');
    await onOrder(bought[3], 'returns', { lines: [{ sku: item.sku, quantity: 1 }] });
    await onOrder(bought[1], 'cancel');
    await item.join('ada');
    await expectCleanAudit(t.stack);
    await t.stack.sql('delete from keylane.event_batches');
    expect((await visit(first.cursor)).orders).toMatchObject([
      { userId: '3', returns: [{ lines: [{ quantity: 1 }] }] },
      { userId: '1', status: 'cancelled' },
      { userId: 'ada', status: 'held' },
    ]);
  });

  test('give a change that commits after a later one has been read', async () => {
    const item = await newItem({ stock: 2 });
    const { orderId } = (await item.buy('slow')).result;
    const { cursor } = await visit();
    const slow = await t.stack.stores.db.transaction();
    await slow.raw(`update keylane.orders set metadata = '{"late":true}' where id = ?`, [orderId]);
    await item.buy('quick');
    const second = await visit(cursor);
    await slow.commit();
    expect(second.orders).toMatchObject([{ userId: 'quick' }]);
    expect((await visit(second.cursor)).orders).toMatchObject([{ metadata: { late: true } }]);
  });

  test('refuse a cursor that is not theirs, and are checked by the audit', async () => {
    const { body } = await t.api.send('GET', '/v1/orders/changes?cursor=17');
    expect(body).toMatchObject({ status: 400, field: 'cursor' });
    await expectAuditToFind(t.stack, 'each order is among', 'delete from keylane.order_changes');
  });
});
