import { Webhook } from 'standardwebhooks';
import { z } from 'zod';
import { defineOperation } from '../../../../shared/engine/operations/operation';
import { succeed } from '../../../../shared/engine/operations/outcome';
import { MailServer, never, otherThan, Receiver, SIGNING_SECRET } from '../../../support/providers';
import { stackPerTest } from '../../../support/stack';
import { range, until } from '../../../support/until';
import { skipRests } from '../../../support/waiting';

const t = stackPerTest();
const NEXT_SECRET = `whsec_${Buffer.alloc(24, 'next').toString('base64')}`;
let api, hooks, mail;

beforeEach(async () => {
  hooks = t.stack.adopt(await new Receiver().start());
  mail = t.stack.adopt(await new MailServer().start());
});

async function open(env = {}, operations = []) {
  await t.stack.open({
    ...mail.env,
    KEYLANE_WEBHOOK_URLS: `${hooks.url}/hook?token=private`,
    KEYLANE_WEBHOOK_SECRETS: `${SIGNING_SECRET},${NEXT_SECRET}`,
    KEYLANE_WEBHOOK_EVENTS: 'order.*,coupon.claimed,verification.*,odd.*',
    ...env,
  });
  await t.stack.worker({ operations });
  api = await t.stack.api({ operations });
  await api.run('/v1/items', { sku: 'shoe', stock: 1000 });
}

const buy = (userId = '민지') => api.run('/v1/purchases', { sku: 'shoe', userId });
const failed = async (query = '') => api.get(`/v1/deliveries?status=failed${query}`);

test('order, coupon and verification events arrive, signed with every secret', async () => {
  await open();
  const purchase = await buy();
  await api.run('/v1/coupons', { code: 'HI', quantity: 1 });
  await api.run('/v1/coupons/HI/claims', { userId: 'ada' });
  const who = { channel: 'email', to: 'ada@example.com' };
  const { result } = await api.run('/v1/verifications', who);
  const passed = await api.run('/v1/verifications/check', {
    ...who,
    code: await mail.code(who.to),
  });
  await api.run(`/v1/verifications/${passed.result.verificationId}/consume`);
  await api.run('/v1/verifications', { ...who, purpose: 'login' });
  const code = otherThan(await mail.code(who.to, 2));
  await Promise.all(
    range(6).map(() => api.run('/v1/verifications/check', { ...who, purpose: 'login', code })),
  );

  await until(() => hooks.messages.length >= 7);
  for (const secret of [SIGNING_SECRET, NEXT_SECRET]) {
    const events = hooks.messages
      .map(({ raw, headers }) => new Webhook(secret).verify(raw, headers))
      .sort((a, b) => a.sequence - b.sequence);
    expect(events.map(({ type }) => type)).toEqual([
      'order.confirmed',
      'coupon.claimed',
      ...['requested', 'verified', 'consumed', 'requested', 'locked'].map(
        (what) => `verification.${what}`,
      ),
    ]);
    expect(events[0]).toMatchObject({
      timestamp: purchase.finishedAt,
      jobId: purchase.id,
      key: 'item:shoe',
      sequence: purchase.sequence,
      data: { id: purchase.result.orderId, userId: '민지' },
    });
    expect(events[3].data).toEqual({
      ...who,
      verificationId: result.verificationId,
      purpose: 'signup',
    });
  }
  expect(hooks.messages[0].path).toBe('/hook?token=private');
});

test('only the chosen events are staged', async () => {
  await open({ KEYLANE_WEBHOOK_EVENTS: 'Coupon.*, order.cancelled' });
  await api.run(`/v1/orders/${(await buy()).result.orderId}/cancel`);
  await api.run('/v1/coupons', { code: 'HI', quantity: 1 });
  await api.run('/v1/coupons/HI/claims', { userId: 'ada' });
  await until(() => hooks.messages.length >= 3);
  expect(hooks.messages.map(({ type }) => type).sort()).toEqual([
    'coupon.claimed',
    'coupon.created',
    'order.cancelled',
  ]);
  expect((await api.get('/v1/deliveries')).data).toHaveLength(3);
});

test('an endpoint that hangs holds up no lane, no code and no other endpoint', async () => {
  const dead = await new Receiver().start();
  dead.answer = never;
  await open({
    KEYLANE_WEBHOOK_URLS: `${dead.url},${hooks.url}`,
    KEYLANE_DELIVERY_TIMEOUT_MS: '120000',
  });
  t.stack.adopt(dead);
  await t.stack.worker();
  await Promise.all(range(100).map(buy));
  await api.run('/v1/verifications', { channel: 'email', to: 'ada@example.com' });
  await mail.code('ada@example.com');
  await until(() => hooks.messages.length >= 101 && dead.requests.length >= 20);
  expect(new Set(hooks.messages.map(({ jobId }) => jobId)).size).toBe(hooks.messages.length);
  expect(dead.requests).toHaveLength(20);
});

test.each([500, 502])('events that get a %i hold up no others', async (status) => {
  await open();
  hooks.answer = ({ data }) => (data.userId === 'breaks' ? { status } : undefined);
  await Promise.all(range(40).map(() => buy('breaks')));
  await buy('ada');
  await until(() => hooks.messages.length === 1);
  expect(t.stack.logs.map(({ msg }) => msg)).not.toContain('Task breaker opened');
});

test('an answer whose body never ends counts, and is hung up on', async () => {
  let closed = false;
  hooks.server.removeAllListeners('request').on('request', (request, response) => {
    response.on('close', () => (closed = true)).write('…');
  });
  await open();
  await buy();
  await until(async () => closed && (await api.get('/v1/deliveries?status=sent')).data.length > 0);
});

test('deliveries that gave up are listed, and go again under the same id', async () => {
  await open({ KEYLANE_WEBHOOK_ATTEMPTS: '2' });
  const answers = {
    gone: { status: 410 },
    broken: { status: 500 },
    moved: { status: 302, headers: { location: '/elsewhere' } },
  };
  hooks.answer = ({ data }) => answers[data.userId];
  for (const userId of Object.keys(answers)) await buy(userId);
  await until(async () => (await failed()).data.length === 3);
  const page = await failed('&limit=2');
  const rows = [...page.data, ...(await failed(`&cursor=${page.nextCursor}`)).data];
  expect(rows.map(({ error, attempts }) => [error, attempts]).sort()).toEqual([
    ['HTTP 302', 2],
    ['HTTP 410', 1],
    ['HTTP 500', 2],
  ]);
  expect(rows[0]).toMatchObject({ kind: 'webhook', target: `${hooks.url}/hook` });
  expect(JSON.stringify(t.stack.logs)).not.toContain('private');

  hooks.answer = () => undefined;
  await t.stack.sql('update keylane.outbox set expires_at = now()');
  const resend = (id) => api.send('POST', `/v1/deliveries/${id}/resend`);
  expect((await resend(rows[0].id)).body).toMatchObject({ status: 'queued', attempts: 0 });
  await until(() => hooks.messages.length === 1);
  expect(hooks.messages[0].headers['webhook-id']).toBe(rows[0].id);
  expect((await resend(rows[0].id)).body.code).toBe('not_failed');
  expect((await resend('nonsense')).status).toBe(404);
});

test('a delivery whose workers kept dying is listed as failed, and can be resent', async () => {
  await open();
  hooks.answer = () => ({ status: 500 });
  await buy();
  const killed = `update keylane.waiting set lapses = 6, until = now()
    where type like 'deliver.%' and state = 'resting' returning 1`;
  await until(async () => (await t.stack.sql(killed)).length > 0);
  const { id } = await until(async () => (await failed()).data[0] ?? false);
  hooks.answer = () => undefined;
  await api.accept(`/v1/deliveries/${id}/resend`);
  await until(() => hooks.messages.some(({ headers }) => headers['webhook-id'] === id));
});

test('an event that is not JSON is listed as failed, and does not stop its lane', async () => {
  const data = {};
  data.self = data;
  const odd = defineOperation({
    name: 'odd',
    schema: z.object({}),
    keys: () => 'odd',
    handle: async () => succeed({}, [{ type: 'odd.done', data }]),
  });
  await open({}, [odd]);
  expect((await api.run('/v1/operations/odd')).status).toBe('succeeded');
  await until(async () => (await failed()).data.length > 0);
  expect((await failed()).data).toMatchObject([{ error: expect.stringContaining('circular') }]);
});

const NO_WEBHOOKS = { env: { KEYLANE_WEBHOOK_URLS: '' } };

test('events of a worker without the webhook settings are sent by one that has them', async () => {
  await t.stack.open({ KEYLANE_WEBHOOK_URLS: hooks.url, KEYLANE_WEBHOOK_SECRETS: SIGNING_SECRET });
  await t.stack.worker(NO_WEBHOOKS);
  api = await t.stack.api(NO_WEBHOOKS);
  const jobs = [await api.run('/v1/items', { sku: 'shoe', stock: 1000 })];
  jobs.push(...(await Promise.all(range(20).map(buy))));
  await Promise.all([t.stack.worker(), t.stack.worker()]);
  jobs.push(...(await Promise.all(range(20).map(buy))));
  await until(async () => (await api.get('/v1/deliveries?status=sent')).data.length === 41);
  expect(hooks.messages.map(({ jobId }) => jobId).sort()).toEqual(jobs.map(({ id }) => id).sort());
});

test('a named endpoint has its own secret and filter, and is replayed from a point', async () => {
  const erp = t.stack.adopt(await new Receiver().start());
  await open({
    KEYLANE_WEBHOOK_SECRETS: SIGNING_SECRET,
    KEYLANE_WEBHOOK_ENDPOINTS: `erp ${erp.url}/?token=private ${NEXT_SECRET} stock.*`,
  });
  const adjust = (delta) => api.run('/v1/items/shoe/adjustments', { delta });
  const jobs = [await adjust(1), await buy(), await adjust(2), await adjust(3)];
  const untilSent = (count) =>
    until(
      async () =>
        erp.messages.length === count &&
        (await api.get('/v1/deliveries?status=sent')).data.length === 4,
    );
  await untilSent(3);
  const first = erp.messages.toSorted((a, b) => a.data.delta - b.data.delta);
  expect(new Webhook(NEXT_SECRET).verify(first[0].raw, first[0].headers).data.delta).toBe(1);
  expect(() => new Webhook(SIGNING_SECRET).verify(first[0].raw, first[0].headers)).toThrow();
  expect((await api.get('/v1/webhooks')).data).toContainEqual({
    name: 'erp',
    target: `${erp.url}/`,
    cursor: expect.any(String),
    behind: expect.any(Number),
    unused: false,
  });

  const replay = (body, name = 'erp') => api.send('POST', `/v1/webhooks/${name}/replay`, body);
  const idsOf = (messages) => messages.map(({ headers }) => headers['webhook-id']).sort();
  await replay({ after: first[0].id });
  await untilSent(5);
  expect(idsOf(erp.messages.slice(3))).toEqual(idsOf(first.slice(1)));
  await replay({ from: jobs[3].finishedAt });
  await untilSent(6);
  expect(erp.messages[5].raw).toBe(first[2].raw);
  expect(hooks.messages).toHaveLength(1);
  expect([(await replay({ after: '0' }, 'nobody')).status, (await replay({})).status]).toEqual([
    404, 400,
  ]);
});

test('an endpoint that is added later gets no history', async () => {
  await open();
  await buy('before');
  await until(() => hooks.messages.length === 1);
  const added = t.stack.adopt(await new Receiver().start());
  await t.stack.worker({ env: { KEYLANE_WEBHOOK_URLS: added.url } });
  await buy('after');
  await until(() => added.messages.length > 0);
  expect(
    (await api.get('/v1/deliveries')).data.filter(({ target }) => target === `${added.url}/`),
  ).toHaveLength(1);
});

test('retries go on until the hours run out', async () => {
  await open();
  hooks.answer = () => ({ status: 500 });
  await buy();
  await until(() => hooks.requests.length > 0);
  await until(
    async () =>
      (
        await t.stack.sql(
          'update keylane.outbox set attempts = 90 where attempts between 1 and 89 returning id',
        )
      ).length > 0,
  );
  const sql = `select status, extract(epoch from until - now())::int / 60 as minutes,
    round(extract(epoch from expires_at - created_at) / 3600)::int as hours
    from keylane.outbox, keylane.waiting where attempts = 91 and ids[1] = task_id and state = 'resting'`;
  const row = await until(async () => (await t.stack.sql(sql))[0] ?? false);
  expect(row).toMatchObject({ status: 'queued', hours: 72 });
  expect(row.minutes).toBeGreaterThan(40);
});

test('retries that hang leave room for new events', async () => {
  await open({ KEYLANE_DELIVERY_TIMEOUT_MS: '120000' });
  const tried = new Set();
  let hanging = 0;
  hooks.answer = ({ id, data }) => {
    if (data.userId !== 'breaks') return undefined;
    if (!tried.has(id)) return (tried.add(id), { status: 500 });
    return ((hanging += 1), never());
  };
  await Promise.all(range(30).map(() => buy('breaks')));
  await until(
    async () =>
      tried.size === 30 &&
      hanging >= 5 &&
      (await t.stack.sql('select from keylane.outbox where attempts = 0')).length === 0,
  );
  await skipRests(t.stack);
  await buy('ada');
  await until(() => hooks.messages.length === 1);
  expect(hanging).toBe(5);
  hooks.server.closeAllConnections();
});

test('a new event is the first to test a breaker that bad ones have opened', async () => {
  await open();
  hooks.answer = ({ data }) => (data.userId === 'breaks' ? { status: 429 } : undefined);
  await Promise.all(range(100).map(() => buy('breaks')));
  await until(() => t.stack.logs.some(({ msg }) => msg === 'Task breaker opened'));
  await buy('ada');
  await until(() => hooks.messages.length === 1);
  expect(hooks.requests.findIndex(({ data }) => data.userId === 'ada')).toBeLessThan(50);
});

test('retries that keep failing do not open the breaker', async () => {
  await open();
  let status = 500;
  hooks.answer = () => ({ status });
  await Promise.all(range(8).map(buy));
  const untilTried = (where) =>
    until(
      async () => (await t.stack.sql(`select from keylane.outbox where ${where}`)).length === 8,
    );
  await untilTried('attempts > 0');
  status = 429;
  await untilTried(`error = 'HTTP 429'`);
  expect(t.stack.logs.map(({ msg }) => msg)).not.toContain('Task breaker opened');
});
