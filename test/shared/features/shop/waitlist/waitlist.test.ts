import { createHmac, hash } from 'node:crypto';
import { Connection } from '../../../../../shared/platform/postgres/connection';
import { API_KEY } from '../../../../support/caller';
import { createItem, expectAuditToFind, HOUR, inMs } from '../../../../support/items';
import { sharedStack } from '../../../../support/stack';
import { until } from '../../../../support/until';

const t = sharedStack();
const range = (length) => Array.from({ length }, (_, index) => `u${index}`);
const newItem = (fields?) => createItem(t.api, fields);
const namesOf = (entries) => entries.map(({ userId }) => userId);

function drawnOrder(seed, users) {
  const ticket = (userId) => createHmac('sha256', seed).update(userId).digest('hex');
  return users.toSorted((a, b) => (ticket(a) < ticket(b) ? -1 : 1));
}

describe('the job that frees a unit offers it to the head', () => {
  const onOrder = (verb, body?) => (_item, orderId) =>
    t.api.run(`/v1/orders/${orderId}/${verb}`, body);
  test.each([
    ['a cancel', onOrder('cancel')],
    [
      'a return',
      (item, id) =>
        t.api.run(`/v1/orders/${id}/returns`, { lines: [{ sku: item.sku, quantity: 1 }] }),
    ],
    ['a restock', (item) => item.restock(1)],
    [
      'a count',
      (item) => t.api.run(`${item.path}/stock`, { unsold: 1, countedAt: inMs(50) }, {}, 'PUT'),
    ],
    [
      'a confirm that came too late',
      async (item, id) => {
        await t.api.run(`/v1/orders/${id}/cancel`);
        await item.leave('ada');
        await item.leave('bob');
        const { orderId } = (await item.buy('eve', { holdSeconds: 600 })).result;
        for (const userId of ['ada', 'bob']) await item.join(userId);
        await t.stack.sql(`update keylane.orders set expires_at = '2000-01-01' where id = ?`, [
          orderId,
        ]);
        return t.api.run(`/v1/orders/${orderId}/confirm`);
      },
    ],
  ])('%s', async (_name, free) => {
    const item = await newItem({ stock: 1 });
    const { orderId } = (await item.buy('eve')).result;
    for (const userId of ['ada', 'bob']) await item.join(userId);
    expect(await item.entry('bob')).toMatchObject({ status: 'waiting', position: 2 });

    const job = await free(item, orderId);
    const offer = await item.entry('ada');
    expect(offer).toMatchObject({ status: 'offered', orderStatus: 'held', offeredQuantity: 1 });
    expect((await item.events('waitlist.offered')).at(-1)).toMatchObject({
      jobId: job.id,
      data: { sku: item.sku, userId: 'ada', orderId: offer.orderId, expiresAt: offer.expiresAt },
    });
    expect(await item.entry('bob')).toMatchObject({ position: 1 });
    expect(await item.buy('bot')).toMatchObject({ reason: 'sold_out', waiting: 1 });
    expect((await t.api.run(`/v1/orders/${offer.orderId}/confirm`)).status).toBe('succeeded');
    expect(await t.api.get(item.path)).toMatchObject({ available: 0, held: 0, waiting: 1 });
  });
});

test('a cancelled checkout serves the list of each of its items', async () => {
  const items = [await newItem({ stock: 1 }), await newItem({ stock: 1 })];
  const lines = items.map(({ sku }) => ({ sku }));
  const { result } = await t.api.run('/v1/checkouts', { userId: 'eve', lines });
  for (const item of items) await item.join('ada');
  await t.api.run(`/v1/orders/${result.orderId}/cancel`);
  for (const item of items) expect((await item.entry('ada')).status).toBe('offered');
});

test('an offer that is given up or lapses passes to the next', async () => {
  const item = await newItem({ stock: 1 });
  const { result } = await item.join('ada');
  expect(result).toMatchObject({ status: 'offered', offeredQuantity: 1 });
  expect(await item.join('ada')).toMatchObject({
    reason: 'already_waiting',
    orderId: result.orderId,
  });
  await item.join('bob', { holdSeconds: 1 });
  await item.join('eve');
  expect((await item.leave('ada')).result).toEqual({ orderId: result.orderId });
  expect((await t.api.send('GET', `${item.path}/waitlist/ada`)).status).toBe(404);
  await until(async () => (await item.entry('eve')).status === 'offered');
  expect(await item.entry('bob')).toMatchObject({ status: 'expired', orderStatus: 'expired' });
  expect((await item.join('bob')).result.status).toBe('waiting');
});

test('the limit of a group is applied again at the offer', async () => {
  const rules = { perUserLimit: 1, limitGroup: 'shoe' };
  const [red, blue] = [await newItem(rules), await newItem({ ...rules, stock: 1 })];
  for (const userId of ['ada', 'bob']) await red.join(userId);
  const { orderId } = (await blue.buy('ada')).result;
  expect(await blue.join('ada')).toMatchObject({ reason: 'limit_reached', orderIds: [orderId] });
  await red.restock(1);
  expect(
    (await red.events('waitlist.dropped,waitlist.offered')).map(({ data }) => data),
  ).toMatchObject([
    { userId: 'ada', reason: 'limit_reached' },
    { userId: 'bob', offeredQuantity: 1 },
  ]);
});

test('a long list is served and cleared in steps, and nobody buys past it meanwhile', async () => {
  const item = await newItem();
  const users = range(2300);
  const pause = () => t.api.accept('/v1/lanes/pause');
  await Promise.all(
    range(20).map(async (_, part) => {
      for (const userId of users.slice(part * 115, (part + 1) * 115))
        await t.api.accept(`${item.path}/waitlist`, { userId, holdSeconds: 600 });
    }),
  );
  await item.join('last');
  const order = namesOf(await item.list());
  for (const index of [0, 1023, 1024, 2300])
    expect((await item.entry(order[index])).position).toBe(index + 1);

  await t.api.accept('/v1/carts/bot/items', { sku: item.sku });
  await pause();
  await t.api.accept(`${item.path}/adjustments`, { delta: 1100 });
  const jumpers = [
    await t.api.accept('/v1/purchases', { sku: item.sku, userId: 'bot' }),
    await t.api.accept('/v1/checkouts', { userId: 'bot', lines: [{ sku: item.sku }] }),
    await t.api.accept('/v1/checkouts', { userId: 'bot' }),
  ];
  await t.api.accept('/v1/lanes/resume');
  for (const job of jumpers) expect((await t.api.settled(job)).reason).toBe('sold_out');
  await until(async () => (await t.api.get(item.path)).held === 1100);
  expect(namesOf(await item.list('status=offered&limit=1000'))).toEqual(order.slice(0, 1100));
  const steps =
    'select count(*)::integer from keylane.waitlist_entries where sku = ? and offered_at is not null group by offered_at order by offered_at';
  expect(await t.stack.sql(steps, [item.sku])).toEqual([{ count: 1000 }, { count: 100 }]);

  // The last is beyond the clear's first step, and joins again before the second.
  await pause();
  await t.api.accept(`${item.path}/waitlist/clear`);
  const again = await t.api.accept(`${item.path}/waitlist`, { userId: 'last', holdSeconds: 600 });
  await t.api.accept('/v1/lanes/resume');
  expect(await t.api.settled(again)).toMatchObject({ result: { status: 'waiting' } });
  await item.join('after');
  await until(async () => (await t.api.get(item.path)).waiting === 2);
  expect(await item.list()).toMatchObject([
    { userId: 'last', position: 1 },
    { userId: 'after', position: 2 },
  ]);
});

describe('the draw', () => {
  test('is made at the opening with no request, by a seed that nothing showed before', async () => {
    const item = await newItem({ stock: 3, opensAt: inMs(HOUR) });
    const [announced] = (await t.api.get(`${item.path}/draws`)).data;
    const users = range(12);
    const shown = [announced];
    for (const userId of users) shown.push(await item.join(userId));
    shown.push(await item.leave('u0'), await item.join('u0'), await item.entry('u0'));
    shown.push(await item.events(), await t.api.get('/v1/admin-changes'), t.stack.logs.slice());
    const page = await t.api.get(`${item.path}/waitlist?limit=5`);
    shown.push(page, Buffer.from(page.nextCursor, 'base64url').toString());
    const entrants = await item.list('limit=5');
    expect(namesOf(entrants)).toEqual(users.toSorted());
    expect(entrants.filter((each) => 'position' in each)).toEqual([]);

    shown.push(await item.change({ opensAt: inMs(500) }));
    await until(async () => (await t.api.get(item.path)).held === 3);
    const [draw] = (await t.api.get(`${item.path}/draws`)).data;
    expect(hash('sha256', draw.seed)).toBe(announced.seedHash);
    expect((await item.events('waitlist.drawn')).map(({ data }) => data)).toEqual([
      { sku: item.sku, ...draw },
    ]);
    await item.join('late');
    const entries = [...(await item.list('status=offered')), ...(await item.list('limit=4'))];
    expect(namesOf(entries)).toEqual([...drawnOrder(draw.seed, users), 'late']);
    expect(entries.slice(3).map(({ position }) => position)).toEqual(
      range(10).map((_, i) => i + 1),
    );
    for (const secret of [draw.seed, ...entries.slice(0, 12).map(({ ticket }) => ticket)])
      expect(JSON.stringify(shown)).not.toContain(secret);
  });

  test('stands when the opening is moved; a later one has its own, behind it', async () => {
    const item = await newItem({ opensAt: inMs(HOUR) });
    const [first, second] = [range(8), range(8).map((name) => `${name}b`)];
    for (const userId of first) await item.join(userId);
    await item.change({ opensAt: null });
    await item.change({ opensAt: inMs(HOUR) });
    for (const userId of second) await item.join(userId);
    await item.change({ opensAt: inMs(-1) });
    const [later, earlier] = (await t.api.get(`${item.path}/draws`)).data;
    expect(namesOf(await item.list())).toEqual([
      ...drawnOrder(earlier.seed, first),
      ...drawnOrder(later.seed, second),
    ]);
  });
});

test('the listing is for admins, and counts each variant', async () => {
  const item = await newItem({ variants: ['M', 'L'].map((name) => ({ name, stock: 0 })) });
  expect((await item.join('ada')).reason).toBe('unknown_variant');
  await item.join(' ada ', { variant: 'M', quantity: 3 });
  await item.join(7, { variant: 'L' });
  await item.join('eve', { variant: 'M' });
  expect(await t.api.get(`${item.path}/waitlist`)).toMatchObject({
    data: [
      ['7', 1],
      ['ada', 1],
      ['eve', 2],
    ].map(([userId, position]) => ({ userId, position })),
    ...{ waiting: 3, wanted: 5 },
    variants: [
      { name: 'M', waiting: 2, wanted: 4 },
      { name: 'L', waiting: 1, wanted: 1 },
    ],
  });
  expect(namesOf(await item.list('variant=L'))).toEqual(['7']);
  const asCaller = (method, path) =>
    t.api.send(method, item.path + path, undefined, { authorization: `Bearer ${API_KEY}` });
  expect((await asCaller('GET', '/waitlist')).status).toBe(403);
  expect((await asCaller('POST', '/waitlist/clear')).status).toBe(403);
  expect((await asCaller('GET', '/waitlist/ada')).status).toBe(200);
  expect((await t.api.send('GET', '/v1/items/nothing/waitlist')).status).toBe(404);
});

test('a sale of an item for which nobody waits reads and writes no list, and no seats', async () => {
  const item = await newItem({ stock: 1, perUserLimit: 1, opensAt: inMs(HOUR) });
  await item.change({ opensAt: null });
  const spies = ['read', 'sendAll'].map((method) => jest.spyOn(Connection.prototype, method));
  await item.buy('ada', { holdSeconds: 600 });
  const sent = spies
    .flatMap(({ mock }) => mock.calls.flat(2))
    .map(({ sql }) => sql)
    .join();
  for (const spy of spies) spy.mockRestore();
  expect(sent).toContain('keylane.sell');
  expect(sent).not.toMatch(/waitlist|taken_seats|draw_entries/);
});

test.each([
  ['waiting lists match their counts', 'update keylane.stock set wanted = wanted + 1'],
  ['waiting lists match their counts', 'update keylane.waitlist_buckets set waiting = waiting + 1'],
  [
    'no unit lies free while someone waits for it',
    'update keylane.stock set available = available + 1, total = total + 1',
  ],
  [
    'offers went to the head of each list',
    'update keylane.waitlist_entries set bucket = 9999 where order_id is not null',
  ],
  ['offers went to the head of each list', 'update keylane.order_lines set quantity = 9'],
  [
    'each ticket follows from the seed of its draw',
    `update keylane.waitlist_draws set seed = repeat('0', 64)`,
  ],
  ['each ticket follows', `update keylane.draw_entries set user_id = 'mallory'`],
  ["each draw's record has its entrants", `delete from keylane.draw_entries where user_id = 'bob'`],
  ['waiting lists match their counts', `update keylane.waitlist_entries set variants = '{a,b}'`],
])('the audit finds that not "%s" after: %s', async (name, damage) => {
  const item = await newItem({ stock: 1, opensAt: inMs(HOUR) });
  for (const userId of ['ädä', 'bob']) await item.join(userId);
  await item.change({ opensAt: null });
  await t.stack.sql(`delete from keylane.timers where request->'input'->>'sku' = ?`, [item.sku]);
  const ofItem = `${damage} ${damage.includes('where') ? 'and' : 'where'} sku = ?`;
  await expectAuditToFind(t.stack, name, ofItem, [item.sku]);
});
