import assert from 'node:assert/strict';
import { Client } from 'pg';
import { until } from '../../support/until';
import { DEPOSIT, expiresAt, inDays, linesOf, own, soon, TOP_UP, TRANSFER } from '../requests';

/** Locks rows as another program might, until the fixture has been saved. */
export async function holdLock({ scratch, postgres }, rows) {
  const client = new Client(postgres.url);
  await client.connect();
  scratch.adopt({ stop: () => client.end() });
  await client.query('begin');
  const { rowCount } = await client.query(`select from ${rows} for update`);
  assert.ok(rowCount > 0);
}

const isParked = ({ waitingFor }) => waitingFor !== undefined;
const isStuck = { check: ({ waitingFor }) => Boolean(waitingFor?.error) };

/** Submits a job, and waits until it is parked and reads as the check wants. */
export async function park(r, name, route, input, { check = isParked, ...options } = {}) {
  const { id } = await r.queue(name, route, input, options);
  await until(async () => check(await r.api.get(`/v1/jobs/${id}`)));
}

export async function lockRows(r, release) {
  for (const wallet of ['locked', 'beside', 'payer', 'payee', 'handled']) {
    await r.succeed(DEPOSIT, { wallet, cents: 10 });
  }
  await holdLock(release, `wallets where id in ('locked', 'payee', 'handled')`);
  await holdLock(release, `keylane.stock where sku = 'vase'`);

  const withKey = { ...isStuck, headers: { 'idempotency-key': 'stuck' } };
  await park(r, 'stuck', DEPOSIT, { wallet: 'locked', cents: 1 }, withKey);
  await park(r, 'expiredParked', DEPOSIT, { wallet: 'locked', cents: 50 }, expiresAt(soon()));
  await park(r, 'handleBehind', TOP_UP, { wallet: 'locked' }, expiresAt(inDays(1)));
  await park(r, 'transferBehind', TRANSFER, { from: 'locked', to: 'beside', cents: 101 });
  await park(r, 'behindTransfer', DEPOSIT, { wallet: 'beside', cents: 2 });

  await park(r, 'stuckTransfer', TRANSFER, { from: 'payer', to: 'payee', cents: 4 }, isStuck);
  await park(r, 'behindPayer', DEPOSIT, { wallet: 'payer', cents: 1 });
  await park(r, 'behindPayee', DEPOSIT, { wallet: 'payee', cents: 1 });
  await park(r, 'stuckHandle', TOP_UP, { wallet: 'handled', amount: 2 }, isStuck);

  await park(r, 'stuckPurchase', '/v1/purchases', { sku: 'vase', userId: 'ada' }, isStuck);
  await park(r, 'soldOutBehind', '/v1/purchases', { sku: 'vase', userId: 'cy' });
  await park(r, 'cancelBehind', r.orderRoute('vaseHeld', 'cancel'));
  await park(r, 'checkoutBehind', '/v1/checkouts', { userId: 'di', lines: linesOf('vase', 'pin') });
}

export async function leaveUnknownOperation(r) {
  for (const name of ['unknown', 'unknownToFail']) {
    await r.succeed(DEPOSIT, { wallet: name, cents: 10 });
    await park(r, name, own('empty'), { wallet: name }, isStuck);
    await park(r, `${name}Behind`, DEPOSIT, { wallet: name, cents: 1 });
  }
}

export async function failAfterCommit(r, { bank }) {
  bank.answer = () => ({ status: 503 });
  await r.queue('reward', own('reward'), { wallet: 'rewarded' });
  await park(r, 'behindReward', DEPOSIT, { wallet: 'rewarded', cents: 1 }, isStuck);
}
