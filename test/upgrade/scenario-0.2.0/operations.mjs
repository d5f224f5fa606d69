// A user's own code, which is the same before and after the upgrade. The fixture's jobs were
// accepted by these schemas, so do not change them. Each job has the key of one wallet, and so the
// balances show in which order the jobs were decided.
import { randomUUID } from 'node:crypto';
import { defineOperation, defineTask, identifier, succeed, z } from 'keylane';

const keys = ({ wallet }) => `wallet:${wallet}`;

async function addCents(trx, id, cents) {
  const [row] = await trx('wallets')
    .insert({ id, cents })
    .onConflict('id')
    .merge({ cents: trx.raw('wallets.cents + ?', [cents]) })
    .returning('cents');
  return Number(row.cents);
}

async function callBank(message, signal) {
  const body = JSON.stringify(message);
  const response = await fetch(process.env.BANK_URL, { method: 'POST', body, signal });
  if (!response.ok) throw new Error(`The bank answered ${response.status}`);
}

export const topUp = defineOperation({
  name: 'top-up',
  schema: z.strictObject({
    wallet: identifier,
    // It is sent in euros. A second parse would raise no error, and pay 100 times too much.
    amount: z
      .int()
      .default(1)
      .transform((euros) => euros * 100),
    reference: z.uuid().default(() => randomUUID()),
  }),
  keys,
  handle: async (trx, { input: { wallet, amount, reference } }) =>
    succeed({ balance: await addCents(trx, wallet, amount), reference }),
});

export const subscribe = defineOperation({
  name: 'subscribe',
  schema: z.strictObject({ wallet: identifier, runAt: z.iso.datetime() }),
  keys,
  async handle(_trx, { input: { wallet, runAt }, enqueue }) {
    const options = { runAt, idempotencyKey: `subscription-${wallet}` };
    return succeed({ followUp: enqueue(topUp, { wallet, amount: 7 }, options).id });
  },
});

export const reward = defineOperation({
  name: 'reward',
  schema: z.strictObject({ wallet: identifier }),
  keys,
  handle: async (trx, { input }) => succeed({ balance: await addCents(trx, input.wallet, 5) }),
  afterCommit: (jobs) => Promise.all(jobs.map(({ id }) => callBank({ id }))),
});

const notifying = (name, terms) =>
  defineTask({
    name,
    schema: z.strictObject({
      wallet: identifier,
      // A second parse would refuse the list that the first one made.
      topics: z
        .string()
        .default('balance,limit')
        .transform((text) => text.split(',')),
    }),
    keys,
    timeoutMs: 600_000,
    ...terms,
    async run({ id, input, attempt, signal }) {
      await callBank({ id, attempt, ...input }, signal);
      return succeed({ topics: input.topics });
    },
  });

export const notify = notifying('notify', { backoffMs: 20_000 });
export const notifyHourly = notifying('notify-hourly', { backoffMs: 3_600_000 });
export const notifyOnce = notifying('notify-once', { attempts: 1 });
