// Payouts from wallets, through a bank that limits its callers and sometimes fails.
// Create the tables in ../wallets.sql and tables.sql, start bank.mjs, and then run:
//   keylane dev --operations operations.mjs
import { defineOperation, defineTask, identifier, reject, retryLater, succeed, z } from 'keylane';

export { deposit, transfer } from '../wallets.mjs';

const BANK_URL = process.env.BANK_URL ?? 'http://127.0.0.1:4010';
const CALLS_A_SECOND = Number(process.env.BANK_CALLS_A_SECOND ?? 10);

const request = z.strictObject({
  merchant: identifier,
  wallet: identifier,
  account: identifier,
  cents: z.int().min(1).max(1_000_000_000),
});
const payout = request.extend({ payoutId: z.uuid() });

/** Takes the money out of the wallet. The payment exists if and only if that commits. */
export const withdraw = defineOperation({
  name: 'withdraw',
  summary: 'Pay from a wallet into a bank account',
  schema: request,
  keys: ({ wallet }) => `wallet:${wallet}`,
  async handle(trx, job) {
    const { wallet, cents } = job.input;
    const row = await trx('wallets').where({ id: wallet }).first();
    if (!row) return reject('unknown_wallet');
    if (Number(row.cents) < cents) return reject('insufficient_funds');
    await trx('wallets').where({ id: wallet }).decrement('cents', cents);
    await trx('payouts').insert({ id: job.id, wallet, cents });
    const payment = job.enqueue(pay, { ...job.input, payoutId: job.id });
    return succeed({ payoutId: job.id, paymentJobId: payment.id });
  },
});

/** Both tasks send the payout's id, so the bank pays once however often they call. */
async function callBank(action, { input: { payoutId, account, cents }, signal }, onAnswer) {
  const response = await fetch(`${BANK_URL}/payments/${payoutId}/${action}`, {
    method: 'POST',
    body: JSON.stringify({ account, cents }),
    signal,
  });
  const text = await response.text();
  if (response.status === 429)
    return retryLater(Number(response.headers.get('retry-after') ?? 1) * 1000, { all: true });
  if (!response.ok) throw new Error(`The bank answered ${response.status}`);
  return onAnswer(JSON.parse(text).status);
}

const bankTask = {
  admin: true,
  schema: payout,
  keys: ({ payoutId }) => `payout:${payoutId}`,
  group: ({ merchant }) => merchant,
  timeoutMs: 10_000,
};

export const pay = defineTask({
  ...bankTask,
  name: 'pay',
  attempts: 3,
  rateLimit: { count: CALLS_A_SECOND, perMs: 1000 },
  groupConcurrency: 5,
  run: (job) =>
    callBank('pay', job, (status) => {
      if (status !== 'paid') return reject('refused_by_bank');
      job.enqueue(closePayout, { ...job.input, status: 'paid' });
      return succeed();
    }),
  onFailure(job, ending) {
    // After a time-out, an error or a cancel, nobody knows whether the bank has paid. A refund at
    // once could give the money away twice, so the bank is asked first.
    if (ending.reason === 'refused_by_bank')
      job.enqueue(closePayout, { ...job.input, status: 'refunded' });
    else job.enqueue(stopPayment, job.input);
  },
});

/** The bank either says that it has paid, or promises that it never will. */
export const stopPayment = defineTask({
  ...bankTask,
  name: 'stop-payment',
  attempts: 1000,
  maxBackoffMs: 600_000,
  cancellable: false,
  run: (job) =>
    callBank('stop', job, (status) => {
      job.enqueue(closePayout, { ...job.input, status: status === 'paid' ? 'paid' : 'refunded' });
      return succeed();
    }),
});

export const closePayout = defineOperation({
  name: 'close-payout',
  admin: true,
  cancellable: false,
  schema: payout.extend({ status: z.enum(['paid', 'refunded']) }),
  keys: ({ wallet }) => `wallet:${wallet}`,
  async handle(trx, { input: { payoutId, wallet, cents, status } }) {
    const pending = trx('payouts').where({ id: payoutId, status: 'pending' });
    if ((await pending.update({ status })) === 0) return reject('already_closed');
    if (status === 'refunded') await trx('wallets').where({ id: wallet }).increment('cents', cents);
    return succeed();
  },
});

export const closeBooks = defineOperation({
  name: 'close-books',
  summary: 'Note where all the money is',
  admin: true,
  schedule: { cron: process.env.CLOSING_CRON ?? '30 2 * * *', timeZone: 'Europe/Berlin' },
  schema: z.strictObject({}),
  keys: () => 'books',
  async handle(trx, { id, acceptedAt }) {
    // One statement sees one moment, so the sums agree while payouts go on.
    await trx.raw(
      `insert into closings select ?, ?,
         (select coalesce(sum(cents), 0) from wallets),
         coalesce(sum(cents) filter (where status = 'pending'), 0),
         coalesce(sum(cents) filter (where status = 'paid'), 0)
       from payouts`,
      [id, acceptedAt],
    );
    return succeed();
  },
});
