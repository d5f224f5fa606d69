import { RESENT_PER_CALL } from '../../../../shared/features/deliveries/resend';
import { API_KEY } from '../../../support/caller';
import { proxied } from '../../../support/proxied';
import { range, until } from '../../../support/until';
import { sharedShop } from './shop';

const t = sharedShop();

const search = (q) => t.api.get(`/v1/search?${new URLSearchParams({ q })}`);
const found = async (q) => (await search(q)).matches.map(({ kind, id }) => `${kind} ${id}`);

/** Every row of a list, read two at a time. */
async function walk(route) {
  const rows = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await t.api.get(`${route}&limit=2&cursor=${cursor}`);
    rows.push(...page.data);
    cursor = page.nextCursor;
  }
  return rows;
}

test('a search finds each kind of thing as people type it, or says why not', async () => {
  await t.api.run('/v1/items', { sku: 'Blue-Cap', stock: 5 });
  await t.api.run('/v1/items', { sku: 'old-cap', stock: 5 });
  await t.api.run('/v1/items/old-cap', { archived: true }, {}, 'PATCH');
  await t.api.run('/v1/coupons', { code: 'CAPS10', quantity: 5 });
  await t.api.run('/v1/coupons/CAPS10/claims', { userId: 'winner' });
  const job = await t.api.run('/v1/purchases', { sku: 'Blue-Cap', userId: 42 });
  const sent = await t.api.run('/v1/verifications', { channel: 'email', to: 'ada@example.com' });
  const delivery = await t.deliveryOf(sent.id, Boolean);
  const [{ orderId }, { verificationId }] = [job.result, sent.result];

  expect(await found(` "/v1/jobs/${job.id.toUpperCase()}" `)).toEqual([`job ${job.id}`]);
  expect(await found(orderId)).toEqual([`order ${orderId}`]);
  expect(await found(verificationId)).toEqual([`verification ${verificationId}`]);
  expect(await found(delivery.id)).toEqual([`delivery ${delivery.id}`]);
  expect(await found('"42",')).toEqual(['user 42']);
  expect(await found('winner')).toEqual(['user winner']);
  expect(await found('Ada <ADA@example.com>')).toEqual(['recipient ada@example.com']);
  expect(await found('+82 10-1234-5678')).toEqual(['recipient +821012345678']);
  expect(await found('cap')).toEqual(['item Blue-Cap', 'item old-cap', 'coupon CAPS10']);
  expect(await found('s-10')).toEqual(['coupon CAPS10']);
  for (const text of ['%', '_', '.*', '?', "'", '\\', 'x'.repeat(500)])
    expect(await found(text)).toEqual([]);

  const why = async (q) => (await search(q)).notes.join();
  expect(await why(job.id.slice(0, 30))).toMatch('part of an id');
  expect(await why(crypto.randomUUID())).toMatch('did not issue');
  expect(await why(`00000000${job.id.slice(8)}`)).toMatch('for 7 days');
  expect(await why('…0123abcd')).toMatch('No id among the newest 100,000');
  const ids = { job: job.id, order: orderId, verification: verificationId, delivery: delivery.id };
  for (const [kind, id] of Object.entries(ids))
    for (const typed of [`…${id.slice(-8)}`, id.slice(-8).toUpperCase()])
      expect(await found(typed)).toEqual([`${kind} ${id}`]);
  expect(await found(job.key)).toEqual(['item Blue-Cap']);
  expect(await found('coupon:CAPS10')).toEqual(['coupon CAPS10']);
  expect(await found(sent.key)).toEqual(['recipient ada@example.com']);
  for (const userId of [crypto.randomUUID(), '12345678']) {
    await t.api.run('/v1/coupons/CAPS10/claims', { userId });
    expect(await search(userId)).toMatchObject({ matches: [{ kind: 'user' }], notes: [] });
  }
  expect(await why('ada@')).toMatch('not a whole email address');
  expect(await why('010 1234 5678')).toMatch('country code');
  await Promise.all(range(21).map((n) => t.api.run('/v1/items', { sku: `many-${n}`, stock: 1 })));
  expect(await why('many')).toMatch('More items match');
});

test('a user who only waits is found, with their place on each list', async () => {
  for (const [ahead, sku] of ['wait-a', 'wait-b', 'wait-c'].entries()) {
    await t.api.run('/v1/items', { sku, stock: 0 });
    for (const userId of [...range(2 - ahead), 'patient'])
      await t.api.run(`/v1/items/${sku}/waitlist`, { userId, holdSeconds: 60 });
  }
  expect((await search('patient')).matches).toEqual([
    { kind: 'user', id: 'patient', summary: 'Has waiting-list entries' },
  ]);
  const entries = await walk('/v1/waitlist-entries?userId=patient');
  expect(entries.map(({ sku, position }) => `${sku} ${position}`)).toEqual([
    'wait-a 3',
    'wait-b 2',
    'wait-c 1',
  ]);
});

test('an order is found while Redis is down, with a note on what was not searched', async () => {
  const { orderId } = (await t.api.run('/v1/purchases', { sku: 'Blue-Cap', userId: 43 })).result;
  const proxy = await proxied(t.stack, t.stack.env.REDIS_URL);
  const api = await t.stack.api({ env: { REDIS_URL: proxy.url } });
  await proxy.stop();
  expect(await api.get(`/v1/search?q=${orderId}`)).toMatchObject({
    matches: [{ kind: 'order' }],
    notes: [expect.stringContaining('Redis')],
  });
});

test("the console's reads are for admins alone", async () => {
  const { id } = await t.failedRefund('private');
  const routes = [
    'search?q=a',
    `jobs/${id}/details`,
    'failed-jobs',
    'scheduled-jobs',
    'latest-orders',
    'claims?userId=a',
    'waitlist-entries?userId=a',
    `deliveries/${id}`,
  ];
  for (const route of routes) {
    const { status } = await t.api.send('GET', `/v1/${route}`, undefined, {
      authorization: `Bearer ${API_KEY}`,
    });
    expect([route, status]).toEqual([route, 403]);
  }
});

test("a user's orders come newest first, and their claims by coupon", async () => {
  await t.api.run('/v1/items', { sku: 'mug', stock: 9 });
  const ids = [];
  for (const userId of ['bo', 'cy', 'bo', 'bo']) {
    ids.unshift((await t.api.run('/v1/purchases', { sku: 'mug', userId })).result.orderId);
  }
  await t.api.run(`/v1/orders/${ids[0]}/cancel`);
  const listed = async (query) => (await walk(`/v1/latest-orders?${query}`)).map(({ id }) => id);
  expect(await listed('sku=mug')).toEqual(ids);
  expect(await listed('userId=bo&sku=mug')).toEqual([ids[0], ids[1], ids[3]]);
  expect(await listed('userId=bo&status=cancelled')).toEqual([ids[0]]);

  for (const code of ['B', 'A'])
    await t.api.run('/v1/coupons', { code, quantity: 5, perUserLimit: 2 });
  for (const [code, userId] of [
    ['B', 'cy'],
    ['B', 'bo'],
    ['A', 'bo'],
    ['A', 'bo'],
  ]) {
    await t.api.run(`/v1/coupons/${code}/claims`, { userId });
  }
  const claims = await walk('/v1/claims?userId=bo');
  expect(claims.map(({ code, rank }) => code + rank)).toEqual(['A1', 'A2', 'B2']);
});

test('a job is resubmitted once, whatever keys are sent, and shows what came of it', async () => {
  const { id } = await t.failedRefund('once');
  const details = () => t.api.get(`/v1/jobs/${id}/details`);
  const resubmit = (headers) => t.api.send('POST', `/v1/jobs/${id}/resubmit`, undefined, headers);
  expect(await details()).toEqual({
    job: expect.objectContaining({ error: expect.stringContaining('The bank refused once') }),
    input: { account: 'once', amount: 25 },
  });
  await t.api.send('POST', '/v1/lanes/pause');
  const replies = [await resubmit({ 'idempotency-key': 'mine' }), await resubmit()];
  expect((await details()).resubmission).toMatchObject({
    id: replies[0].body.id,
    status: 'queued',
  });
  await t.api.send('POST', '/v1/lanes/resume');
  await t.api.settled(replies[0].body);
  replies.push(await resubmit({ 'idempotency-key': 'yours' }));

  expect(replies.map(({ headers }) => headers['keylane-repeat'])).toEqual([
    'false',
    'true',
    'true',
  ]);
  expect(new Set(replies.map(({ body }) => body.id)).size).toBe(1);
  await t.api.run('/v1/operations/refund', { account: 'once', amount: 1 });
  expect(t.refunded).toEqual(['once', 'once']);
  expect((await t.api.get('/v1/failed-jobs')).data).toMatchObject([
    { job: { id }, resubmission: { status: 'succeeded' } },
    expect.not.objectContaining({ resubmission: expect.anything() }),
  ]);
});

test('scheduled jobs are listed soonest first, with no secret of a verification in their input', async () => {
  const inHours = (hours) => ({
    'keylane-run-at': new Date(Date.now() + hours * 3_600_000).toISOString(),
  });
  const ids = [];
  for (const hours of [3, 1, 2]) {
    ids[hours] = (
      await t.api.accept(
        '/v1/operations/refund',
        { account: 'later', amount: hours },
        inHours(hours),
      )
    ).id;
  }
  ids[0] = (await t.api.accept('/v1/items', { sku: 'later', stock: 1 }, inHours(0.5))).id;
  expect((await walk('/v1/scheduled-jobs?')).map(({ id }) => id)).toEqual(ids);
  expect((await t.api.get(`/v1/jobs/${ids[2]}/details`)).input.amount).toBe(2);

  await t.stack.sql('alter table keylane.verifications rename to missing');
  const to = 'stuck@example.com';
  const { id } = await t.api.accept('/v1/verifications/check', {
    channel: 'email',
    to,
    code: '123456',
  });
  const details = await until(async () => {
    const read = await t.api.get(`/v1/jobs/${id}/details`);
    return Boolean(read.parked?.error) && read;
  }).finally(() => t.stack.sql('alter table keylane.missing rename to verifications'));
  expect(details.input).toEqual({ channel: 'email', to, purpose: 'signup' });
});

test('resending all takes each failed delivery once, and leaves a code that has run out', async () => {
  const stage = (count, kind, queue) =>
    t.stack.sql(
      `insert into keylane.outbox (id, job_id, created_at, expires_at, finished_at, kind, status, queue, target, payload, error)
       select overlay(overlay(gen_random_uuid()::text placing '8' from 15) placing '8' from 20)::uuid, gen_random_uuid(),
         now(), now(), now(), ?, 'failed', ?, 'https://gone.example.com', '{"type":"a.b","data":"\\u0000"}', 'HTTP 410'
       from generate_series(1, ?)`,
      [kind, queue, count],
    );
  await stage(RESENT_PER_CALL + 1, 'webhook', 'webhook-gone');
  await stage(1, 'email', 'email');
  const first = await t.api.accept('/v1/deliveries/resend', {});
  expect(first.resent).toBe(RESENT_PER_CALL);
  await t.stack.sql(
    `update keylane.outbox set status = 'failed', finished_at = now() where queue = 'webhook-gone'`,
  );
  const second = await t.api.accept('/v1/deliveries/resend', { cursor: first.nextCursor });
  expect(second).toEqual({ resent: 1, hurried: 0, nextCursor: null });
  expect((await t.api.get('/v1/deliveries?status=queued')).data).toContainEqual(
    expect.objectContaining({ event: 'a.b', stranded: true, error: null }),
  );
  expect(await t.stack.sql(`select status from keylane.outbox where queue = 'email'`)).toEqual([
    { status: 'failed' },
  ]);
});
