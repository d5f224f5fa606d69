import { createKeylane, defineOperation, succeed, z } from '../../index';
import { setPaused } from '../../shared/engine/lanes/control';
import { readSettings } from '../../shared/features';
import { laneOf, laneStatus } from '../support/promises';
import { stackPerTest } from '../support/stack';
import { range, until } from '../support/until';

const t = stackPerTest();

const raise = (trx, state) => trx.raw(`do $$ begin raise sqlstate '${state}'; end $$`);

const SLIPS = {
  none: () => undefined,
  hang: () => new Promise(() => undefined),
  missingTable: (trx) => trx('absent'),
  endlessRace: (trx) => raise(trx, '40001'),
  ownSqlState: (trx) => raise(trx, 'U0001'),
  ungrouped: (trx) => trx.raw('select n, count(*) from notes'),
  tooManyValues: (trx) => trx('notes').whereIn('n', range(70_000)),
  isolation: (trx) => trx.raw('set transaction isolation level serializable'),
  straggler: (trx) =>
    Promise.all([
      trx.raw('select').then(() => Promise.reject(new Error('a bug'))),
      trx.raw('select').then(() => trx('notes').insert({ n: -1 })),
    ]),
  loneEvent: () => ({ events: { type: 'noted', data: {} } }),
};

/** Writes a row after its slip. It also spoils its input, which a second run must not see. */
const note = defineOperation({
  name: 'note',
  schema: z.object({ n: z.int(), slip: z.string(), keys: z.array(z.string()).default(['book']) }),
  keys: ({ keys }) => keys,
  async handle(trx, { input }) {
    const slipped = await SLIPS[input.slip](trx);
    await trx.transaction((inner) => inner('notes').insert({ n: input.n++ }));
    return succeed({}, slipped?.events);
  },
});
const operations = [note];
const notes = async () => (await t.stack.sql('select n from notes order by id')).map(({ n }) => n);

let api;

beforeEach(async () => {
  await t.stack.open();
  await t.stack.sql('create table notes (id serial, n integer)');
  api = await t.stack.api({ operations });
});

/** Queues one batch, in which each slip stands between sound jobs. */
async function surround(slips, env = {}) {
  const jobs = [];
  for (const [n, slip] of ['none', ...slips.flatMap((each) => [each, 'none'])].entries()) {
    jobs.push(await api.accept('/v1/operations/note', { n, slip }));
  }
  const { deployment } = await t.stack.worker({ operations, env });
  return { jobs, deployment };
}

async function expectOnlySlipsFailed(queued) {
  const jobs = await Promise.all(queued.map((job) => api.settled(job)));
  expect(jobs.map(({ status }) => status)).toEqual(
    jobs.map((_, n) => (n % 2 ? 'failed' : 'succeeded')),
  );
  expect(await notes()).toEqual(range(jobs.length).filter((n) => n % 2 === 0));
}

test('a slip that no retry can mend fails its own job, which leaves nothing behind', async () => {
  const slips = [
    'ownSqlState',
    'ungrouped',
    'tooManyValues',
    'isolation',
    'straggler',
    'loneEvent',
  ];
  await expectOnlySlipsFailed((await surround(slips)).jobs);
});

test('a result or event that shares an object with the state keeps what it said then', async () => {
  const count = defineOperation({
    name: 'count',
    schema: z.object({}),
    keys: () => 'counter',
    ledger: { load: async () => ({ n: 0 }), write: async () => undefined },
    decide: (state) => ((state.n += 1), succeed(state, [{ type: 'counted', data: state }])),
  });
  const counter = await t.stack.api({ operations: [count] });
  const queued = await Promise.all(range(3).map(() => counter.accept('/v1/operations/count', {})));
  await t.stack.worker({ operations: [count] });
  const jobs = await Promise.all(queued.map((job) => counter.settled(job)));
  expect(jobs.map(({ result }) => result.n).sort()).toEqual([1, 2, 3]);
  const events = (await counter.get('/v1/events?types=counted')).data;
  expect(events.map(({ data }) => data.n).sort()).toEqual([1, 2, 3]);
});

test('a handler that never returns fails with a time-out', async () => {
  const { jobs } = await surround(['hang'], { KEYLANE_BATCH_TIMEOUT_MS: '3000' });
  await expectOnlySlipsFailed(jobs);
  expect((await api.settled(jobs[1])).error).toBe(
    'The job took longer than its timeoutMs of 3000 ms',
  );
});

test.each(['missingTable', 'endlessRace'])(
  'a key that the slip %s blocks names that job, and goes on once an admin fails it',
  async (slip) => {
    const { jobs } = await surround([slip]);
    await until(async () => (await laneStatus(api, jobs[1])).blockedBy?.jobId === jobs[1].id);
    await api.accept(`/v1/jobs/${jobs[1].id}/fail`);
    await expectOnlySlipsFailed(jobs);
  },
);

test('a checkout does not wait for a lane that only a later checkout needs', async () => {
  const worker = await t.stack.worker();
  const items = await Promise.all(range(20).map((n) => api.run('/v1/items', { sku: n, stock: 9 })));
  await worker.stop();
  const [stuck] = items;
  const [one, two] = items.filter((item) => laneOf(item) !== laneOf(stuck));
  const checkOut = (...bought) =>
    api.accept('/v1/checkouts', { userId: 1, lines: bought.map(({ result }) => result) });
  await setPaused(t.stack.stores.db, true, laneOf(stuck));
  await api.accept('/v1/purchases', { userId: 1, ...stuck.result });
  const [free, held] = [await checkOut(one, two), await checkOut(one, stuck)];
  await t.stack.worker();
  await until(async () => (await api.get(`/v1/jobs/${free.id}`)).status === 'succeeded');
  expect((await api.get(`/v1/jobs/${held.id}`)).status).toBe('queued');
});

test("a job's keys are not its caller's lock keys", async () => {
  const keylane = await createKeylane({
    ...readSettings(t.stack.env),
    log: t.stack.log,
    operations,
  });
  t.stack.adopt({ stop: () => keylane.close() });
  const job = await keylane.withLock('a', {}, () =>
    keylane.run(note, { n: 1, slip: 'none', keys: ['a', 'b'] }),
  );
  expect(job.status).toBe('succeeded');
});
