import { runOutHold } from '../../../../support/holds';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, tally, until } from '../../../../support/until';

const t = sharedStack();
const item = (sku, stock, rules = {}) => t.api.run('/v1/items', { sku, stock, ...rules });
const buy = (sku, userId, terms = {}) => t.api.run('/v1/purchases', { sku, userId, ...terms });
const hold = (sku, userId, terms = {}) => buy(sku, userId, { holdSeconds: 600, ...terms });
const pathOf = (job) => `/v1/orders/${job.result.orderId}`;
const act = (job, verb, body = {}) => t.api.run(`${pathOf(job)}/${verb}`, body);
const patch = (path, body) => t.api.run(path, body, {}, 'PATCH');
const stockOf = (sku) => t.api.get(`/v1/items/${sku}`);
const idsOf = async (query) => (await t.api.get(`/v1/orders?${query}`)).data.map(({ id }) => id);

async function claimed(code, userId) {
  await t.api.run('/v1/coupons', { code, quantity: 5 });
  await t.api.run(`/v1/coupons/${code}/claims`, { userId });
}

async function runOut(job) {
  await runOutHold(t.stack, job.result.orderId);
  await until(async () => (await t.api.get(pathOf(job))).status === 'expired');
}

afterEach(() => expectCleanAudit(t.stack));

test('results say whether they changed the order, and the order says when', async () => {
  await item('timed', 3);
  const held = await hold('timed', 'ada');
  const changes = async (...steps) => {
    const jobs = [];
    for (const [verb, body] of steps) jobs.push(await act(held, verb, body));
    return jobs;
  };
  const jobs = await changes(
    ...[
      ['extend', { holdSeconds: 5 }],
      ['extend', { holdSeconds: 900 }],
    ],
    ...[['confirm'], ['confirm'], ['cancel'], ['cancel']],
  );
  expect(jobs.map(({ result }) => result.changed)).toEqual([false, true, true, false, true, false]);
  const order = await t.api.get(pathOf(held));
  expect(order).toMatchObject({ confirmedAt: jobs[2].finishedAt, cancelledAt: jobs[4].finishedAt });
  expect(order).not.toHaveProperty('expiredAt');

  const bought = await buy('timed', 'ada');
  expect((await t.api.get(pathOf(bought))).confirmedAt).toBe(bought.finishedAt);
  const lapsed = await hold('timed', 'ada');
  await runOut(lapsed);
  expect(Object.keys(await t.api.get(pathOf(lapsed)))).toEqual([
    'id',
    'userId',
    'lines',
    'status',
    'createdAt',
    'expiresAt',
    'expiredAt',
  ]);
});

test('a cancel with ifStatus leaves an order that has moved on', async () => {
  await item('paid', 2);
  const [paid, unpaid] = [await buy('paid', 'ada'), await hold('paid', 'bo')];
  expect(await act(paid, 'cancel', { ifStatus: 'held' })).toMatchObject({
    reason: 'status_differs',
    orderStatus: 'confirmed',
  });
  expect((await act(unpaid, 'cancel', { ifStatus: 'held' })).result.status).toBe('cancelled');
  expect(await stockOf('paid')).toMatchObject({ sold: 1, available: 1 });
});

test('of 3 units, 2 are returned once; a cancel gives back only the third', async () => {
  await item('mug', 5, { perUserLimit: 3 });
  const order = await buy('mug', 'ada', { quantity: 3 });
  const lines = [{ sku: 'mug', quantity: 2 }];
  expect((await act(order, 'returns', { lines })).result).toMatchObject({ changed: true });
  expect(await act(order, 'returns', { lines })).toMatchObject({
    reason: 'too_many_returned',
    sku: 'mug',
    returnable: 1,
  });
  expect(await stockOf('mug')).toMatchObject({ total: 5, available: 4, sold: 1 });
  expect((await t.api.get(pathOf(order))).lines).toEqual([
    { sku: 'mug', quantity: 3, returned: 2 },
  ]);
  expect((await buy('mug', 'ada', { quantity: 2 })).status).toBe('succeeded');
  await act(order, 'cancel');
  expect(await stockOf('mug')).toMatchObject({ total: 5, available: 3, sold: 2 });
  expect(await act(order, 'returns', { lines })).toMatchObject({ reason: 'not_confirmed' });
});

test('a return takes every line or none, and can write the units off', async () => {
  await Promise.all([item('cup', 2), item('plate', 2)]);
  const lines = [
    { sku: 'cup', quantity: 1 },
    { sku: 'plate', quantity: 1 },
  ];
  const order = await t.api.run('/v1/checkouts', { userId: 'ada', lines });
  const stranger = await act(order, 'returns', { lines: [lines[0], { sku: 'mug', quantity: 1 }] });
  expect(stranger).toMatchObject({ reason: 'too_many_returned', sku: 'mug', returnable: 0 });
  await act(order, 'returns', { lines: [lines[1]], restock: false });
  expect(await stockOf('cup')).toMatchObject({ total: 2, available: 1, sold: 1 });
  expect(await stockOf('plate')).toMatchObject({ total: 1, available: 1, sold: 0 });
});

describe('a coupon on an order', () => {
  test.each([
    ['cancelled', (order) => act(order, 'cancel')],
    ['expired', runOut],
  ])('can be used again once the hold is %s', async (sku, end) => {
    const coupon = sku.toUpperCase();
    await Promise.all([item(sku, 5), claimed(coupon, 'ada')]);
    const order = await hold(sku, 'ada', { coupon: ` ${sku} ` });
    expect(await t.api.get(pathOf(order))).toMatchObject({ coupon });
    const { data } = await t.api.get(`/v1/coupons/${coupon}/claims?userId=ada`);
    expect(data).toMatchObject([{ orderId: order.result.orderId }]);
    expect(await buy(sku, 'ada', { coupon })).toMatchObject({ reason: 'already_redeemed', coupon });
    await end(order);
    expect((await buy(sku, 'ada', { coupon })).status).toBe('succeeded');
    await act(order, 'cancel');
    expect(await t.api.get(`/v1/coupons/${coupon}`)).toMatchObject({ redeemed: 1 });
  });

  test('is taken with the goods, or neither is', async () => {
    await Promise.all([item('none', 0), item('some', 9), claimed('BOTH', 'ada')]);
    const lines = [{ sku: 'some' }, { sku: 'none' }];
    const jobs = [
      await t.api.run('/v1/checkouts', { userId: 'ada', lines, coupon: 'BOTH' }),
      await buy('some', 'bo', { coupon: 'BOTH' }),
      await buy('some', 'ada', { coupon: 'NOSUCH' }),
    ];
    expect(jobs.map(({ reason }) => reason)).toEqual(['sold_out', 'not_claimed', 'unknown_coupon']);
    expect(await stockOf('some')).toMatchObject({ sold: 0 });
    expect(await t.api.get('/v1/coupons/BOTH')).toMatchObject({ redeemed: 0 });
  });

  test('is spent once when purchases and redemptions race', async () => {
    await Promise.all([...range(5).map((n) => item(`race-${n}`, 9)), claimed('RACE', 'ada')]);
    const jobs = await Promise.all(
      range(5).flatMap((n) => [
        buy(`race-${n}`, 'ada', { coupon: 'RACE' }),
        t.api.run('/v1/coupons/RACE/redemptions', { userId: 'ada' }),
      ]),
    );
    expect(tally(jobs)).toEqual({ succeeded: 1, already_redeemed: 9 });
  });

  test('can be changed and switched off', async () => {
    await Promise.all([item('off', 9), claimed('OFF', 'ada')]);
    const claim = (userId) => t.api.run('/v1/coupons/OFF/claims', { userId });
    await patch('/v1/coupons/off', { perUserLimit: 2, quantity: 3 });
    await Promise.all([claim('ada'), claim('bo')]);
    expect(await patch('/v1/coupons/OFF', { quantity: 2 })).toMatchObject({
      reason: 'below_claimed',
      claimed: 3,
    });
    expect((await t.api.get('/v1/coupons/OFF/claims?userId=ada')).data).toHaveLength(2);
    await patch('/v1/coupons/OFF', { disabled: true, perUserLimit: 1 });
    expect(tally([await claim('cy'), await buy('off', 'ada', { coupon: 'OFF' })])).toEqual({
      coupon_disabled: 2,
    });
    await patch('/v1/coupons/OFF', { disabled: false });
    expect((await buy('off', 'ada', { coupon: 'OFF' })).status).toBe('succeeded');
  });
});

describe('a limit group', () => {
  const rules = (limitGroup) => ({ perUserLimit: 1, limitGroup });

  test('counts earlier orders, the lines of one checkout, and items that join later', async () => {
    await Promise.all([
      item('red', 9),
      item('blue', 9, rules('shoe')),
      item('tan', 9, rules('shoe')),
    ]);
    const red = await buy('red', 'ada');
    await patch('/v1/items/red', { limitGroup: 'shoe' });
    expect(await buy('blue', 'ada')).toMatchObject({
      reason: 'limit_reached',
      orderIds: [red.result.orderId],
    });
    const lines = [{ sku: 'blue' }, { sku: 'tan' }];
    expect(await t.api.run('/v1/checkouts', { userId: 'bo', lines })).toMatchObject({
      reason: 'limit_reached',
      sku: 'tan',
    });
    await act(red, 'cancel');
    expect((await buy('blue', 'ada')).status).toBe('succeeded');
  });

  test("waits for another worker's sale to the same buyer, and for no other buyer's", async () => {
    await Promise.all([item('left', 9, rules('pair')), item('right', 9, rules('pair'))]);
    // A batch on `left` that has sold to ada and not yet committed.
    const rival = await t.stack.stores.db.transaction();
    const id = '00000000-0000-8000-8000-000000000000';
    try {
      const order = { id, job_id: id, created_at: new Date(), user_id: 'ada', status: 'confirmed' };
      const line = {
        order_id: id,
        position: 0,
        quantity: 1,
        sku: 'left',
        variant: '',
        holder: 'ada',
      };
      await rival.raw(`select from keylane.read_holdings('{ada}', '{left}', '{}', '{}', 1)`);
      await rival.raw(`select keylane.sell('[]', '[]', ?, ?)`, [
        JSON.stringify([order]),
        JSON.stringify([line]),
      ]);
      expect((await buy('right', 'bo')).status).toBe('succeeded');
      const queued = await t.api.accept('/v1/purchases', { sku: 'right', userId: 'ada' });
      const waiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'
        union all select from keylane.jobs where id = ?`;
      await until(async () => (await t.stack.sql(waiting, [queued.id])).length > 0);
      await rival.commit();
      expect(await t.api.settled(queued)).toMatchObject({
        reason: 'limit_reached',
        orderIds: [id],
      });
    } finally {
      await rival.rollback();
      await t.stack.sql(
        `update keylane.orders set status = 'cancelled' where id = '${id}';
         delete from keylane.orders where id = '${id}'; delete from keylane.order_lines where order_id = '${id}'`,
      );
    }
  });
});

test("refusals say when a sale opens, and name the buyer's own hold", async () => {
  const opensAt = '2999-01-01T00:00:00.000Z';
  await Promise.all([item('soon', 1, { opensAt }), item('last', 3)]);
  await t.api.run('/v1/coupons', { code: 'SOON', quantity: 1, opensAt });
  expect(await buy('soon', 'ada')).toMatchObject({ reason: 'not_open', opensAt });
  expect(await t.api.run('/v1/coupons/SOON/claims', { userId: 1 })).toMatchObject({ opensAt });

  await buy('last', 'ada');
  const orderIds = [(await hold('last', 'ada')).result.orderId];
  expect(await hold('last', 'ada', { quantity: 2 })).toMatchObject({ available: 1, orderIds });
  await buy('last', 'bo');
  expect(await hold('last', 'ada')).toMatchObject({ reason: 'sold_out', held: 1, orderIds });
  expect(await hold('last', 'bo')).not.toHaveProperty('orderIds');
});

describe('the list of orders', () => {
  test('is narrowed by status and date', async () => {
    await item('listed', 9);
    const jobs = [await buy('listed', 'li'), await hold('listed', 'li'), await buy('listed', 'li')];
    await act(jobs[2], 'cancel');
    const ids = jobs.map(({ result }) => result.orderId);
    expect(await idsOf('sku=listed&status=held')).toEqual([ids[1]]);
    expect(await idsOf('sku=listed&userId=li&status=cancelled')).toEqual([ids[2]]);
    expect(await idsOf(`createdFrom=${jobs[1].finishedAt}`)).toEqual(ids.slice(1));
    expect(await idsOf(`userId=li&createdBefore=${jobs[1].finishedAt}`)).toEqual([ids[0]]);
  });

  test.each([
    ['late-a', 'sku=late-a'],
    ['late-b', 'userId=late-b'],
  ])('gives an order that commits behind the cursor, once (%s)', async (name, filter) => {
    await item(name, 9);
    const early = (await buy(name, name)).result.orderId;
    const late = `${early.slice(0, 14)}8000-8000-000000000000`;
    const slow = await t.stack.stores.db.transaction();
    try {
      await slow('keylane.orders').insert({
        id: late,
        job_id: late,
        created_at: new Date(),
        user_id: name,
        status: 'cancelled',
      });
      await slow('keylane.order_lines').insert({
        order_id: late,
        position: 0,
        quantity: 1,
        sku: name,
        variant: '',
      });
      const others = [await buy(name, name), await buy(name, name)];
      let page = await t.api.get(`/v1/orders?${filter}&limit=1`);
      await slow.commit();
      others.push(await buy(name, name));
      const seen = [page.data[0].id];
      while (page.nextCursor) {
        page = await t.api.get(`/v1/orders?${filter}&limit=1&cursor=${page.nextCursor}`);
        seen.push(...page.data.map(({ id }) => id));
      }
      expect(seen.sort()).toEqual(
        [late, early, ...others.map(({ result }) => result.orderId)].sort(),
      );
    } finally {
      await slow.rollback();
      await t.stack.sql(
        `delete from keylane.orders where id = '${late}'; delete from keylane.order_lines where order_id = '${late}'`,
      );
    }
  });

  test('has orders that came from the dump of a busier server', async () => {
    await item('dumped', 1);
    const { orderId } = (await buy('dumped', 'ada')).result;
    await t.stack.sql(`update keylane.orders set created_in = '9000000000' where id = ?`, [
      orderId,
    ]);
    expect(await idsOf('sku=dumped')).toEqual([orderId]);
  });
});
