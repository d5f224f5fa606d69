// The state that release 0.1.0 left in both stores, opened by this checkout. scenario-0.1.0.ts
// says how each named job came about.
import { Webhook } from 'standardwebhooks';
import { keylane } from '../support/command';
import { SIGNING_SECRET } from '../support/providers';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { sql } from './fixture';
import { rejected, succeeded } from './outcomes';
import { email } from './requests';
import { upgradeFrom } from './upgrade';

const stack = new Stack();
let env, args, api, release, mail, sms, hooks;

beforeAll(async () => {
  ({ env, args, release, mail, sms, hooks } = await upgradeFrom('0.1.0', stack));
  api = await stack.apiProcess({ env, args });
  await api.untilReady();
});
afterAll(() => stack.stop());

const orderOf = (name) => `/v1/orders/${release.jobs[name].result.orderId}`;
const outcomeOf = (name) => api.settled(release.jobs[name]);
const cartOf = async (userId) => (await api.get(`/v1/carts/${userId}`)).data;

async function balanceOf(wallet) {
  const rows = await sql(env.DATABASE_URL, 'select id, cents::int from wallets');
  return rows.find(({ id }) => id === wallet)?.cents;
}

function repeat(name, headers = {}) {
  const { route, input } = release.keyed[name];
  return api.accept(route, input, { 'idempotency-key': name, ...headers });
}

async function checkAndConsume(recipient, code) {
  const passed = await api.run('/v1/verifications/check', { ...recipient, code });
  expect(passed).toMatchObject(succeeded(recipient));
  const spent = await api.run(`/v1/verifications/${passed.result.verificationId}/consume`);
  expect(spent).toMatchObject(succeeded(recipient));
}

describe('before a worker starts', () => {
  test('every read gives what the release gave', async () => {
    for (const [route, answer] of Object.entries(release.reads)) {
      // The docs promise `ahead` only roughly.
      const expected = 'ahead' in answer ? { ...answer, ahead: expect.any(Number) } : answer;
      expect({ [route]: await api.get(route) }).toMatchObject({ [route]: expected });
    }
  });

  test('each lane is as deep as it was, and paused if it was', async () => {
    const { data } = await api.get('/v1/lanes');
    const lanes = release.lanes.map(({ name }) => data.find((lane) => lane.name === name));
    expect(lanes).toMatchObject(release.lanes);
  });

  test('a repeat of a request that is still queued is the same job', async () => {
    const { id } = release.keyed.queuedPurchase.answer;
    expect(await repeat('queuedPurchase')).toMatchObject({ id, status: 'queued' });
  });
});

describe('once a worker runs', () => {
  let whilePaused;

  beforeAll(async () => {
    await stack.workerProcess({ env, args });
    // The release left the lanes of single keys paused, all but those of verifications.
    await outcomeOf('register');
    whilePaused = await Promise.all(
      ['afterPurchase', 'afterDeposit'].map(async (name) => {
        const route = `/v1/jobs/${release.jobs[name].id}`;
        return (await api.send('GET', route, undefined, { prefer: 'wait=1' })).body;
      }),
    );
    await api.accept('/v1/lanes/resume');
  });

  describe('queued jobs', () => {
    test.each([
      ['firstForLamp', succeeded({ status: 'confirmed' })],
      ['secondForLamp', rejected('sold_out')],
      ['newItem', succeeded({ sku: 'new' })],
      ['newLimit', succeeded({ sku: 'new' })],
      ['newStock', succeeded({ total: 5 })],
      ['claim', succeeded({ code: 'SAVE10', rank: 3 })],
      ['confirmInTime', succeeded({ status: 'confirmed' })],
      ['toFail', { status: 'failed' }],
      ['beforeCheckout', succeeded({ status: 'confirmed' })],
      ['afterPurchase', rejected('sold_out', { sku: 'rare' })],
      ['checkout', succeeded({ userId: 'cy', lines: [{ sku: 'cap' }, { sku: 'mug' }] })],
      ['confirmMulti', succeeded({ status: 'confirmed' })],
      ['cartCheckout', succeeded({ lines: [{ sku: 'bag', quantity: 2 }, { sku: 'map' }] })],
      ['send', succeeded(email('queued'))],
      ['check', succeeded(email('checking'))],
      ['register', succeeded(email('imported'))],
      ['booking', rejected('seat_taken', { seats: ['A1'] })],
      ['committed', succeeded({ balance: 101 })],
      ['beforeTransfer', succeeded({ balance: 500 })],
      ['afterDeposit', succeeded({ balance: 50 })],
    ])('%s has its outcome', async (name, outcome) => {
      const { id, type, acceptedAt } = release.jobs[name];
      expect(await outcomeOf(name)).toMatchObject({ id, type, acceptedAt, ...outcome });
    });

    test('a job of several keys waits for an earlier job on one of them', () => {
      expect(whilePaused).toMatchObject([{ status: 'queued' }, { status: 'queued' }]);
    });

    test('one that was committed before the worker died is not applied again', async () => {
      const next = await api.run('/v1/operations/deposit', { wallet: 'crash', cents: 1 });
      expect(next).toMatchObject(succeeded({ balance: 102 }));
    });

    test('one that was sent again after the upgrade is applied once', async () => {
      await api.run('/v1/purchases', { sku: 'pin', userId: 'last' });
      expect(await api.get('/v1/items/pin')).toMatchObject({ sold: 2 });
    });

    test('a cart checkout leaves what was added after it', async () => {
      await until(async () =>
        expect(await cartOf('ed')).toMatchObject([{ sku: 'bag', quantity: 1 }]),
      );
    });
  });

  describe('selling', () => {
    test.each(['held', 'heldMulti'])('the order %s can be confirmed', async (name) => {
      const job = await api.run(`${orderOf(name)}/confirm`);
      expect(job).toMatchObject(succeeded({ status: 'confirmed' }));
      expect(job.sequence).toBeGreaterThan(release.jobs[name].sequence);
      const { lines, metadata } = release.reads[orderOf(name)];
      expect(await api.get(orderOf(name))).toMatchObject({ status: 'confirmed', lines, metadata });
    });

    test('a hold that ran out meanwhile expires, unless its confirm was in time', async () => {
      await outcomeOf('confirmInTime');
      await until(async () => (await api.get(orderOf('shortHold'))).status === 'expired');
      expect(await api.get('/v1/items/seat')).toMatchObject({ available: 1, held: 0, sold: 1 });
    });

    test.each([
      ['limit_reached', { sku: 'tee', variant: 'L' }],
      ['not_open', { sku: '운동화' }],
      ['closed', { sku: 'past' }],
    ])('the rules of an item still refuse with %s', async (reason, line) => {
      const job = await api.run('/v1/purchases', { ...line, userId: 'ada' });
      expect(job).toMatchObject(rejected(reason));
    });

    test('a cart checks out', async () => {
      const job = await api.run('/v1/checkouts', { userId: 'di' });
      expect(job).toMatchObject(succeeded({ lines: release.reads['/v1/carts/di'].data }));
      await until(async () => expect(await cartOf('di')).toEqual([]));
    });

    test('a coupon goes on from its claims', async () => {
      const run = (what, userId) => api.run(`/v1/coupons/SAVE10/${what}`, { userId });
      expect(await run('claims', 'ada')).toMatchObject(rejected('limit_reached'));
      expect(await run('claims', 'di')).toMatchObject(succeeded({ rank: 4 }));
      expect(await run('redemptions', 'ada')).toMatchObject(rejected('already_redeemed'));
      expect(await run('redemptions', 'bo')).toMatchObject(succeeded({ rank: 2 }));
    });
  });

  describe('verification', () => {
    test('a pending code passes and can be consumed', async () => {
      await checkAndConsume(email('pending'), release.codes.pending);
      const { channel, to } = release.jobs.smsCode.result;
      await checkAndConsume({ channel, to }, release.codes.sms);
    });

    test.each(['passedCheck', 'check'])('the id from %s can be consumed once', async (name) => {
      const route = `/v1/verifications/${(await outcomeOf(name)).result.verificationId}/consume`;
      expect(await api.run(route)).toMatchObject(succeeded());
      expect(await api.run(route)).toMatchObject(rejected('already_consumed'));
    });

    test('a member is still registered', async () => {
      const job = await api.run('/v1/verifications', email('member'));
      expect(job).toMatchObject(rejected('already_registered'));
    });
  });

  describe('deliveries', () => {
    const savedDeliveries = (status) =>
      release.reads['/v1/deliveries'].data.filter((delivery) => delivery.status === status);
    const webhookOf = ({ id }) => hooks.messages.find((it) => it.headers['webhook-id'] === id);

    async function expectWebhookOf(name, status) {
      const delivery = savedDeliveries(status).find(({ jobId }) => jobId === release.jobs[name].id);
      const { raw, headers } = await until(() => webhookOf(delivery) ?? false);
      expect(new Webhook(SIGNING_SECRET).verify(raw, headers)).toMatchObject({
        type: 'order.confirmed',
        data: release.reads[orderOf(name)],
      });
    }

    test.each(['waiting', 'queued'])('the code for %s is mailed, and passes', async (name) => {
      await checkAndConsume(email(name), await mail.code(email(name).to));
    });

    test('a queued webhook goes out with its id', () => expectWebhookOf('webhookQueued', 'queued'));

    test('a failed webhook can be sent again', async () => {
      await api.accept(`/v1/deliveries/${savedDeliveries('failed')[0].id}/resend`);
      await expectWebhookOf('webhookFailed', 'failed');
    });

    test('all that were queued are sent, and none that were sent go out again', async () => {
      await until(async () => {
        const { data } = await api.get('/v1/deliveries?status=sent&limit=1000');
        const queued = savedDeliveries('queued').map(({ id }) => id);
        expect(data.map(({ id }) => id)).toEqual(expect.arrayContaining(queued));
      });
      expect(savedDeliveries('sent').filter(webhookOf)).toEqual([]);
      expect([...mail.to(email('pending').to), ...sms.messages]).toEqual([]);
    });
  });

  test.each([
    ['failedOwn', { balance: 7 }],
    ['failedBuiltIn', { status: 'confirmed' }],
    ['toFail', { status: 'confirmed' }],
  ])('the failed job %s can be submitted again', async (name, result) => {
    const { id } = await outcomeOf(name);
    expect(await api.run(`/v1/jobs/${id}/resubmit`)).toMatchObject(succeeded(result));
  });

  describe('used idempotency keys', () => {
    test('a repeat gets the first answer and applies nothing', async () => {
      for (const name of ['purchase', 'checkout', 'cartCheckout', 'deposit', 'code', 'cartAdd']) {
        const answer = await repeat(name, { prefer: 'wait=30' });
        expect({ [name]: answer }).toMatchObject({ [name]: release.keyed[name].answer });
      }
      // A repeat may be answered from the record while its copy is still in line.
      await until(async () => (await api.get('/v1/lanes')).data.every(({ depth }) => depth === 0));
      expect(await api.get('/v1/items/key')).toMatchObject({ sold: 3 });
      expect(await balanceOf('rent')).toBe(105);
      expect(await cartOf('fay')).toMatchObject([{ sku: 'cap', quantity: 2 }]);
      expect(mail.to(email('keyed').to)).toEqual([]);
    });

    test.each(['purchase', 'cartAdd'])('the key %s refuses another request', async (name) => {
      const { route, input } = release.keyed[name];
      const headers = { 'idempotency-key': name, prefer: 'wait=30' };
      const reply = await api.send('POST', route, { ...input, quantity: 3 }, headers);
      expect(reply).toMatchObject({ status: 422, body: { code: 'idempotency_key_reused' } });
    });
  });

  test('the audit passes', async () => {
    expect(await keylane(['audit'], env)).toMatchObject({ code: 0 });
  });
});
