import { defineOperation, defineTask, succeed, z } from '../../../../index';
import { embed, stackPerTest } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const t = stackPerTest();
let seen;
beforeEach(async () => {
  seen = [];
  await t.stack.open();
});

const see = ({ input }) => (seen.push(input), succeed(input));
const FORMS = {
  handle: (common) => defineOperation({ ...common, handle: async (_trx, job) => see(job) }),
  ledger: (common) =>
    defineOperation({
      ...common,
      ledger: { read: async () => ({}), changes: () => [] },
      decide: (_state, job) => see(job),
    }),
  task: (common) => defineTask({ ...common, run: async (job) => see(job) }),
};

describe.each(Object.keys(FORMS))('in the form %s', (form) => {
  const deploy = (fields, { worker = true, keys = ({ wallets = ['ada'] }) => wallets } = {}) => {
    const schema = z.object({ wallets: z.array(z.string()).optional(), ...fields });
    return embed(t.stack, { operations: [FORMS[form]({ name: 'pay', schema, keys })], worker });
  };
  const untilWaiting = (keylane, { id }) =>
    until(async () =>
      expect((await keylane.job(id)).waitingFor.error).toMatch(/knows this definition/),
    );

  test('text waits while the worker wants an integer, and runs after a rollback', async () => {
    const job = await (
      await deploy({ cents: z.string() }, { worker: false })
    ).submit('pay', { cents: '500' });
    const newer = await deploy({ cents: z.int() });
    await untilWaiting(newer, job);
    expect(seen).toEqual([]);
    await deploy({ cents: z.string() });
    expect((await newer.wait(job.id)).result).toEqual({ cents: '500' });
  });

  test("a queued job gets the worker's defaults, and its transforms only once", async () => {
    const cents = z.number().transform((euros) => euros * 100);
    const job = await (await deploy({ cents }, { worker: false })).submit('pay', { cents: 5 });
    const newer = await deploy({ cents, fee: z.int().default(7) });
    expect((await newer.wait(job.id)).result).toEqual({ cents: 500, fee: 7 });
  });

  test('a job waits if the worker would give it other keys', async () => {
    const older = await deploy({}, { worker: false });
    const job = await older.submit('pay', {});
    await deploy({ fee: z.int().default(7) }, { keys: () => ['other'] });
    await untilWaiting(older, job);
  });

  test('after a rollback, a scheduled job with a default that nobody sent simply runs', async () => {
    const newer = await deploy({ memo: z.string().default('') }, { worker: false });
    const job = await newer.submit('pay', {}, { runAt: new Date() });
    expect((await (await deploy({})).wait(job.id)).result).toEqual({});
  });

  test('a scheduled job that no worker can run holds up no key, and runs once one can', async () => {
    const fields = { memo: z.string().optional() };
    const newer = await deploy(fields, { worker: false });
    const job = await newer.submit(
      'pay',
      { memo: 'rent', wallets: ['0', '1'] },
      { runAt: new Date() },
    );
    const older = await deploy({});
    await untilWaiting(older, job);
    const later = await Promise.all(
      range(5).map((n) => older.run('pay', { wallets: [`${n}`, `${n + 1}`] })),
    );
    expect(tally(later)).toEqual({ succeeded: 5 });
    await until(async () => (await countParked(t.stack)) === 0);
    await deploy(fields);
    expect((await older.wait(job.id)).result.memo).toBe('rent');
  });
});
