// What release 0.1.0 is made to do for its fixture. Its tests find each job by its name here.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { otherThan } from '../support/providers';
import { until } from '../support/until';
import { sql } from './fixture';
import { Recorder } from './recorder';
import { withRedis } from './redis-dump';
import { DEPOSIT, email, HOUR_SECONDS, inDays, linesOf, TRANSFER } from './requests';

export const COMMIT = '2c596bb4e9813d82aaa30db45d718216dd6c2c4a';

const SHORT_HOLD_SECONDS = 5;
/** Past the short holds, the dead worker's leases and claims, and the waits between deliveries. */
const DOWNTIME_MS = 12_000;

async function sell(r) {
  const stock = { cap: 20, mug: 20, pen: 20, pin: 20, bag: 20, map: 20, lamp: 1, rare: 1, key: 9 };
  for (const [sku, units] of Object.entries(stock)) {
    await r.succeed('/v1/items', { sku, stock: units });
  }
  const variants = ['M', 'L'].map((name) => ({ name, stock: 10 }));
  const window = { opensAt: inDays(-1), closesAt: inDays(1) };
  await r.succeed('/v1/items', { sku: 'tee', variants, perUserLimit: 2, ...window });
  await r.succeed('/v1/items', { sku: '운동화', stock: 5, opensAt: inDays(1) });
  await r.succeed('/v1/items', { sku: 'past', stock: 5, closesAt: inDays(-1) });
  await r.succeed('/v1/items', { sku: 'seat', stock: 2 });

  const hold = { holdSeconds: HOUR_SECONDS, metadata: { note: 'It\'s a "gift" \\ 선물' } };
  await r.run('bought', '/v1/purchases', { sku: 'tee', variant: 'M', quantity: 2, userId: 'ada' });
  await r.run('refused', '/v1/purchases', { sku: '운동화', userId: 'ada' }, 'not_open');
  await r.run('boughtMulti', '/v1/checkouts', { userId: 'ada', lines: linesOf('cap', 'mug') });
  await r.run('held', '/v1/purchases', { sku: 'cap', userId: 'bo', ...hold });
  for (const name of ['heldMulti', 'heldMultiWithQueuedConfirm']) {
    await r.run(name, '/v1/checkouts', { userId: 'bo', lines: linesOf('cap', 'mug'), ...hold });
  }
  await r.run('cancelled', '/v1/purchases', { sku: 'cap', userId: 'cy', ...hold });
  await r.succeed(r.orderRoute('cancelled', 'cancel'));

  await r.addToCart('di', { sku: 'tee', variant: 'L', quantity: 2 });
  await r.addToCart('di', { sku: 'mug' });
  await r.addToCart('ed', { sku: 'bag', quantity: 2 });
  await r.addToCart('ed', { sku: 'map' });

  await r.succeed('/v1/coupons', { code: 'save-10', quantity: 4, ...window });
  for (const userId of ['ada', 'bo']) await r.succeed('/v1/coupons/SAVE10/claims', { userId });
  await r.run('redeemed', '/v1/coupons/SAVE10/redemptions', { userId: 'ada' });
}

async function verify(r, { mail, sms }) {
  for (const name of ['pending', 'checking', 'passed', 'member']) {
    await r.run(`${name}Code`, '/v1/verifications', email(name));
    r.codes[name] = await mail.code(email(name).to);
  }
  const check = (name, code = r.codes[name]) => ({ ...email(name), code });
  const wrong = check('pending', otherThan(r.codes.pending));
  await r.run('wrongCheck', '/v1/verifications/check', wrong, 'wrong_code');
  await r.run('passedCheck', '/v1/verifications/check', check('passed'));
  const { result } = await r.succeed('/v1/verifications/check', check('member'));
  await r.run('consumed', `/v1/verifications/${result.verificationId}/consume`);

  const sent = await r.run('smsCode', '/v1/verifications', { channel: 'sms', to: '+12025550123' });
  r.codes.sms = await sms.code(sent.result.to);
}

async function runOwnOperations(r) {
  for (const wallet of ['ada', 'bo', 'payer', 'payee', 'rent', 'crash']) {
    await r.succeed(DEPOSIT, { wallet, cents: 100 });
  }
  await r.run('transferred', TRANSFER, { from: 'ada', to: 'bo', cents: 30 });
  await r.run('booked', '/v1/operations/book-seats', { show: 'gala', userId: 1, seats: ['A1'] });
}

async function useIdempotencyKeys(r) {
  const wait = { prefer: 'wait=30' };
  // Fields out of alphabetical order and defaults left out, since both go into the job's id.
  await r.sendWithKey('purchase', '/v1/purchases', { userId: 'ada', sku: 'key' }, wait);
  const checkout = { userId: 'ada', lines: linesOf('key', 'mug') };
  await r.sendWithKey('checkout', '/v1/checkouts', checkout, wait);
  await r.sendWithKey('deposit', DEPOSIT, { wallet: 'rent', cents: 5 }, wait);
  await r.sendWithKey('code', '/v1/verifications', email('keyed'), wait);
  await r.sendWithKey('cartAdd', '/v1/carts/fay/items', { sku: 'cap', quantity: 2 });
  await r.addToCart('gus', { sku: 'key' });
  await r.sendWithKey('cartCheckout', '/v1/checkouts', { userId: 'gus' }, wait);
}

async function failJobs(r, { api, postgres }) {
  await sql(postgres.url, "alter table wallets add constraint closed check (id <> 'late')");
  await r.run('failedOwn', DEPOSIT, { wallet: 'late', cents: 7 }, 'failed');
  await sql(postgres.url, 'alter table wallets drop constraint closed');

  await api.accept('/v1/lanes/pause');
  const job = await r.queue('failedBuiltIn', '/v1/purchases', { sku: 'cap', userId: 'hal' });
  await api.accept(`/v1/jobs/${job.id}/fail`);
  // The worker looks for such requests between its tries of a paused lane, and gives no sign.
  await sleep(1000);
  await api.accept('/v1/lanes/resume');
  r.jobs.failedBuiltIn = await api.settled(job);
  assert.equal(r.jobs.failedBuiltIn.status, 'failed');
}

async function leaveDeliveries(r, { api, mail, hooks }) {
  const noneQueued = async () => (await api.get('/v1/deliveries?status=queued')).data.length === 0;
  await until(noneQueued);
  hooks.answer = () => ({ status: 410 });
  await r.run('webhookFailed', '/v1/purchases', { sku: 'cap', userId: 'ian' });
  await until(noneQueued);

  hooks.answer = () => ({ status: 503 });
  await mail.stop();
  await r.run('webhookQueued', '/v1/purchases', { sku: 'cap', userId: 'jo' });
  await r.run('mailQueued', '/v1/verifications', email('waiting'));
  await until(async () => {
    const { data } = await api.get('/v1/deliveries?status=queued');
    return data.every(({ attempts }) => attempts > 0);
  });
}

/** Kills the worker after a commit that Redis never hears of, so a settled job stays in line. */
async function crashWorker(r, { postgres, redis, worker, api }) {
  for (const name of ['shortHold', 'shortHoldWithQueuedConfirm']) {
    const hold = { sku: 'seat', userId: name, holdSeconds: SHORT_HOLD_SECONDS };
    await r.run(name, '/v1/purchases', hold);
  }
  const hasRows = async (text) => (await sql(postgres.url, text)).length > 0;
  const blocker = new Client(postgres.url);
  await blocker.connect();
  await blocker.query("begin; select from wallets where id = 'crash' for update");
  const { id } = await r.queue('committed', DEPOSIT, { wallet: 'crash', cents: 1 });
  await until(() => hasRows('select from pg_locks where not granted'));
  await redis.kill();
  await blocker.end();
  await until(() => hasRows(`select from keylane.jobs where id = '${id}'`));
  worker.signal('SIGKILL');
  await worker.exited;
  await redis.start();
  await api.untilReady();
}

async function queueJobs(r, { api }) {
  const confirm = r.orderRoute('shortHoldWithQueuedConfirm', 'confirm');
  const { acceptedAt } = await until(() => r.queue('confirmInTime', confirm));
  assert.ok(acceptedAt < r.jobs.shortHoldWithQueuedConfirm.result.expiresAt, 'Too slow; try again');

  await r.queue('firstForLamp', '/v1/purchases', { sku: 'lamp', userId: 'ada' });
  await r.queue('secondForLamp', '/v1/purchases', { sku: 'lamp', userId: 'bo' });
  await r.queue('newItem', '/v1/items', { sku: 'new', stock: 3, closesAt: inDays(1) });
  await r.queue('newLimit', '/v1/items/new', { perUserLimit: 1 }, { method: 'PATCH' });
  await r.queue('newStock', '/v1/items/new/adjustments', { delta: 2 });
  await r.queue('claim', '/v1/coupons/SAVE10/claims', { userId: 'cy' });
  await r.sendWithKey('queuedPurchase', '/v1/purchases', { sku: 'pin', userId: 'ada' });
  const { id } = await r.queue('toFail', '/v1/purchases', { sku: 'pen', userId: 'ada' });
  await api.accept(`/v1/jobs/${id}/fail`);

  await r.queue('beforeCheckout', '/v1/purchases', { sku: 'rare', userId: 'ada' });
  await r.queue('afterPurchase', '/v1/checkouts', { userId: 'bo', lines: linesOf('mug', 'rare') });
  await r.queue('checkout', '/v1/checkouts', { userId: 'cy', lines: linesOf('cap', 'mug') });
  await r.queue('confirmMulti', r.orderRoute('heldMultiWithQueuedConfirm', 'confirm'));
  await r.queue('cartCheckout', '/v1/checkouts', { userId: 'ed' });
  await r.addToCart('ed', { sku: 'bag' });

  await r.queue('send', '/v1/verifications', email('queued'));
  await r.queue('check', '/v1/verifications/check', {
    ...email('checking'),
    code: r.codes.checking,
  });
  await r.queue('register', '/v1/contacts', email('imported'));

  const seats = { show: 'gala', userId: 2, seats: ['A2', 'A1'] };
  await r.queue('booking', '/v1/operations/book-seats', seats);
  await r.queue('beforeTransfer', DEPOSIT, { wallet: 'payer', cents: 400 });
  await r.queue('afterDeposit', TRANSFER, { from: 'payer', to: 'payee', cents: 450 });

  // With these paused, a job of several keys that did not wait for them would surely run first.
  const names = (await api.get('/v1/lanes')).data.map(({ name }) => name);
  for (const name of names.filter((name) => /^(sales|operations)-\d/.test(name))) {
    await api.accept(`/v1/lanes/${name}/pause`);
  }
}

/**
 * A worker that dies while it completes envelopes leaves them in BullMQ's active list. That moment
 * is too short to hit from outside, so this calls the release's own step, once for each busy lane.
 */
async function activateEnvelopes({ folder, redis, api }) {
  const fromRelease = createRequire(path.join(folder, 'dist/index.js'));
  const { Line } = fromRelease('./services/worker/lanes/line');
  const { laneKeys } = fromRelease('./shared/lanes/keys');
  const busy = (await api.get('/v1/lanes')).data.filter(({ depth }) => depth > 1);
  await withRedis(redis.url, async (connection) => {
    for (const { name } of busy) {
      const keys = laneKeys('keylane', name);
      const line = new Line(connection, keys, '');
      await line.activate({ waiting: 1 });
      await line.close();
      assert.equal(await connection.llen(keys.active), 1);
    }
  });
}

/** Route to the release's answer, for everything that can be read. */
async function readEverything({ api, jobs, keyed }) {
  const routes = new Set([
    ...['/v1/items', '/v1/items/tee', '/v1/orders?userId=bo', '/v1/orders?sku=cap'],
    ...['/v1/coupons', '/v1/coupons/SAVE10', '/v1/coupons/SAVE10/claims'],
    ...['di', 'ed', 'fay', 'gus'].map((userId) => `/v1/carts/${userId}`),
    ...['/v1/jobs?status=failed', '/v1/deliveries'],
  ]);
  for (const job of [...Object.values(jobs), ...Object.values(keyed).map((it) => it.answer)]) {
    // The job that is committed but still in line may rightly read as either.
    if (job.id && job !== jobs.committed) routes.add(`/v1/jobs/${job.id}`);
    if (job.result?.orderId) routes.add(`/v1/orders/${job.result.orderId}`);
    if (job.result?.verificationId) routes.add(`/v1/verifications/${job.result.verificationId}`);
  }
  const reads = {};
  for (const route of routes) reads[route] = await api.get(route);
  return reads;
}

/** Leaves the API running and the worker dead. Gives what the release answered. */
export async function playScenario(installed) {
  // Short, so that a delivery which the worker claimed before it died is soon due again.
  const worker = installed.startWorker({ env: { KEYLANE_DELIVERY_TIMEOUT_MS: '2000' } });
  const release = { ...installed, worker, api: await installed.startApi() };
  const r = new Recorder(release.api);
  const steps = [sell, verify, runOwnOperations, useIdempotencyKeys, failJobs, leaveDeliveries];
  for (const step of [...steps, crashWorker, queueJobs]) await step(r, release);
  await activateEnvelopes(release);
  await sleep(DOWNTIME_MS);
  const { data } = await release.api.get('/v1/lanes');
  const lanes = data.map(({ name, depth, paused }) => ({ name, depth, paused }));
  return { jobs: r.jobs, keyed: r.keyed, codes: r.codes, lanes, reads: await readEverything(r) };
}
