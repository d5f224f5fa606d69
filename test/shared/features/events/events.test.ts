import { z } from 'zod';
import { defineOperation } from '../../../../shared/engine/operations/operation';
import { succeed } from '../../../../shared/engine/operations/outcome';
import { checks } from '../../../../shared/features';
import { recordEvents } from '../../../../shared/features/events/record';
import { pruneEvents } from '../../../../shared/features/events/upkeep';
import { API_KEY } from '../../../support/caller';
import { expectCleanAudit } from '../../../support/promises';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';

const emit = defineOperation({
  name: 'emit',
  schema: z.object({ count: z.int(), chars: z.int().default(0) }),
  keys: () => 'emit',
  handle: async (_trx, { input }) =>
    succeed(
      {},
      range(input.count).map((n) => ({
        type: `own.${n}`,
        data: { n, text: '\0\n\ud800?'.padEnd(input.chars) },
      })),
    ),
});

const t = sharedStack({ operations: [emit] });
const read = (query) => t.api.get(`/v1/events?${new URLSearchParams(query)}`);
const now = async () => (await read({ after: 'now' })).nextCursor;

async function readAll(query) {
  const events = [];
  for (
    let page = { hasMore: true, nextCursor: query.after };
    page.hasMore;
    events.push(...page.data)
  ) {
    page = await read({ ...query, after: page.nextCursor });
  }
  return events;
}

test('catalogue, stock, coupon and order changes are logged in order', async () => {
  const { api } = t;
  expect(await read({})).toEqual({ data: [], nextCursor: '0', hasMore: false });
  const line = { sku: 'tee', variant: 'M' };
  await api.run('/v1/items', { sku: 'tee', variants: [{ name: 'M', stock: 2 }] });
  await api.run('/v1/items/tee/variants', { name: 'L', stock: 1 });
  await api.run('/v1/items/tee/adjustments', { variant: 'M', delta: 3 });
  await api.run(
    '/v1/items/tee/stock',
    { variant: 'M', unsold: 4, countedAt: new Date() },
    {},
    'PUT',
  );
  await api.run('/v1/coupons', { code: 'HI', quantity: 1 });
  await api.run('/v1/coupons/HI/claims', { userId: 'ada' });
  const bought = await api.run('/v1/purchases', {
    ...line,
    quantity: 2,
    userId: 'ada',
    coupon: 'HI',
  });
  const order = `/v1/orders/${bought.result.orderId}`;
  await api.run(`${order}/returns`, { lines: [{ ...line, quantity: 1 }] });
  await api.run(`${order}/cancel`);
  await api.run(`${order}/cancel`);

  const events = await readAll({ after: '', limit: 3 });
  expect(events).toMatchObject([
    { id: '1', type: 'item.created', data: { sku: 'tee', total: 2 } },
    { type: 'item.changed', data: { total: 3 } },
    { type: 'stock.adjusted', data: { ...line, delta: 3, available: 5 } },
    { type: 'stock.counted', data: { ...line, delta: -1, available: 4 } },
    { type: 'coupon.created' },
    { type: 'coupon.claimed' },
    { type: 'order.confirmed', jobId: bought.id, timestamp: bought.finishedAt, key: 'item:tee' },
    { type: 'coupon.redeemed', data: { orderId: bought.result.orderId } },
    { type: 'order.returned', data: { returnedLines: [{ ...line, quantity: 1 }] } },
    { type: 'order.cancelled', data: await api.get(order) },
    { id: '11', type: 'coupon.restored' },
  ]);
  const chosen = await readAll({ after: '3', types: 'Stock.*, order.cancelled', limit: 1 });
  expect(chosen).toEqual([events[3], events[9]]);
});

test('an event that commits late is not skipped, and delays no other', async () => {
  const after = await now();
  const slow = await t.stack.stores.db.transaction();
  const job = { id: 'slow', keys: ['slow'], sequence: 1, decidedAt: new Date() };
  const [{ sql, values }] = recordEvents([
    { job, finishedAt: new Date(), ending: succeed({}, [{ type: 'slow', data: {} }]) },
  ]);
  await slow.raw(sql, values);
  await t.api.run('/v1/operations/emit', { count: 1 });
  const first = await read({ after }).finally(() => slow.commit());
  expect(first.data).toMatchObject([{ type: 'own.0' }]);
  expect((await read({ after: first.nextCursor })).data).toMatchObject([{ type: 'slow' }]);
});

test('readers that follow a sale each get every event once, in the same order', async () => {
  await Promise.all(range(8).map((sku) => t.api.run('/v1/items', { sku, stock: 99 })));
  const start = await now();
  const follow = async () => {
    const seen = [];
    await until(
      async () =>
        seen.push(...(await readAll({ after: seen.at(-1)?.id ?? start, limit: 50 }))) >= 400,
    );
    return seen.map(({ jobId }) => jobId);
  };
  const sale = Promise.all(
    range(400).map((userId) => t.api.run('/v1/purchases', { sku: userId % 8, userId })),
  );
  const [jobs, one, other] = await Promise.all([sale, follow(), follow()]);
  expect(one).toEqual(other);
  expect(one.sort()).toEqual(jobs.map(({ id }) => id).sort());
});

test('large events with any text come whole, a bounded page at a time', async () => {
  const after = await now();
  await t.api.run('/v1/operations/emit', { count: 12, chars: 600_000 });
  expect((await read({ after })).data.length).toBeLessThan(12);
  const events = await readAll({ after });
  expect(events.map(({ data }) => data.n)).toEqual(range(12));
  expect(events[0].data.text.trimEnd()).toBe('\0\n\ud800?');
  await expectCleanAudit(t.stack);
});

test.each(['after=abc', 'after=999999', 'types=order.*.x*y', 'cursor=1'])(
  '%s is a 400',
  async (query) => {
    const { body } = await t.api.send('GET', `/v1/events?${query}`);
    expect(body).toMatchObject({ status: 400, field: query.split('=')[0] });
  },
);

test.each([
  ['log has no gaps', 'delete from keylane.event_batches where position = 3'],
  ['log has no gaps', 'delete from keylane.event_batches where position = 1'],
  ['log has no gaps', 'update keylane.event_log set head = head + 1'],
  [
    'each item and order change',
    `update keylane.event_batches set events = '{}' where position = 9`,
  ],
  ['each coupon change', `update keylane.event_batches set events = '{}' where position = 6`],
  ['spent one claim', `update keylane.orders set status = 'confirmed' where coupon = 'HI'`],
])('the audit\'s "%s" is found broken after: %s', async (name, corruption) => {
  const { sql } = checks.find((check) => check.name.includes(name));
  const trx = await t.stack.stores.db.transaction();
  const findings = async () => (await trx.raw(sql)).rows.length;
  try {
    expect(await findings()).toBe(0);
    await trx.raw(corruption);
    expect(await findings()).toBe(1);
  } finally {
    await trx.rollback();
  }
});

test('a cursor that is older than the retention is told so', async () => {
  // The old batch behind a young one stays, or the log would have a gap.
  await t.stack
    .sql(`update keylane.event_batches set decided_at = decided_at - interval '8 days' where position in (1, 2, 4);
    update keylane.jobs set finished_at = finished_at - interval '8 days' where type in ('item.create', 'item.add-variant')`);
  const answer = async (after) => (await t.api.send('GET', `/v1/events?after=${after}`)).body;
  await until(
    async () => (await pruneEvents.step(t.worker.deployment), (await answer(1)).status === 410),
  );
  expect((await answer(0)).code).toBe('cursor_expired');
  expect((await answer(2)).data.slice(0, 2)).toMatchObject([{ id: '3' }, { id: '4' }]);
  expect((await read({ limit: 1 })).data).toMatchObject([{ id: '3' }]);
  await expectCleanAudit(t.stack);
});

test('only an admin sees the events of coupons', async () => {
  const { nextCursor } = await t.api.get('/v1/events?after=now');
  await t.api.run('/v1/coupons', { code: 'UNTOLD', quantity: 1 });
  await t.api.run('/v1/items', { sku: 'told', stock: 1 });
  const path = `/v1/events?after=${nextCursor}`;
  const read = (types) =>
    t.api.send('GET', `${path}&types=${types}`, undefined, { authorization: `Bearer ${API_KEY}` });
  expect((await t.api.get(path)).data).toMatchObject([
    { type: 'coupon.created' },
    { type: 'item.created' },
  ]);
  for (const types of ['', '*', 'c*,item.*'])
    expect((await read(types)).body.data).toMatchObject([{ type: 'item.created' }]);
  for (const types of ['Coupon.created', 'coupon*', 'item.*,verification.*'])
    expect((await read(types)).status).toBe(403);
});
