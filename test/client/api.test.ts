import { createClient, isEvent, KeylaneError, StillQueuedError } from '../../client';
import { defineOperation, succeed, z } from '../../index';
import { FaultProxy } from '../../services/cli/local/proxy';
import { ADMIN_KEY, API_KEY } from '../support/caller';
import { MailServer, otherThan } from '../support/providers';
import { sharedStack } from '../support/stack';
import { range, tally, until } from '../support/until';

let broken = false;
const double = defineOperation({
  name: 'double',
  schema: z.strictObject({ n: z.int() }),
  keys: () => 'numbers',
  async handle(_trx, { input }) {
    if (broken) throw new Error('broken');
    return succeed({ n: input.n * 2 });
  },
});

const mail = new MailServer();
const env = {};
beforeAll(async () => void Object.assign(env, (await mail.start()).env));
const t = sharedStack({ env, operations: [double] });
afterAll(() => mail.stop());
let client;
beforeAll(() => void (client = createClient({ url: ` ${t.api.url}/ `, apiKey: `${ADMIN_KEY}\n` })));

async function collect(rows) {
  const all = [];
  for await (const row of rows) all.push(row);
  return all;
}

test('items, purchases and orders', async () => {
  const { items, orders, purchase } = client;
  const sku = '운동화 10/½?#%';
  await items.create({ sku, stock: 1, closesAt: new Date(Date.now() + 3_600_000) });
  await items.change({ sku, perUserLimit: 2, closesAt: null });
  expect((await items.adjust({ sku, delta: 1 })).result).toMatchObject({ available: 2 });
  const { orderId } = (await purchase({ sku, userId: 7, quantity: 2, holdSeconds: 60 })).result;
  expect(await purchase({ sku, userId: 8 })).toMatchObject({ reason: 'sold_out', held: 2 });
  expect((await orders.extend({ orderId, holdSeconds: 90 })).result.status).toBe('held');
  await orders.confirm({ orderId, metadata: { paid: true } });
  const order = await orders.get(orderId);
  expect(order).toMatchObject({ status: 'confirmed', metadata: { paid: true } });
  expect(
    await orders.list({ sku, status: undefined, createdFrom: new Date(order.createdAt) }),
  ).toEqual({
    data: [order],
    nextCursor: null,
  });
  await orders.cancel({ orderId });
  const item = await items.get(sku);
  expect(item).toMatchObject({ sku, available: 2, perUserLimit: 2, closesAt: null });
  expect((await items.list()).data).toContainEqual(item);
});

test.each([undefined, null])(
  "a list whose userId is %s throws, and gives nobody's",
  async (userId) => {
    const fault = { name: 'KeylaneError', code: 'invalid', field: 'userId' };
    await expect(client.orders.list({ userId })).rejects.toMatchObject(fault);
    await expect(collect(client.orders.list.all({ userId }))).rejects.toMatchObject(fault);
    await expect(client.coupons.claims({ code: 'A', userId })).rejects.toMatchObject(fault);
  },
);

test('sizes, counts, returns, and the records of them', async () => {
  const { items, orders, coupons, events, adminChanges, webhooks } = client;
  const line = { sku: 'Boot', variant: '42' };
  const { nextCursor: after } = await events.list({ after: 'now' });
  await items.create({ sku: 'Boot', variants: [{ name: 41, stock: 1 }] });
  await items.addVariant({ sku: 'Boot', name: 42, stock: 1 });
  await items.count({ ...line, unsold: 3, countedAt: new Date() });
  const { orderId } = (await client.purchase({ ...line, userId: 1, quantity: 2 })).result;
  await orders.return({ orderId, lines: [{ ...line, quantity: 1 }] });
  expect((await items.list({ search: 'boo', archived: false })).data).toMatchObject([{ sold: 1 }]);
  const { data } = await events.list({ after, types: ['stock.*', 'order.returned'] });
  expect(data.map(({ type }) => type)).toEqual(['stock.counted', 'order.returned']);
  expect((await events.list()).data[0].id).toBe('1');
  expect(await collect(adminChanges.list.all({ key: 'item:Boot', limit: 2 }))).toHaveLength(3);
  expect((await coupons.change({ code: 'NONE', disabled: true })).reason).toBe('unknown_coupon');
  expect((await webhooks.list()).data).toEqual([]);
  await expect(webhooks.remove('a')).rejects.toThrow('no such webhook');
  await expect(webhooks.replay({ name: 'a', from: new Date() })).rejects.toThrow('no such webhook');
});

test('carts and checkout', async () => {
  const { carts, checkout, items } = client;
  const line = { userId: 'ada', sku: 'shirt' };
  await items.create({ sku: 'shirt', variants: [{ name: 'M', stock: 9 }] });
  await carts.set({ ...line, variant: 'M', quantity: 2 });
  expect(await carts.add({ ...line, variant: 'M' })).toMatchObject({ quantity: 3 });
  await carts.add({ ...line, variant: 'L' });
  await carts.remove({ ...line, variant: 'L' });
  const bought = await checkout({ userId: 'ada' });
  expect(bought.result.lines).toEqual([{ sku: 'shirt', variant: 'M', quantity: 3 }]);
  await carts.add(line);
  await carts.clear('ada');
  expect((await carts.lines({ userId: 'ada' })).data).toEqual([]);
});

test('a SKU that a URL would swallow names its own line, not the whole cart', async () => {
  for (const sku of ['..', '.', 'keep']) await client.carts.add({ userId: 'dots', sku });
  for (const sku of ['..', '.']) await client.carts.remove({ userId: 'dots', sku });
  expect((await client.carts.lines({ userId: 'dots' })).data).toEqual([
    { sku: 'keep', quantity: 1 },
  ]);
  await expect(client.items.get('')).rejects.toMatchObject({ status: 400, field: 'sku' });
});

test('coupons, and a list that spans pages', async () => {
  const { coupons } = client;
  await coupons.create({ code: 'FIRST', quantity: 5 });
  for (const userId of range(5)) await coupons.claim({ code: 'first', userId });
  expect((await coupons.redeem({ code: 'FIRST', userId: 2 })).result.rank).toBe(3);
  expect((await coupons.list()).data).toEqual([await coupons.get('first')]);
  const claims = await collect(coupons.claims.all({ code: 'FIRST', limit: 2 }));
  expect(claims.map(({ rank }) => rank)).toEqual([1, 2, 3, 4, 5]);
});

test('verifications and contacts', async () => {
  const { verifications, contacts } = client;
  const ada = { channel: 'email', to: 'ada@example.com' };
  const { verificationId } = (await verifications.send(ada)).result;
  const code = await mail.code(ada.to);
  const wrong = await verifications.check({ ...ada, code: otherThan(code) });
  expect(wrong).toMatchObject({ reason: 'wrong_code', attemptsLeft: 4 });
  const passed = await verifications.check({ ...ada, code });
  await verifications.consume({ verificationId: passed.result.verificationId });
  expect((await verifications.list({ to: ada.to })).data).toMatchObject([{ id: verificationId }]);
  expect((await contacts.liftLimits(ada)).result).toEqual(ada);
  expect(await verifications.get(verificationId)).toMatchObject({ ...ada, status: 'consumed' });
  expect((await contacts.release(ada)).result).toEqual(ada);
  await contacts.register(ada);
  expect((await contacts.get({ to: ada.to })).blocks).toEqual([{ reason: 'already_registered' }]);
  expect(await verifications.send(ada)).toMatchObject({ reason: 'already_registered' });
});

test('a failed delivery is listed and sent again', async () => {
  const to = 'bo@example.com';
  mail.refusals.set(to, () => [550, 'No such user']);
  await client.verifications.send({ channel: 'email', to });
  const failed = await until(
    async () => (await client.deliveries.list({ status: 'failed' })).data[0] ?? false,
  );
  mail.refusals.clear();
  expect(await client.deliveries.resend(failed.id)).toMatchObject({ id: failed.id });
  expect(await mail.code(to)).toHaveLength(6);
  expect(await client.deliveries.get(failed.id)).toMatchObject({ id: failed.id });
  expect(await client.deliveries.resendFailed()).toMatchObject({ resent: 0, nextCursor: null });
});

test('the waiting list', async () => {
  const { items, waitlist } = client;
  const sku = 'vinyl/7"';
  await items.create({ sku, stock: 0 });
  for (const userId of range(3)) await waitlist.join({ sku, userId, holdSeconds: 60 });
  expect((await waitlist.leave({ sku, userId: 0 })).status).toBe('succeeded');
  expect(await waitlist.get({ sku, userId: 2 })).toMatchObject({ status: 'waiting', position: 2 });
  expect(await waitlist.list({ sku, limit: 1 })).toMatchObject({ waiting: 2 });
  expect(await collect(waitlist.list.all({ sku, limit: 1 }))).toHaveLength(2);
  expect((await waitlist.draws({ sku })).data).toEqual([]);
  await expect(waitlist.get({ sku, userId: '' })).rejects.toMatchObject({ field: 'userId' });
  await waitlist.clear({ sku });
  expect(await waitlist.leave({ sku, userId: 2 })).toMatchObject({ reason: 'not_waiting' });
});

test.each([true, false])('runAt, expiresAt and cancel, with gather %s', async (gather) => {
  const { jobs, operation } = createClient({ url: t.api.url, apiKey: API_KEY, gather });
  const run = (options) => operation('double')({ n: 1 }, options).catch((error) => error);
  const [soon, later] = [100, 3_600_000].map((ms) => new Date(Date.now() + ms));
  const [due, scheduled, expired, ...refused] = await Promise.all(
    [
      { runAt: soon },
      { runAt: ` ${later.toISOString()} `, wait: false },
      { expiresAt: new Date(0) },
      { runAt: later, expiresAt: soon, wait: false },
      ...['tomorrow', '', '내일', new Date(NaN), Date.now(), null].map((runAt) => ({ runAt })),
    ].map(run),
  );
  expect(due.result).toEqual({ n: 2 });
  expect(Date.parse(due.finishedAt)).toBeGreaterThanOrEqual(soon.getTime());
  expect(scheduled).toMatchObject({ status: 'queued', runAt: later.toISOString() });
  expect(expired.reason).toBe('job_expired');
  expect(refused.map(({ code }) => code)).toEqual(Array(7).fill('invalid'));
  const cancelled = { cancelled: true, job: { reason: 'job_cancelled' } };
  expect(await jobs.cancel(scheduled.id)).toMatchObject(cancelled);
  expect(await jobs.cancel(due.id)).toEqual({ cancelled: false, job: due });
});

test('a method that cannot be scheduled says so', async () => {
  const options = { runAt: new Date(Date.now() + 3_600_000) };
  for (const call of [
    () => client.erasures.create({ userId: 'not-yet' }, options),
    () => client.carts.add({ userId: 'not-yet', sku: 'cap' }, options),
    () => client.carts.clear('not-yet', options),
    () => client.jobs.cancel('none', options),
    () => client.jobs.resubmit('none', options),
  ]) {
    await expect(call()).rejects.toMatchObject({ status: 400, field: 'Keylane-Run-At' });
  }
});

test('own operations, and failed jobs', async () => {
  const run = client.operation('double');
  broken = true;
  const failed = await run({ n: 4 });
  broken = false;
  expect(await collect(client.jobs.failed.all())).toMatchObject([
    { id: failed.id, error: 'broken' },
  ]);
  const again = await client.jobs.resubmit(failed.id);
  expect(again.result).toEqual({ n: 8 });
  expect(await client.jobs.resubmit(failed.id)).toEqual({ ...again, repeat: true });
  expect(await client.jobs.getMany([again.id, 'unknown', failed.id])).toEqual([again, failed]);
  expect(await client.jobs.getMany([])).toEqual([]);
});

test('a wait that runs out names the job, which can be waited for again', async () => {
  const run = client.operation('double');
  await client.lanes.pause();
  const { data } = await client.lanes.list();
  expect(data.filter(({ paused }) => !paused)).toEqual([]);
  const toFail = await run({ n: 0 }, { wait: false });
  await client.jobs.fail(toFail.id);
  const error = await run({ n: 1 }, { timeoutMs: 1000 }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StillQueuedError);
  expect(await client.jobs.get(error.jobId)).toMatchObject({ status: 'queued' });
  expect(await client.lanes.resume('sales-0')).toEqual({ lanes: ['sales-0'] });
  await client.lanes.resume();
  expect((await client.jobs.wait(error.jobId)).result).toEqual({ n: 2 });
  expect((await client.jobs.wait(toFail.id)).status).toBe('failed');
});

test('a problem is thrown with its code and field', async () => {
  const error = await client.purchase({ sku: 'a', userId: 1, qty: 2 }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(KeylaneError);
  expect(error).toMatchObject({ status: 400, code: 'invalid', field: 'qty' });
  const caller = createClient({ url: t.api.url, apiKey: API_KEY });
  await expect(caller.lanes.list()).rejects.toMatchObject({ status: 403, code: 'forbidden' });
  expect([await caller.health(), await caller.ready()]).toEqual([
    { status: 'alive' },
    { status: 'ready' },
  ]);
});

test('any text serves as an idempotency key', async () => {
  const run = (idempotencyKey) => client.operation('double')({ n: 1 }, { idempotencyKey });
  const keys = ['주문 1', '주문 2', 'a', '"a"', 'a ', 'a\\'];
  const [first, second] = [await Promise.all(keys.map(run)), await Promise.all(keys.map(run))];
  expect(second).toEqual(first.map((job) => ({ ...job, repeat: true })));
  expect(new Set(first.map(({ id }) => id)).size).toBe(keys.length);
});

test('a request whose answer is lost is sent again and applied once', async () => {
  const proxy = await t.stack.adopt(new FaultProxy(Number(new URL(t.api.url).port))).start();
  const distant = createClient({ url: `http://127.0.0.1:${proxy.port}`, apiKey: API_KEY });
  let posts = 0;
  proxy.tamper = (chunk) => (chunk.includes('POST') && ++posts % 2 === 1 ? 'cut-reply' : 'pass');
  await client.items.create({ sku: 'cap', stock: 5 });
  expect((await distant.purchase({ sku: 'cap', userId: 1 })).status).toBe('succeeded');
  await distant.carts.add({ userId: 'lost', sku: 'cap' });
  expect(posts).toBe(4);
  expect(await client.items.get('cap')).toMatchObject({ sold: 1 });
  expect((await client.carts.lines({ userId: 'lost' })).data).toMatchObject([{ quantity: 1 }]);
});

test('every job method gives the same job in a list as on its own route', async () => {
  const sent = [];
  const fetch = (url, init) => (sent.push(new URL(url).pathname), globalThis.fetch(url, init));
  const watched = createClient({ url: t.api.url, apiKey: ADMIN_KEY, fetch });
  const { items, orders, coupons, verifications, contacts } = watched;
  const [sku, code, userId, orderId] = ['a/b', 'no-such', 1, 'none'];
  const recipient = { channel: 'email', to: 'list@example.com' };
  const calls = [
    [watched.purchase, { sku, userId }],
    [watched.checkout, { userId, lines: [{ sku }] }],
    [items.create, { sku: 'listed', stock: 1 }],
    [items.change, { sku: 1.5, closesAt: new Date() }],
    [items.adjust, { sku, delta: 1 }],
    [items.addVariant, { sku, name: 'S', stock: 1 }],
    [items.count, { sku, unsold: 1, countedAt: new Date() }],
    [orders.confirm, { orderId }],
    [orders.cancel, { orderId }],
    [orders.extend, { orderId, holdSeconds: 1 }],
    [orders.return, { orderId, lines: [{ sku, quantity: 1 }] }],
    [watched.waitlist.join, { sku, userId, holdSeconds: 1 }],
    [watched.waitlist.leave, { sku, userId }],
    [watched.waitlist.clear, { sku }],
    [coupons.create, { code: 'listed', quantity: 1 }],
    [coupons.change, { code, disabled: true }],
    [coupons.claim, { code, userId }],
    [coupons.redeem, { code, userId }],
    [verifications.send, recipient],
    [verifications.check, { ...recipient, code: '000000' }],
    [verifications.consume, { verificationId: 'none' }],
    [contacts.register, recipient],
    [contacts.release, recipient],
    [contacts.liftLimits, recipient],
    [watched.operation('double'), { n: 1 }],
  ];
  const run = ([method, input], index) => method(input, { idempotencyKey: `목록 ${index}` });
  const gathered = await Promise.all(calls.map(run));
  expect(sent[0]).toBe('/v1/jobs');
  for (const [index, call] of calls.entries())
    expect(await run(call, index)).toEqual({ ...gathered[index], repeat: true });
});

test('a call is answered while another of its list still waits', async () => {
  const run = client.operation('double');
  const runAt = new Date(Date.now() + 10_000);
  const slow = run({ n: 1 }, { runAt, idempotencyKey: 'slow' });
  expect((await run({ n: 2 })).result).toEqual({ n: 4 });
  const { id } = await run({ n: 1 }, { runAt, idempotencyKey: 'slow', wait: false });
  await client.jobs.cancel(id);
  expect((await slow).reason).toBe('job_cancelled');
});

test('a list whose answer is lost is applied once', async () => {
  const proxy = await t.stack.adopt(new FaultProxy(Number(new URL(t.api.url).port))).start();
  const distant = createClient({ url: `http://127.0.0.1:${proxy.port}`, apiKey: API_KEY });
  let posts = 0;
  proxy.tamper = (chunk) => (chunk.includes('POST') && ++posts === 1 ? 'cut-reply' : 'pass');
  await client.items.create({ sku: 'mug', stock: 50 });
  const jobs = await Promise.all(
    range(20).map((userId) => distant.purchase({ sku: 'mug', userId })),
  );
  expect(tally(jobs)).toEqual({ succeeded: 20 });
  expect(posts).toBeGreaterThan(1);
  expect(await client.items.get('mug')).toMatchObject({ sold: 20 });
});

test('seats, watch links, past orders, order changes, draws and typed events', async () => {
  const { items, orders, waitlist, watches, events } = client;
  const [sku, opensAt] = ['gala', new Date(Date.now() + 3_600_000)];
  const { nextCursor: after } = await events.list({ after: 'now' });
  const { nextCursor: cursor } = await orders.changes({ limit: 1000 });
  const presale = { coupon: 'fans', opensAt: new Date() };
  await items.create({ sku, rows: [{ name: 'A', seats: 3 }], opensAt, presale });
  const lines = [{ sku, seats: [{ row: 'A', seat: 1 }] }];
  const past = await orders.import({ userId: 1, lines, createdAt: new Date(0), reference: 'old' });
  expect((await orders.changes({ cursor })).data).toMatchObject([{ id: past.result.orderId }]);

  await waitlist.join({ sku, userId: 2, holdSeconds: 60 });
  const { url } = await watches.create({ sku, userId: 2 });
  await items.change({ sku, opensAt: null });
  expect(await (await fetch(url)).json()).toEqual({ status: 'offered' });
  expect((await items.seats({ sku })).rows).toMatchObject([{ sold: [1], held: [2], free: [3] }]);
  expect(await collect(waitlist.drawEntries.all({ sku, number: 1 }))).toMatchObject([
    { userId: '2' },
  ]);
  const { data } = await events.list({ after });
  const offers = data.filter((event) => isEvent(event, 'waitlist.offered'));
  expect(offers).toMatchObject([{ data: { seats: [{ row: 'A', seat: 2 }] } }]);
});
