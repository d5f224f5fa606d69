// Wallet transfers over two keys, in the simple form: one async handler a job.
// Create the tables in wallets.sql, then run: keylane dev --operations wallets.mjs
import { defineOperation, identifier, reject, succeed, z } from 'keylane';

const amount = z.int().min(1).max(1_000_000_000);
const walletKey = (id) => `wallet:${id}`;

export const deposit = defineOperation({
  name: 'deposit',
  summary: 'Pay into a wallet, opening it if it is new',
  admin: true,
  schema: z.strictObject({ wallet: identifier, cents: amount }),
  keys: ({ wallet }) => walletKey(wallet),
  async handle(trx, { input: { wallet, cents } }) {
    const [row] = await trx('wallets')
      .insert({ id: wallet, cents })
      .onConflict('id')
      .merge({ cents: trx.raw('wallets.cents + excluded.cents') })
      .returning('cents');
    return succeed({ balance: Number(row.cents) });
  },
});

export const transfer = defineOperation({
  name: 'transfer',
  summary: 'Move money between two wallets',
  schema: z
    .strictObject({ from: identifier, to: identifier, cents: amount })
    .refine(({ from, to }) => from !== to, { path: ['to'], error: 'must differ from "from"' }),
  keys: ({ from, to }) => [walletKey(from), walletKey(to)],
  async handle(trx, { id, input: { from, to, cents } }) {
    // No other job touches either wallet between this read and the commit.
    const payer = await trx('wallets').where({ id: from }).first();
    if (!payer) return reject('unknown_wallet', { wallet: from });
    const balance = Number(payer.cents);
    if (balance < cents) return reject('insufficient_funds', { balance });

    await trx('wallets').where({ id: from }).decrement('cents', cents);
    const credited = await trx('wallets').where({ id: to }).increment('cents', cents);
    // A refusal undoes this job's writes, so the payer keeps the money.
    if (credited === 0) return reject('unknown_wallet', { wallet: to });

    await trx('transfers').insert({ job_id: id, payer: from, payee: to, cents });
    return succeed({ balance: balance - cents });
  },
});
