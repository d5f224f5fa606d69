import { defineOperation, defineTask, reject, succeed, z } from '../../../index';
import { freePort } from '../../../services/cli/local/ports';
import { runOutHold } from '../../support/holds';
import { TwilioServer, twilioError } from '../../support/providers';
import { Stack } from '../../support/stack';
import { until } from '../../support/until';

/** Each kind of data that some keys must not read, and the text by which it is known in an answer. */
const SECRETS = {
  coupon: 'UNTOLD',
  buyer: 'unnamed-buyer',
  metadata: 'unseen-note',
  address: 'unlisted@example.com',
  own: 'unshared-account',
  adminOwn: 'unspoken-payroll',
  network: 'ECONNREFUSED',
};

const SCOPES = [
  ...['events', 'items', 'purchases', 'checkouts', 'orders.read', 'coupons', 'carts'],
  ...['verifications.read', 'verifications', 'operations', 'jobs'],
];
const as = (scope) => ({ authorization: `Bearer ${scope}-key-0123456789abcdef` });

const schema = z.object({ account: z.string(), end: z.string() });
const definition = {
  schema,
  keys: ({ account }) => [account, 'bank'],
  group: ({ account }) => account,
  async handle(_trx, { input: { account, end } }) {
    if (end === 'fail') throw new Error(`No such account: ${account}`);
    return end === 'reject' ? reject('frozen', { account, runAt: account }) : succeed({ account });
  },
};
const operations = [
  defineOperation({ ...definition, name: 'pay' }),
  defineOperation({ ...definition, name: 'payroll', admin: true }),
  defineTask({
    name: 'notify',
    schema,
    keys: ({ account }) => account,
    backoffMs: 3_600_000,
    run: ({ input }) => Promise.reject(new Error(`Cannot reach ${input.account}`)),
  }),
];

const stack = new Stack();
const jobs = {};
let api;
/** The id of every job, order and verification. */
let ids;

afterAll(() => stack.stop());
beforeAll(async () => {
  const twilio = stack.adopt(await new TwilioServer().start());
  twilio.answer = () => twilioError(400, 21610);
  await stack.open({
    ...twilio.env,
    SMTP_URL: `smtp://127.0.0.1:${await freePort()}`,
    MAIL_FROM: 'shop@example.com',
    KEYLANE_NAMED_KEYS: [...SCOPES, 'jobs.admin', 'caller']
      .map((scope, n) => `key${n}:${scope}:${as(scope).authorization.slice(7)}`)
      .join(),
  });
  await stack.worker({ operations });
  api = await stack.api({ operations });

  const { coupon, buyer: userId, metadata: note, address, own, adminOwn } = SECRETS;
  const terms = { userId, coupon, holdSeconds: 600, metadata: { note } };
  await api.run('/v1/items', { sku: 'tee', stock: 5 });
  await api.run('/v1/coupons', { code: coupon, quantity: 2, perUserLimit: 2 });
  await api.run('/v1/purchases', { sku: 'tee', ...terms });
  for (let claims = 0; claims < 2; claims += 1)
    await api.run(`/v1/coupons/${coupon}/claims`, { userId });
  jobs.purchase = await api.run('/v1/purchases', { sku: 'tee', ...terms });
  await api.run(`/v1/orders/${jobs.purchase.result.orderId}/confirm`);
  const { orderId } = (await api.run('/v1/checkouts', { lines: [{ sku: 'tee' }], ...terms }))
    .result;
  await runOutHold(stack, orderId);
  await until(async () => (await api.get(`/v1/orders/${orderId}`)).status === 'expired');

  jobs.email = await api.run('/v1/verifications', { channel: 'email', to: address });
  jobs.sms = await api.run('/v1/verifications', { channel: 'sms', to: '+821023456789' });
  for (const end of ['succeed', 'reject', 'fail']) {
    jobs[end] = await api.run('/v1/operations/pay', { account: own, end });
    await api.run('/v1/operations/payroll', { account: adminOwn, end });
  }
  const runAt = { 'keylane-run-at': new Date(Date.now() + 3_600_000).toISOString() };
  jobs.scheduled = await api.accept('/v1/operations/pay', { account: own, end: '' }, runAt);
  jobs.resting = await api.accept('/v1/operations/notify', { account: own, end: '' });
  await until(async () => Boolean((await api.get(`/v1/jobs/${jobs.resting.id}`)).retryAt));
  await until(async () => (await api.get('/v1/deliveries')).data.every(({ error }) => error));

  const rows = await stack.sql('select id from keylane.jobs union select id from keylane.orders');
  const verificationIds = [jobs.email, jobs.sms].map(({ result }) => result.verificationId);
  ids = [...[...rows, jobs.scheduled, jobs.resting].map(({ id }) => id), ...verificationIds];
});

const read = async (scope, path) => (await api.send('GET', path, undefined, as(scope))).body;

test("a key that follows an event to its job reads the job's outline, and no coupon", async () => {
  const [{ jobId }] = (await read('events', '/v1/events?types=order.held')).data;
  const { id, type, status, sequence, acceptedAt, finishedAt } = jobs.purchase;
  const outline = {
    ...{ id, type, status, sequence, acceptedAt, finishedAt },
    ...{ key: '', result: {}, withheld: ['key', 'keys', 'result'] },
  };
  expect(await read('events', `/v1/jobs/${jobId}`)).toEqual(outline);
  expect((await read('events', `/v1/jobs?ids=${jobId}`)).data).toEqual([outline]);
  for (const scope of ['purchases', 'caller', 'jobs.admin'])
    expect(await read(scope, `/v1/jobs/${jobId}`)).toEqual(jobs.purchase);
});

test('an API that lacks an operation shows its jobs to keys that may submit operations', async () => {
  const older = await stack.api();
  const ask = async (scope) =>
    (await older.send('GET', `/v1/jobs/${jobs.succeed.id}`, undefined, as(scope))).body;
  expect(await ask('operations')).toEqual(jobs.succeed);
  expect((await ask('purchases')).result).toEqual({});
});

test("without admin rights, a delivery's error is shown only if it is the provider's status", async () => {
  const errorOf = async (job) =>
    (await read('verifications', `/v1/verifications/${job.result.verificationId}`)).delivery.error;
  expect(await errorOf(jobs.sms)).toBe('HTTP 400, Twilio error 21610');
  expect(await errorOf(jobs.email)).toMatch('An admin key shows why');
  const whole = await api.get(`/v1/verifications/${jobs.email.result.verificationId}`);
  expect(whole.delivery.error).toMatch(SECRETS.network);
});

// This comes last, since a key that may cancel a job does so here.
test('with every id in hand, each scope reads only this, in any answer or error of any route', async () => {
  const { paths } = await api.get('/openapi.json');
  const requests = Object.entries(paths).flatMap(([template, methods]) =>
    Object.keys(methods).flatMap((method) => {
      const targets = /{(id|orderId)}/.test(template)
        ? ids.map((id) => template.replace(/{\w+}/, id))
        : [template.replace('{sku}', 'tee').replace(/{\w+}/, 'guess')];
      if (template === '/v1/jobs' && method === 'get') targets.push(`/v1/jobs?ids=${ids}`);
      return targets.map((target) => ({ method: method.toUpperCase(), template, target }));
    }),
  );
  const shown = {};
  for (const scope of SCOPES) {
    const seen = new Set();
    const ask = async ({ method, template, target }) => {
      const answer = JSON.stringify(await api.send(method, target, undefined, as(scope)));
      for (const [name, text] of Object.entries(SECRETS))
        if (answer.includes(text)) seen.add(`${name} in ${template.split('/')[2]}`);
    };
    await Promise.all(requests.map(ask));
    shown[scope] = [...seen].sort().join(', ');
  }
  expect(shown).toEqual({
    events: 'buyer in events, metadata in events',
    items: '',
    purchases: 'coupon in jobs',
    checkouts: 'buyer in jobs, coupon in jobs',
    'orders.read': 'buyer in orders, coupon in orders, metadata in orders',
    coupons: 'coupon in jobs',
    carts: '',
    'verifications.read': 'address in verifications',
    verifications: 'address in jobs, address in verifications',
    operations: 'own in jobs',
    jobs: '',
  });
});
