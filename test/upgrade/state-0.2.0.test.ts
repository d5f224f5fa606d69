// The state that release 0.2.0 left in both stores, opened by this checkout. scenario-0.2.0/ says
// how each named job came about. The tests see only what a user sees, so that they hold whatever
// becomes of Keylane's tables and Redis keys.
import { createHmac, hash } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { keylane } from '../support/command';
import { Receiver, SIGNING_SECRET } from '../support/providers';
import { Stack } from '../support/stack';
import { range, until } from '../support/until';
import { sql } from './fixture';
import { rejected, succeeded } from './outcomes';
import { DEPOSIT, email, inDays, own, PHONES, runAt, sms as phone } from './requests';
import { moduleArgs, MODULES, settingsWith } from './scenario-0.2.0/deployment';
import { upgradeFrom } from './upgrade';

const stack = new Stack();
const bank = new Receiver();
let env, args, api, release, mail, sms, hooks;

beforeAll(async () => {
  ({ env, args, release, mail, sms, hooks } = await upgradeFrom('0.2.0', stack));
  await stack.adopt(bank).start();
  Object.assign(env, settingsWith(bank, env.KEYLANE_WEBHOOK_URLS));
  args.push(...moduleArgs(MODULES.known));
  api = await stack.apiProcess({ env, args: [...args, ...moduleArgs(MODULES.newer)] });
  await api.untilReady();
});
afterAll(() => stack.stop());

const balance = (cents) => succeeded({ balance: cents });
const confirmed = succeeded({ status: 'confirmed' });
const failedByAdmin = { status: 'failed', error: expect.stringMatching(/^Failed by an admin/) };

const jobRoute = (name) => `/v1/jobs/${release.jobs[name].id}`;
const orderOf = (name) => `/v1/orders/${release.jobs[name].result.orderId}`;
const outcomeOf = (name) => api.settled({ id: release.jobs[name].id, status: 'queued' });
const listOf = async (route) => (await api.get(route)).data;
const callsOf = (name) => bank.requests.filter(({ id }) => id === release.jobs[name].id);

async function balanceOf(wallet) {
  const rows = await sql(env.DATABASE_URL, 'select id, cents::int from wallets');
  return rows.find(({ id }) => id === wallet)?.cents;
}

function repeat(name, headers = {}) {
  const { route, input } = release.keyed[name];
  return api.accept(route, input, { 'idempotency-key': name, ...headers });
}

/** Makes one test for each job, of its outcome and of what it has kept from its acceptance. */
function testOutcomes(outcomes) {
  test.each(Object.entries(outcomes))('%s has its outcome', async (name, outcome) => {
    const { id, type, acceptedAt, runAt } = release.reads[jobRoute(name)];
    const job = await outcomeOf(name);
    expect(job).toMatchObject({ id, type, acceptedAt: runAt ?? acceptedAt, ...outcome });
    if (name in release.references) expect(job.result.reference).toBe(release.references[name]);
  });
}

describe('before a worker starts', () => {
  test('every read gives what the release gave', async () => {
    for (const [route, answer] of Object.entries(release.reads)) {
      // The docs promise `ahead` only roughly.
      const expected = 'ahead' in answer ? { ...answer, ahead: expect.any(Number) } : answer;
      expect({ [route]: await api.get(route) }).toMatchObject({ [route]: expected });
    }
  });

  test('a first visit to the order changes gives every order', async () => {
    const orders = await listOf('/v1/orders');
    expect(orders.length).toBeGreaterThan(5);
    expect(await listOf('/v1/orders/changes')).toEqual(orders);
  });

  test('each lane holds as much as it did, and is paused if it was', async () => {
    const data = await listOf('/v1/lanes');
    const lanes = release.lanes.map(({ name }) => data.find((lane) => lane.name === name));
    expect(lanes).toMatchObject(release.lanes);
  });
});

describe('once a worker runs', () => {
  let worker, whilePaused, balanceAtReward;

  beforeAll(async () => {
    bank.answer = async ({ id }) => {
      if (id === release.jobs.reward.id) balanceAtReward ??= await balanceOf('rewarded');
    };
    worker = await stack.workerProcess({ env, args });
    await outcomeOf('send');
    const routes = [jobRoute('copied'), `/v1/erasures/${release.erasures.zoe}`];
    whilePaused = await Promise.all(
      routes.map((route) => api.send('GET', route, undefined, { prefer: 'wait=3' })),
    );
    await api.accept('/v1/lanes/resume');
  });

  test('the paused lane holds its jobs, and the erasure that waits for one of them', () => {
    expect(whilePaused.map(({ body }) => body.status)).toEqual(['queued', 'running']);
  });

  describe('parked jobs', () => {
    testOutcomes({
      stuck: balance(11),
      expiredParked: rejected('job_expired'),
      handleBehind: balance(111),
      transferBehind: balance(10),
      behindTransfer: balance(113),
      behindParked: balance(410),
      stuckTransfer: balance(6),
      behindPayer: balance(7),
      behindPayee: balance(15),
      stuckHandle: balance(210),
      stuckPurchase: confirmed,
      soldOutBehind: rejected('sold_out'),
      cancelBehind: succeeded({ status: 'cancelled' }),
      checkoutBehind: confirmed,
      unknownToFail: failedByAdmin,
      unknownToFailBehind: balance(11),
      behindReward: balance(6),
    });

    test('one whose repeat was still in the lane is applied once', async () => {
      expect(await api.run(DEPOSIT, { wallet: 'locked', cents: 1 })).toMatchObject(balance(411));
    });

    test('an afterCommit that kept failing runs again, before the next job of its key', async () => {
      await outcomeOf('behindReward');
      expect(balanceAtReward).toBe(5);
      expect(await api.get(jobRoute('reward'))).toMatchObject(release.reads[jobRoute('reward')]);
    });
  });

  describe('tasks', () => {
    const topics = ['balance', 'limit'];

    testOutcomes({
      rested: succeeded({ topics }),
      restedBehind: balance(100),
      running: succeeded({ topics }),
      runningBehind: balance(100),
      untriedTask: succeeded({ topics: ['next'] }),
      toStop: rejected('job_cancelled'),
      toStopBehind: balance(100),
      queuedTask: succeeded({ topics }),
    });

    test.each([
      ['rested', [{ attempt: 2 }]],
      ['running', [{ wallet: 'running' }]],
      ['untriedTask', [{ attempt: 1 }]],
      ['toStop', []],
    ])('%s makes the calls %j', async (name, calls) => {
      await outcomeOf(name);
      expect(callsOf(name)).toMatchObject(calls);
    });

    test('the one that was running is done before the jobs behind it', async () => {
      const jobs = await Promise.all(['running', 'runningBehind', 'untriedTask'].map(outcomeOf));
      const sequences = jobs.map(({ sequence }) => sequence);
      expect(sequences).toEqual(sequences.toSorted((a, b) => a - b));
      const calls = bank.requests.filter(({ wallet }) => wallet === 'running');
      expect(calls.map(({ id }) => id)).toEqual([jobs[0].id, jobs[2].id]);
    });

    test('one whose rest is not over keeps resting, and holds its key until it is cancelled', async () => {
      await outcomeOf('rested');
      const { retryAt } = release.reads[jobRoute('resting')];
      expect(await api.get(jobRoute('resting'))).toMatchObject({ failedAttempts: 1, retryAt });
      expect(await api.get(jobRoute('restingBehind'))).toMatchObject({ status: 'queued' });
      expect(await api.accept(`${jobRoute('resting')}/cancel`)).toMatchObject({ cancelled: true });
      expect(await outcomeOf('restingBehind')).toMatchObject(balance(100));
      expect(callsOf('resting')).toEqual([]);
    });
  });

  describe('scheduled jobs', () => {
    testOutcomes({
      dueFirst: balance(100),
      dueSecond: balance(101),
      expiredTimer: rejected('job_expired'),
      dueFollowUp: balance(700),
      copied: confirmed,
      copiedAndCancelled: rejected('job_cancelled'),
    });

    test('of two with copies in a lane, one buys once and the cancelled one not at all', async () => {
      const behind = await outcomeOf('zoeQueued');
      expect(behind).toMatchObject(confirmed);
      expect((await outcomeOf('copied')).sequence).toBeLessThan(behind.sequence);
      expect(await listOf('/v1/orders?userId=copied')).toHaveLength(1);
      expect(await listOf('/v1/orders?userId=copiedAndCancelled')).toEqual([]);
    });

    test('one whose time has not come is known by its key, and can be cancelled', async () => {
      const { id, runAt: time } = release.keyed.later.answer;
      const again = await repeat('later', runAt(inDays(2)).headers);
      expect(again).toMatchObject({ id, status: 'queued', runAt: time });
      expect(await api.accept(`/v1/jobs/${id}/cancel`)).toMatchObject({ cancelled: true });
      expect(await balanceOf('saver')).toBeUndefined();
    });

    test('a follow-up that is enqueued again under its key is the same job', async () => {
      const { id, runAt } = release.jobs.laterFollowUp;
      const job = await api.run(own('subscribe'), { wallet: 'yearly', runAt: inDays(2) });
      expect(job).toMatchObject(succeeded({ followUp: id }));
      const scheduled = await listOf('/v1/scheduled-jobs');
      expect(scheduled.filter(({ key }) => key === 'wallet:yearly')).toMatchObject([{ id, runAt }]);
    });

    test('a hold that ran out meanwhile expires, unless its confirm was in time', async () => {
      expect(await outcomeOf('confirmInTime')).toMatchObject(confirmed);
      await until(async () => (await api.get(orderOf('shortHold'))).status === 'expired');
      expect(await api.get('/v1/items/tent')).toMatchObject({ available: 1, held: 1, sold: 1 });
      expect(await api.run(`${orderOf('held')}/confirm`)).toMatchObject(confirmed);
    });
  });

  describe('jobs in lanes', () => {
    testOutcomes({
      join: succeeded(),
      cartCheckout: succeeded({ lines: [{ sku: 'mug', quantity: 2 }] }),
      send: succeeded(email('queued')),
      check: succeeded(email('sent')),
      firstOfList: balance(100),
      secondOfList: balance(300),
      expiredInLane: rejected('job_expired'),
      cancelledInLane: rejected('job_cancelled'),
      toFail: failedByAdmin,
    });

    const turnsOf = (name) => Promise.all(range(6).map((turn) => outcomeOf(`${name}${turn}`)));

    test.each(['rare', 'scarce'])('the first three who asked get the %s item', async (sku) => {
      const outcomes = range(6).map((turn) => (turn < 3 ? confirmed : rejected('sold_out')));
      expect(await turnsOf(sku)).toMatchObject(outcomes);
    });

    test('deposits and transfers are decided in the order of sending', async () => {
      expect(await turnsOf('flow')).toMatchObject([10, 1, 11, 2, 12, 3].map(balance));
    });

    test('those that were cancelled, failed or too late have no effect', async () => {
      expect(await api.run(DEPOSIT, { wallet: 'untouched', cents: 9 })).toMatchObject(balance(9));
    });

    test('one that was sent twice before the upgrade and once after is applied once', async () => {
      const { id } = release.keyed.twice.answer;
      expect(await api.settled(await repeat('twice'))).toMatchObject({ id, ...balance(100) });
      expect(await api.run(DEPOSIT, { wallet: 'twice', cents: 1 })).toMatchObject(balance(101));
    });
  });

  describe('failed jobs', () => {
    const resubmit = async (name) => api.run(`/v1/jobs/${(await outcomeOf(name)).id}/resubmit`);

    test.each([
      ['failedTopUp', balance(300)],
      ['failedTask', succeeded({ topics: ['a', 'b'] })],
      ['failedPurchase', confirmed],
      ['toFail', succeeded()],
    ])('%s can be submitted again', async (name, outcome) => {
      expect(await resubmit(name)).toMatchObject(outcome);
    });

    test('one that the release submitted again is not submitted a third time', async () => {
      expect(await resubmit('resubmitted')).toMatchObject(release.jobs.resubmission);
      expect(await balanceOf('later')).toBe(100);
    });
  });

  describe('carts', () => {
    test('a checkout that was queued leaves what was added after it', async () => {
      const left = [{ sku: 'mug', quantity: 1 }];
      await until(async () => expect(await listOf('/v1/carts/ed')).toEqual(left));
    });

    test('a repeated add changes nothing, and the cart checks out', async () => {
      await repeat('cartAdd');
      const job = await api.run('/v1/checkouts', { userId: 'di' });
      expect(job).toMatchObject(succeeded({ lines: release.reads['/v1/carts/di'].data }));
    });
  });

  describe('waiting lists', () => {
    const entriesOf = (sku, query = '') => listOf(`/v1/items/${sku}/waitlist${query}`);
    const entryOf = (sku, userId) => api.get(`/v1/items/${sku}/waitlist/${userId}`);
    const userIds = (entries) => entries.map(({ userId }) => userId);

    test('an offer that is still held can be confirmed, and the next buyer keeps waiting', async () => {
      const { orderId } = await entryOf('desk', 'ann');
      expect(await api.run(`/v1/orders/${orderId}/confirm`)).toMatchObject(confirmed);
      expect(await entryOf('desk', 'ben')).toMatchObject({ status: 'waiting', position: 1 });
    });

    test('an offer that lapsed meanwhile passes to the next buyer', async () => {
      await outcomeOf('join');
      await until(async () => (await entryOf('seat', 'ben')).status === 'offered');
      expect(await entryOf('seat', 'ann')).toMatchObject({
        status: 'expired',
        orderStatus: 'expired',
      });
      expect(userIds(await entriesOf('seat'))).toEqual(['cat', 'dan']);
    });

    test('a draw that was made keeps its order', async () => {
      const [next, ...rest] = userIds(release.reads['/v1/items/drawn/waitlist'].data);
      await api.run('/v1/items/drawn/adjustments', { delta: 1 });
      expect(await entryOf('drawn', next)).toMatchObject({ status: 'offered' });
      expect(userIds(await entriesOf('drawn'))).toEqual(rest);
    });

    test('a draw that was made has a record, which says that it may be partial', async () => {
      const stored = ['?status=offered', ''].flatMap(
        (query) => release.reads[`/v1/items/drawn/waitlist${query}`].data,
      );
      expect(await api.get('/v1/items/drawn/draws/1/entries')).toMatchObject({
        draw: { partial: true },
        data: stored.map(({ userId, ticket }, index) => ({ userId, ticket, rank: index + 1 })),
      });
    });

    async function expectFairDraw(sku, latecomers = []) {
      const winners = await until(async () => {
        const offered = await entriesOf(sku, '?status=offered');
        return offered.length > 0 && offered;
      });
      const [{ seed }] = await listOf(`/v1/items/${sku}/draws`);
      expect(hash('sha256', seed)).toBe(release.reads[`/v1/items/${sku}/draws`].data[0].seedHash);
      const ticket = (userId) => createHmac('sha256', seed).update(userId).digest('hex');
      const entrants = [...userIds(release.reads[`/v1/items/${sku}/waitlist`].data), ...latecomers];
      expect(userIds([...winners, ...(await entriesOf(sku))])).toEqual(
        entrants.toSorted((a, b) => (ticket(a) < ticket(b) ? -1 : 1)),
      );
      const { draw, data } = await api.get(`/v1/items/${sku}/draws/1/entries`);
      expect([draw.partial, userIds(data).sort()]).toEqual([undefined, entrants.sort()]);
    }

    test('a draw whose time came meanwhile is made', () => expectFairDraw('opening'));

    test('a draw that is still to come takes entrants, and uses the seed it promised', async () => {
      await api.run('/v1/items/raffle/waitlist', { userId: 'fay', holdSeconds: 900 });
      expect((await listOf('/v1/items/raffle/draws'))[0]).not.toHaveProperty('seed');
      await api.run('/v1/items/raffle', { opensAt: null }, {}, 'PATCH');
      await expectFairDraw('raffle', ['fay']);
    });
  });

  describe('deliveries', () => {
    const saved = () => release.reads['/v1/deliveries'].data;
    const deliveryOf = (name) => saved().find(({ jobId }) => jobId === release.jobs[name].id);
    const webhooksOf = ({ id }) => hooks.requests.filter((it) => it.headers['webhook-id'] === id);

    /** Failed ones are sent again first. Gives the delivery once it has gone out. */
    async function sent(name) {
      const { id, status } = deliveryOf(name);
      if (status === 'failed') await api.accept(`/v1/deliveries/${id}/resend`);
      return until(async () => {
        const delivery = await api.get(`/v1/deliveries/${id}`);
        return delivery.status === 'sent' && delivery;
      });
    }

    test.each(['untried', 'retrying', 'hanging', 'failed'])(
      'the %s webhook goes out once, signed and with its id',
      async (state) => {
        const webhooks = webhooksOf(await sent(`${state}Webhook`));
        const verify = ({ raw, headers }) => new Webhook(SIGNING_SECRET).verify(raw, headers);
        expect(webhooks.map(verify)).toMatchObject([
          { type: 'order.confirmed', data: release.reads[orderOf(`${state}Webhook`)] },
        ]);
      },
    );

    describe.each([
      ['Email', email, () => mail],
      ['Sms', phone, () => sms],
    ])('%s', (kind, recipientOf, inbox) => {
      test.each(['untried', 'retrying', 'failed'])(
        'the %s code goes out once, and passes',
        async (state) => {
          await sent(state + kind);
          const recipient = recipientOf(state);
          expect(inbox().to(recipient.to)).toHaveLength(1);
          const code = await inbox().code(recipient.to);
          const job = await api.run('/v1/verifications/check', { ...recipient, code });
          expect(job).toMatchObject(succeeded(recipient));
        },
      );
    });

    test.each(['Webhook', 'Email', 'Sms'])(
      'retrying%s keeps its count of attempts',
      async (kind) => {
        const { attempts } = await sent(`retrying${kind}`);
        expect(attempts).toBe(deliveryOf(`retrying${kind}`).attempts + 1);
      },
    );

    test('a code that the release sent still passes', async () => {
      const check = { ...phone('sent'), code: release.codes.sms };
      expect(await api.run('/v1/verifications/check', check)).toMatchObject(succeeded());
    });

    test('the endpoint that was behind gets the events that it missed, and no others', async () => {
      const { cursor } = release.reads['/v1/webhooks'].data.find(({ name }) => name === 'partner');
      const missed = await listOf(`/v1/events?types=coupon.*&after=${cursor}`);
      expect(missed).toMatchObject([{ data: { userId: 'bo' } }, { data: { userId: 'cy' } }]);
      await until(() => {
        const got = hooks.requests.filter(({ path }) => path.endsWith('/partner'));
        expect(got.toSorted((a, b) => a.id - b.id)).toMatchObject(missed);
      });
    });

    test('none that were sent go out again', async () => {
      await until(async () => (await listOf('/v1/deliveries?status=queued')).length === 0);
      const sentBefore = saved().filter(({ status }) => status === 'sent');
      expect(sentBefore.flatMap(webhooksOf)).toEqual([]);
      expect([...mail.to(email('sent').to), ...sms.to(PHONES.sent)]).toEqual([]);
    });

    test('a failed webhook about a person who is being erased loses their name', async () => {
      await untilErased('yuri');
      expect(webhooksOf(await sent('yuriBought'))).toMatchObject([{ data: { userId: 'erased' } }]);
    });
  });

  const untilErased = (userId) =>
    until(
      async () => (await api.get(`/v1/erasures/${release.erasures[userId]}`)).status === 'done',
    );

  describe('erasures', () => {
    test.each(['yuri', 'zoe'])('nothing names %s in the end', async (userId) => {
      await untilErased(userId);
      for (const route of ['/v1/events', '/v1/orders', '/v1/admin-changes']) {
        const { data } = await api.get(`${route}?limit=1000`);
        expect(data).not.toEqual([]);
        expect(JSON.stringify(data)).not.toMatch(new RegExp(`["':]${userId}["@]`));
      }
      expect(await listOf(`/v1/carts/${userId}`)).toEqual([]);
    });

    test('one that had not begun covers the queued job, and cancels the scheduled one', async () => {
      await untilErased('zoe');
      const { result } = await outcomeOf('zoeQueued');
      expect((await api.get(`/v1/orders/${result.orderId}`)).userId).toMatch(/^erased:/);
      expect(await api.get(jobRoute('zoeScheduled'))).toMatchObject(rejected('job_cancelled'));
    });
  });

  test('sequences and event ids go on from those of the release', async () => {
    const last = Math.max(...Object.values(release.reads).map(({ sequence = 0 }) => sequence));
    expect((await outcomeOf('stuck')).sequence).toBeGreaterThan(last);
    const { id } = await api.run('/v1/purchases', { sku: 'cap', userId: 'last' });
    const { nextCursor } = release.reads['/v1/events?types=coupon.*'];
    const events = await listOf(`/v1/events?after=${nextCursor}&limit=1000`);
    expect(events.map(({ jobId }) => jobId)).toContain(id);
    expect(events.map(({ jobId }) => jobId)).not.toContain(release.jobs.untriedWebhook.id);
  });

  test('a job of an unknown operation holds its key until a worker knows it', async () => {
    for (const name of ['unknown', 'unknownBehind']) {
      const waiting = { status: 'queued', waitingFor: { key: 'wallet:unknown' } };
      expect(await api.get(jobRoute(name))).toMatchObject(waiting);
    }
    await worker.stop();
    await stack.workerProcess({ env, args: [...args, ...moduleArgs(MODULES.newer)] });
    expect(await outcomeOf('unknown')).toMatchObject(balance(0));
    expect(await outcomeOf('unknownBehind')).toMatchObject(balance(1));
  });

  test('nothing is left waiting, and the audit passes', async () => {
    await until(async () => (await listOf('/v1/lanes')).every(({ depth }) => depth === 0));
    expect(await listOf('/v1/parked')).toEqual([]);
    expect(await keylane(['audit'], env)).toMatchObject({ code: 0 });
  });
});
