import { Client } from 'pg';
import { createClient } from '../../../../client/client';
import { defineTask, succeed, z } from '../../../../index';
import { ADMIN_KEY, API_KEY } from '../../../support/caller';
import { createItem, HOUR, inMs, variantsOf } from '../../../support/items';
import { expectCleanAudit } from '../../../support/promises';
import { MailServer, Receiver, SIGNING_SECRET, TwilioServer } from '../../../support/providers';
import { stackPerTest } from '../../../support/stack';
import { gate, range, until } from '../../../support/until';

const t = stackPerTest();
const USER = '민지 "mj" 100%';
let api, hooks, mail, twilio, worker;

beforeEach(async () => {
  [hooks, mail, twilio] = await Promise.all(
    [new Receiver(), new MailServer(), new TwilioServer()].map((server) =>
      t.stack.adopt(server).start(),
    ),
  );
  await t.stack.open({
    ...mail.env,
    ...twilio.env,
    KEYLANE_WEBHOOK_URLS: hooks.url,
    KEYLANE_WEBHOOK_SECRETS: SIGNING_SECRET,
  });
  worker = await t.stack.worker();
  api = await t.stack.api();
  await api.run('/v1/items', { sku: 'lamp', stock: 1000 });
});

const erase = (body) => api.run('/v1/erasures', body);
const cart = (userId) => `/v1/carts/${encodeURIComponent(userId)}/items`;

/** Every table and Redis key that holds the text. */
async function search(text) {
  const places = [];
  for (const { name } of await t.stack.sql(
    `select tablename as name from pg_tables where schemaname = 'keylane'`,
  )) {
    const rows = await t.stack.sql(`select from keylane.${name} t where strpos(t::text, ?) > 0`, [
      text,
    ]);
    if (rows.length > 0) places.push(name);
  }
  const { redis } = t.stack.stores;
  const reads = {
    string: ['GET'],
    hash: ['HGETALL'],
    list: ['LRANGE', 0, -1],
    set: ['SMEMBERS'],
    zset: ['ZRANGE', 0, -1],
    stream: ['XRANGE', '-', '+'],
    none: ['TYPE'],
  };
  for (const key of await redis.keys(`*${t.stack.env.KEYLANE_REDIS_PREFIX}*`)) {
    const [command, ...args] = reads[await redis.type(key)];
    if (JSON.stringify([key, await redis.call(command, key, ...args)]).includes(text))
      places.push(key);
  }
  return places.sort();
}

test('an erased person leaves lists and draws to come, and keeps only a ticket in a draw that was made', async () => {
  const userId = 'zoe-q';
  const wish = { variants: ['M', 'L'], holdSeconds: 600 };
  const fields = { variants: variantsOf({ M: 0, L: 0 }), opensAt: inMs(HOUR) };
  const [made, toCome] = [await createItem(api, fields), await createItem(api, fields)];
  for (const item of [made, toCome])
    for (const each of [userId, 'bo', 'cy']) await item.join(each, wish);
  await made.change({ opensAt: null });
  await made.leave(userId);
  const { data: before } = await api.get(`${made.path}/draws/1/entries`);
  const lines = [{ sku: 'lamp' }];
  await api.run('/v1/past-orders', { userId, lines, createdAt: inMs(-HOUR), reference: 'old-1' });
  const { url } = await api.accept('/v1/watches', { sku: toCome.sku, userId });
  const { nextCursor } = await api.get('/v1/orders/changes');
  expect(await search(userId)).toEqual(expect.arrayContaining(['draw_entries', 'waitlist_exits']));

  await until(async () => (await erase({ userId })).status === 'done');
  expect(await search(userId)).toEqual([]);
  expect((await api.get(`${made.path}/draws/1/entries`)).data).toEqual(
    before.map((each) => (each.userId === userId ? { ...each, userId: null } : each)),
  );
  expect(await (await fetch(url)).json()).toEqual({ status: 'not_waiting' });
  expect((await toCome.read()).waiting).toBe(2);
  await toCome.change({ opensAt: null });
  expect((await api.get(`${toCome.path}/draws/1/entries`)).data).toHaveLength(2);
  expect((await api.get(`/v1/orders/changes?cursor=${nextCursor}`)).data).toMatchObject([
    { userId: expect.stringMatching(/^erased:/), reference: 'old-1' },
  ]);
  await expectCleanAudit(t.stack);
});

test('a user id leaves both stores, and the stock, the coupons and other users stay as they were', async () => {
  await api.run('/v1/items', { sku: 'one-each', stock: 5, perUserLimit: 1 });
  await api.run('/v1/coupons', { code: 'HI', quantity: 9, perUserLimit: 2 });
  const holds = [];
  for (const [userId, street] of [
    [USER, 'Teheran-ro'],
    ['bo', 'Elm Street'],
  ]) {
    const metadata = { street };
    await api.run('/v1/checkouts', { userId });
    await api.accept(cart(userId), { sku: 'lamp' });
    await api.run('/v1/checkouts', { userId, metadata });
    await api.accept(cart(userId), { sku: 'lamp' });
    await Promise.all(range(2).map(() => api.run('/v1/coupons/HI/claims', { userId })));
    holds.push(
      await api.run('/v1/purchases', {
        sku: 'one-each',
        userId,
        coupon: 'HI',
        holdSeconds: 600,
        metadata,
      }),
    );
  }
  // More than one step takes.
  await Promise.all(range(230).map(() => api.run('/v1/purchases', { sku: 'lamp', userId: USER })));
  await api.accept('/v1/lanes/pause');
  const failed = await api.accept('/v1/purchases', { sku: 'lamp', userId: USER });
  await api.accept(`/v1/jobs/${failed.id}/fail`);
  await api.accept('/v1/lanes/resume');
  await api.settled(failed);
  await until(() => hooks.messages.filter(({ type }) => type === 'order.confirmed').length === 232);
  // The failed job's envelope may still be in its lane for a moment.
  const tables = ['claims', 'event_batches', 'holdings', 'jobs', 'orders', 'outbox'];
  await until(async () => expect(await search('민지')).toEqual(tables));
  const shop = () =>
    Promise.all(
      ['items', 'coupons', 'orders?userId=bo', 'carts/bo'].map((path) => api.get(`/v1/${path}`)),
    );
  const before = await shop();

  expect(await erase({ userId: ` ${USER.normalize('NFD')}` })).toMatchObject({ status: 'done' });
  expect([await search('민지'), await search('Teheran')]).toEqual([[], []]);
  expect(await search('Elm Street')).toEqual(['event_batches', 'orders', 'outbox']);
  expect(await shop()).toEqual(before);
  expect((await api.get(`/v1/carts/${encodeURIComponent(USER)}`)).data).toEqual([]);
  await expectCleanAudit(t.stack);

  await expect(api.run(`/v1/jobs/${failed.id}/resubmit`)).rejects.toThrow('erased');
  expect((await api.run(`/v1/orders/${holds[0].result.orderId}/cancel`)).status).toBe('succeeded');
  expect(await api.get('/v1/coupons/HI')).toMatchObject({ claimed: 4, redeemed: 1 });
  expect(await search('민지')).toEqual([]);
  await expectCleanAudit(t.stack);
});

test.each([
  ['ada@example.com', 'Ada L <ADA@Example.com >', 'bada@example.com'],
  ['+821012345678', '+82 10-1234-5678', '+821012345679'],
])('the recipient %s leaves both stores, however it is typed', async (to, typed, other) => {
  const channel = to.includes('@') ? 'email' : 'sms';
  const inbox = channel === 'email' ? mail : twilio;
  for (const who of [
    { channel, to },
    { channel, to: other },
  ]) {
    await api.run('/v1/verifications', who);
    const { result } = await api.run('/v1/verifications/check', {
      ...who,
      code: await inbox.code(who.to),
    });
    await api.run(`/v1/verifications/${result.verificationId}/consume`);
    await api.run('/v1/verifications', { ...who, purpose: 'login' });
    await api.run('/v1/contacts/lift-limits', who);
    await api.run('/v1/purchases', { sku: 'lamp', userId: who.to });
    await api.run('/v1/purchases', { sku: 'lamp', userId: 7, metadata: { contact: who.to } });
  }
  const code = await inbox.code(to, 2);
  await until(() => hooks.messages.filter(({ type }) => type === 'order.confirmed').length === 4);
  const places = [
    'admin_changes',
    'contacts',
    'event_batches',
    'holdings',
    'jobs',
    'orders',
    'outbox',
    'verifications',
  ];
  expect(await search(to)).toEqual(places);

  expect(await erase({ to: typed })).toMatchObject({ status: 'done' });
  expect(await search(other)).toEqual(places);
  await expectCleanAudit(t.stack);
  await erase({ to: other });
  expect([await search(to), await search(typed)]).toEqual([[], []]);
  expect(
    (await api.run('/v1/verifications/check', { channel, to, code, purpose: 'login' })).status,
  ).toBe('rejected');
  expect((await api.run('/v1/verifications', { channel, to })).status).toBe('succeeded');
  await expectCleanAudit(t.stack);
});

test('a user id that is also a SKU, a status or a number changes nothing else', async () => {
  await api.run('/v1/items', { sku: '1', stock: 5 });
  for (const userId of ['lamp', 'confirmed', 1, 12])
    await api.run('/v1/checkouts', { userId, lines: [{ sku: 'lamp' }, { sku: 1 }] });
  const history = async () =>
    JSON.stringify([
      await api.get('/v1/events'),
      await t.stack.sql('select * from keylane.jobs order by id'),
    ]);
  const before = await history();
  for (const userId of ['lamp', 'confirmed', 1]) await erase({ userId });
  expect(await history()).toBe(
    before.replaceAll(/"userId":"(lamp|confirmed|1)"/g, '"userId":"erased"'),
  );
});

test('it waits for jobs that were accepted before it, in a lane or parked, and outlives its worker', async () => {
  const other = new Client(t.stack.env.DATABASE_URL);
  await other.connect();
  t.stack.adopt({ stop: () => other.end() });
  await other.query('begin; select from keylane.stock for update');
  await worker.stop();
  const job = await api.accept('/v1/purchases', { sku: 'lamp', userId: USER });
  const { id, status } = await api.accept('/v1/erasures', { userId: USER });
  expect(status).toBe('running');
  worker = await t.stack.worker();
  await until(
    async () => (await api.get(`/v1/erasures/${id}`)).waitingFor === `the parked job ${job.id}`,
  );
  await worker.stop();
  await other.query('rollback');
  await t.stack.worker();
  await until(async () => (await api.get(`/v1/erasures/${id}`)).status === 'done');
  expect((await api.settled(job)).status).toBe('succeeded');
  expect(await search('민지')).toEqual([]);
});

describe('with jobs that go on meanwhile', () => {
  const common = {
    schema: z.object({ userId: z.string(), n: z.int().default(0) }),
    // An erasure does not look inside a user's keys, so this key must not have the name in it.
    keys: ({ userId }) => `user:${Buffer.from(userId).toString('hex')}`,
  };
  async function deploy(...operations) {
    await worker.stop();
    await t.stack.worker({ operations });
    api = await t.stack.api({ operations });
  }

  test('it waits for a follow-up that is enqueued after it began', async () => {
    const [first, second] = [gate(), gate()];
    const refund = defineTask({
      ...common,
      name: 'refund',
      run: async ({ input }) => (await second.opened, succeed(input)),
    });
    const payout = defineTask({
      ...common,
      name: 'payout',
      run: async (job) => (await first.opened, succeed(job.enqueue(refund, job.input))),
    });
    await deploy(payout, refund);
    const job = await api.accept('/v1/operations/payout', { userId: USER });
    const { id } = await api.accept('/v1/erasures', { userId: USER });
    const untilWaitingFor = (jobId) =>
      until(async () => expect((await api.get(`/v1/erasures/${id}`)).waitingFor).toContain(jobId));
    await untilWaitingFor(job.id).finally(first.open);
    await untilWaitingFor((await api.settled(job)).result.id).finally(second.open);
    await until(async () => (await api.get(`/v1/erasures/${id}`)).status === 'done');
    expect(await search('민지')).toEqual([]);
  });

  test.each([0, 50, 600_000])(
    'it ends a task that keeps enqueueing itself %i ms later',
    async (ms) => {
      const poll = defineTask({
        ...common,
        name: 'poll',
        run: async (job) =>
          void job.enqueue(job.type, job.input, ms ? { runAt: new Date(Date.now() + ms) } : {}),
      });
      await deploy(poll);
      await api.run('/v1/operations/poll', { userId: USER });
      await api.run('/v1/operations/poll', { userId: 'stranger' });
      expect((await erase({ userId: USER })).status).toBe('done');
      expect(await search('민지')).toEqual([]);
      await until(
        async () =>
          (
            await t.stack.sql(
              `select from keylane.timers where strpos(request::text, 'stranger') > 0`,
            )
          ).length > 0,
      );
    },
  );

  test("strangers' stuck keys do not hold it up", async () => {
    const other = await t.stack.stores.db.transaction();
    await api.run('/v1/purchases', { sku: 'lamp', userId: USER });
    await Promise.all(range(3).map((sku) => api.run('/v1/items', { sku, stock: 1 })));
    await other.raw(`select from keylane.stock where sku <> 'lamp' for update`);
    await Promise.all(range(3).map((sku) => api.accept('/v1/purchases', { sku, userId: 'bo' })));
    await until(async () => (await api.get('/v1/stuck-jobs')).data.length === 3);
    expect((await erase({ userId: USER }).finally(() => other.rollback())).status).toBe('done');
    expect(await search('민지')).toEqual([]);
  });

  test('a scheduled confirm writes no metadata into the erased order', async () => {
    const { result } = await api.run('/v1/purchases', {
      sku: 'lamp',
      userId: USER,
      holdSeconds: 600,
    });
    const later = { 'keylane-run-at': new Date(Date.now() + 500_000).toISOString() };
    const confirm = await api.accept(
      `/v1/orders/${result.orderId}/confirm`,
      { metadata: { street: 'Teheran-ro' } },
      later,
    );
    await erase({ userId: USER });
    await t.stack.sql('update keylane.timers set run_at = now() where id = ?', [confirm.id]);
    expect((await api.settled(confirm)).status).toBe('succeeded');
    expect(await search('Teheran')).toEqual([]);
  });
});

test('it needs an admin key and someone to erase', async () => {
  await expect(erase({})).rejects.toThrow('give userId, to or both');
  await expect(erase({ to: 'ada@' })).rejects.toThrow('must be one email address');
  const client = createClient({ url: api.url, apiKey: API_KEY });
  await expect(client.erasures.create({ userId: 'bo' })).rejects.toMatchObject({ status: 403 });
  const admin = createClient({ url: api.url, apiKey: ADMIN_KEY });
  const { id } = await admin.erasures.create({ userId: 'bo' });
  await until(async () => (await admin.erasures.get(id)).status === 'done');
});
