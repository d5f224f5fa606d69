import {
  defineOperation,
  defineTask,
  endpoint,
  backgroundFamily,
  enqueueJobs,
  succeed,
  z,
} from '../../../index';
import { lanesOf } from '../../support/promises';
import { embed, serve, stackPerTest } from '../../support/stack';
import { until } from '../../support/until';

const t = stackPerTest();
const pay = defineOperation({
  name: 'pay',
  schema: z.object({}),
  keys: () => 'wallet',
  handle: async () => succeed(),
});
const ENGINE_TABLES =
  'binding deployment jobs lanes lifetimes line_entries lines migrations schedules task_starts timers waiting waiting_jobs'.split(
    ' ',
  );

test("a wallet service has none of the shop's lanes or metrics, and never touches a feature's table", async () => {
  await t.stack.open({ KEYLANE_FEATURES: 'none' });
  const tables = await t.stack.sql(
    `select tablename from pg_tables where schemaname = 'keylane' and tablename <> all(?)`,
    [ENGINE_TABLES],
  );
  await t.stack.sql(`drop table ${tables.map(({ tablename }) => `keylane.${tablename}`)} cascade`);
  await t.stack.worker({ operations: [pay] });
  const api = await t.stack.api({ operations: [pay] });
  expect((await api.run('/v1/operations/pay', {})).status).toBe('succeeded');
  expect((await lanesOf(api)).filter(({ name }) => !name.startsWith('operations'))).toEqual([]);
  expect(await api.get('/metrics')).not.toMatch(/sales|purchase|verification|deliver|webhook/);

  await t.stack.sql(`update keylane.schedules set through = through - interval '1 hour'`);
  const schedules = await t.stack.sql('select type from keylane.schedules order by 1');
  expect(schedules.map(({ type }) => type)).toEqual([
    'sweep.expire-jobs',
    'sweep.prune-jobs',
    'sweep.prune-task-starts',
  ]);
  expect(t.stack.logs.filter(({ level }) => level >= 40)).toEqual([]);
});

test("a feature of one's own has the hooks that the built-in ones have", async () => {
  await t.stack.open();
  await t.stack.sql('create table receipts (job uuid, owner text)');
  const printed = [];
  const print = defineTask({
    name: 'print',
    family: backgroundFamily,
    schema: z.object({ job: z.string() }),
    keys: () => [],
    run: async ({ input }) => void printed.push(input.job),
  });
  const receipts = {
    name: 'receipts',
    operations: () => [print],
    endpoints: () => [
      endpoint({
        method: 'get',
        path: '/v1/receipts',
        summary: 'List',
        handle: async () => printed,
      }),
    ],
    recordBatch: (_settings, decided) =>
      decided
        .filter(({ job }) => job.type === 'pay')
        .flatMap(({ job }) => [
          { sql: `insert into receipts values (?, 'ada')`, values: [job.id] },
          ...enqueueJobs([{ operation: print, input: { job: job.id } }]),
        ]),
    erasure: {
      steps: [
        async ({ db }, { person }) => (
          await db('receipts').where({ owner: person.userId }).delete(),
          'done'
        ),
      ],
    },
  };
  const keylane = await embed(t.stack, { operations: [pay], features: ['erasure', receipts] });
  const api = await serve(t.stack, keylane);
  const { id } = await keylane.run(pay, {});
  await until(async () => expect(await api.get('/v1/receipts')).toEqual([id]));
  expect(await t.stack.sql('select from receipts')).toHaveLength(1);
  const erasure = await api.accept('/v1/erasures', { userId: 'ada' });
  await until(async () => (await api.get(`/v1/erasures/${erasure.id}`)).status === 'done');
  expect(await t.stack.sql('select from receipts')).toEqual([]);
});
