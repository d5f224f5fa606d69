import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Command, ROOT } from '../support/command';
import { expectCleanAudit } from '../support/promises';
import { stackPerTest } from '../support/stack';
import { range, until } from '../support/until';

const t = stackPerTest();
const example = (name) => path.join(ROOT, 'examples', name);
const FATES = { good: 'paid', flaky: 'paid', silent: 'paid', closed: 'refunded', down: 'refunded' };
const WALLETS = range(6).map((index) => `w${index}`);
const DEPOSIT = 10_000;

async function open() {
  const limit = { BANK_CALLS_A_SECOND: '40' };
  const program = [process.execPath, example('payouts/bank.mjs')];
  const bank = t.stack.adopt(new Command(program, { env: { ...limit, BANK_PORT: '0' } }));
  await bank.untilPrinted(/http:\S+\n/);
  const BANK_URL = /http:\S+/.exec(bank.output)[0];
  await t.stack.open({ ...limit, BANK_URL, CLOSING_CRON: '* * * * * *', KEYLANE_LEASE_MS: '1000' });
  for (const tables of ['wallets.sql', 'payouts/tables.sql'])
    await t.stack.sql(readFileSync(example(tables), 'utf8'));
  const args = ['--operations', example('payouts/operations.mjs')];
  const [api, ...workers] = await Promise.all([
    t.stack.apiProcess({ args }),
    ...range(2).map(() => t.stack.workerProcess({ args })),
  ]);
  return { api, workers, readBank: async () => (await fetch(BANK_URL)).json() };
}

test('money is conserved while the bank limits and fails, and workers are killed', async () => {
  const { api, workers, readBank } = await open();
  for (const wallet of WALLETS) await api.run('/v1/operations/deposit', { wallet, cents: DEPOSIT });
  const funded = new Date();
  const requests = range(100).map((index) => ({
    merchant: `m${index % 3}`,
    wallet: WALLETS[index % WALLETS.length],
    account: Object.keys(FATES)[index % 5],
    cents: 100 + index,
  }));
  const jobs = await Promise.all(requests.map((it) => api.accept('/v1/operations/withdraw', it)));
  for (const [round, calls] of [10, 60, 120].entries()) {
    await until(async () => (await readBank()).calls.answered >= calls);
    await workers[round % 2].kill();
    await workers[round % 2].start();
  }
  const closed = () => t.stack.sql(`select id, status from payouts where status <> 'pending'`);
  await until(async () => expect(await closed()).toHaveLength(requests.length), 90_000);

  const { payments } = await readBank();
  const statusOf = new Map((await closed()).map(({ id, status }) => [id, status]));
  const balances = Object.fromEntries(WALLETS.map((wallet) => [wallet, DEPOSIT]));
  for (const [index, { wallet, account, cents }] of requests.entries()) {
    const { id } = jobs[index];
    expect([account, statusOf.get(id)]).toEqual([account, FATES[account]]);
    expect(payments[id].status === 'paid').toBe(FATES[account] === 'paid');
    if (FATES[account] === 'paid') balances[wallet] -= cents;
  }
  const wallets = await t.stack.sql('select id, cents::int from wallets');
  expect(Object.fromEntries(wallets.map(({ id, cents }) => [id, cents]))).toEqual(balances);

  const totals = await t.stack.sql(
    'select distinct (in_wallets + pending + paid)::int as cents from closings where closed_at > ?',
    [funded],
  );
  expect(totals).toEqual([{ cents: DEPOSIT * WALLETS.length }]);

  const again = await api.accept('/v1/jobs/resubmit', { type: 'pay' });
  expect(again).toMatchObject({ resubmitted: 0, skipped: { compensated: 40 } });
  await expectCleanAudit(t.stack);
}, 150_000);
