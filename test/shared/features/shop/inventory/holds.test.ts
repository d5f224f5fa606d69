import { sharedStack } from '../../../../support/stack';
import { until } from '../../../../support/until';
import { untilDue } from '../../../../support/waiting';

const t = sharedStack();
let made = 0;

/** A hold of the only unit of one or two new items. */
async function hold(lineCount, holdSeconds) {
  const skus = ['a', 'b'].slice(0, lineCount).map((letter) => `${letter}-${(made += 1)}`);
  for (const sku of skus) await t.api.run('/v1/items', { sku, stock: 1, perUserLimit: 1 });
  const body = { userId: 'ada', lines: skus.map((sku) => ({ sku })), holdSeconds };
  const { result } = await t.api.run('/v1/checkouts', body);
  const path = `/v1/orders/${result.orderId}`;
  return {
    ...result,
    skus,
    path,
    act: (verb, input?) => t.api.run(`${path}/${verb}`, input),
    buyAgain: () => t.api.run('/v1/checkouts', { ...body, holdSeconds: undefined }),
    counts: async () =>
      (await Promise.all(skus.map((sku) => t.api.get(`/v1/items/${sku}`))))
        .map(({ available, held, sold }) => `${available}/${held}/${sold}`)
        .filter((text, index, all) => all.indexOf(text) === index)
        .join(),
  };
}

/** Moves a stored deadline to just after the job was accepted, and waits until that has passed. */
async function endJustAfter({ acceptedAt }, update, id) {
  const deadline = new Date(Date.parse(acceptedAt) + 1);
  await t.stack.sql(update, [deadline, id]);
  await until(() => Date.now() > deadline.getTime());
}

async function timersOf(orderId) {
  const sql = `select id, run_at, request->'input'->'orderIds' as "orderIds" from keylane.timers`;
  return (await t.stack.sql(sql)).filter(({ orderIds }) => orderIds?.includes(orderId));
}

/** Waits until a hold's timer is due, with the grace over. The lanes must be paused. */
async function queueExpiryOf(orderId) {
  const [{ id }] = await timersOf(orderId);
  await t.stack.sql(`update keylane.timers set run_at = now() + interval '1 second' where id = ?`, [
    id,
  ]);
  await untilDue(t.stack);
  return id;
}

describe.each([1, 2])('an order of %i line(s)', (lineCount) => {
  test('is held, then confirmed, then cancelled, and repeats change nothing', async () => {
    const order = await hold(lineCount, 600);
    expect(await order.counts()).toBe('0/1/0');
    const loser = await t.api.run('/v1/purchases', { sku: order.skus[0], userId: 'bob' });
    expect(loser).toMatchObject({ reason: 'sold_out', held: 1 });

    const confirm = await order.act('confirm', { metadata: { payment: 'p1' } });
    expect(confirm).toMatchObject({
      key: `item:${order.skus[0]}`,
      result: { status: 'confirmed' },
    });
    expect((await order.act('confirm', { metadata: { payment: 'p2' } })).status).toBe('succeeded');
    expect(await order.counts()).toBe('0/0/1');
    expect((await t.api.get(order.path)).metadata).toEqual({ payment: 'p1' });

    expect((await order.act('cancel')).result.status).toBe('cancelled');
    expect((await order.act('cancel')).status).toBe('succeeded');
    expect((await order.act('confirm')).reason).toBe('cancelled');
    expect(await order.counts()).toBe('1/0/0');
    expect((await order.buyAgain()).status).toBe('succeeded');
  });

  test('expires by itself and gives back stock and allowance, once', async () => {
    const order = await hold(lineCount, 1);
    await until(async () => (await t.api.get(order.path)).status === 'expired');
    expect((await order.act('confirm')).reason).toBe('expired');
    expect((await order.act('cancel')).reason).toBe('expired');
    expect(await order.counts()).toBe('1/0/0');
    expect((await order.buyAgain()).status).toBe('succeeded');
  });

  test('is won by a confirm accepted in time and lost by a later one, whatever the backlog', async () => {
    const [early, late] = [await hold(lineCount, 600), await hold(lineCount, 600)];
    await t.api.accept('/v1/lanes/pause');
    const inTime = await t.api.accept(`${early.path}/confirm`);
    for (const { orderId } of [early, late]) {
      await endJustAfter(inTime, 'update keylane.orders set expires_at = ? where id = ?', orderId);
    }
    const tooLate = await t.api.accept(`${late.path}/confirm`);
    await queueExpiryOf(early.orderId);
    await t.api.accept('/v1/lanes/resume');
    expect((await t.api.settled(inTime)).status).toBe('succeeded');
    expect((await t.api.settled(tooLate)).reason).toBe('expired');
    expect([await early.counts(), await late.counts()]).toEqual(['0/0/1', '1/0/0']);
  });
});

test('an extension lengthens a hold and never shortens it', async () => {
  const order = await hold(1, 100);
  const longer = (await order.act('extend', { holdSeconds: 900 })).result.expiresAt;
  expect(Date.parse(longer) - Date.parse(order.expiresAt)).toBeGreaterThanOrEqual(800_000);
  expect((await order.act('extend', { holdSeconds: 1 })).result.expiresAt).toBe(longer);
  expect((await t.api.get(order.path)).expiresAt).toBe(longer);
});

test('holds that are placed together share one expiry, which follows an extension', async () => {
  await t.api.run('/v1/items', { sku: 'shared', stock: 9 });
  await t.api.accept('/v1/lanes/pause');
  const jobs = [];
  for (const userId of ['paid', 'extended', 'left', 'left too'])
    jobs.push(await t.api.accept('/v1/purchases', { sku: 'shared', userId, holdSeconds: 2 }));
  await t.api.accept('/v1/lanes/resume');
  const ids = [];
  for (const job of jobs) ids.push((await t.api.settled(job)).result.orderId);
  await t.api.run(`/v1/orders/${ids[0]}/confirm`);
  const extension = await t.api.run(`/v1/orders/${ids[1]}/extend`, { holdSeconds: 600 });
  const timers = await timersOf(ids[1]);
  expect(timers).toMatchObject([{ orderIds: ids }]);

  const expiry = await t.api.settled({ id: timers[0].id, status: 'queued' });
  expect(expiry.result.orderIds).toEqual(ids.slice(2));
  expect(await t.api.get('/v1/items/shared')).toMatchObject({ available: 7, held: 1, sold: 1 });
  const dueAt = new Date(Date.parse(extension.result.expiresAt) + 1000);
  expect(await timersOf(ids[1])).toMatchObject([{ orderIds: [ids[1]], run_at: dueAt }]);
});

test('an expiry that an admin fails is scheduled again', async () => {
  const { orderId } = await hold(1, 600);
  await t.api.accept('/v1/lanes/pause');
  const id = await queueExpiryOf(orderId);
  await t.api.accept(`/v1/jobs/${id}/fail`);
  await t.api.accept('/v1/lanes/resume');
  expect((await t.api.settled({ id, status: 'queued' })).status).toBe('failed');
  await until(async () => expect(await timersOf(orderId)).toHaveLength(1));
});

test.each([
  'nonsense',
  '00000000-0000-8100-8000-000000000000',
  '00000000-0000-8200-8000-000000000000',
])('the order %s is unknown', async (id) => {
  expect((await t.api.run(`/v1/orders/${id}/confirm`)).reason).toBe('unknown_order');
});

test('a window is judged by when the request was accepted', async () => {
  const closesAt = new Date(Date.now() + 600_000).toISOString();
  await t.api.run('/v1/items', { sku: 'closing', stock: 9, closesAt });
  await t.api.accept('/v1/lanes/pause');
  const inTime = await t.api.accept('/v1/purchases', { sku: 'closing', userId: 'ada' });
  await endJustAfter(inTime, 'update keylane.items set closes_at = ? where sku = ?', 'closing');
  const tooLate = await t.api.accept('/v1/purchases', { sku: 'closing', userId: 'bob' });
  await t.api.accept('/v1/lanes/resume');
  expect((await t.api.settled(inTime)).status).toBe('succeeded');
  expect((await t.api.settled(tooLate)).reason).toBe('closed');
});
