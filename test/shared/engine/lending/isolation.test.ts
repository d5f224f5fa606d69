import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { defineOperation, reject, succeed, z } from '../../../../index';
import { never } from '../../../support/providers';
import { embed, stackPerTest } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const t = stackPerTest();

beforeEach(async () => {
  await t.stack.open();
  await t.stack.sql('create table public.notes (n integer)');
});

const notes = async () => (await t.stack.sql('select n from notes order by n')).map(({ n }) => n);
const note = (n) => `insert into notes values (${n})`;

/** Queues one job on one key for each step, and then starts a worker with a single connection. */
async function runSteps(steps, { form = 'handle', timeoutMs = undefined, databasePool = 1 } = {}) {
  const step = (trx, job) => steps[job.input.n](trx, job);
  const operations = steps.map((_, n) =>
    defineOperation({
      name: `step${n}`,
      schema: z.object({ n: z.int() }),
      keys: () => 'one',
      timeoutMs,
      ...(form === 'handle'
        ? { handle: async (trx, job) => succeed({ saw: (await step(trx, job))?.rows?.[0] }) }
        : {
            ledger: { load: (trx, [job]) => step(trx, job), write: async () => undefined },
            decide: (state) => succeed({ saw: state?.rows?.[0] }),
          }),
    }),
  );
  const intake = await embed(t.stack, { operations, worker: false });
  const queued = [];
  for (const [n, operation] of operations.entries())
    queued.push(await intake.submit(operation, { n }));
  await embed(t.stack, { operations, databasePool });
  return Promise.all(queued.map(({ id }) => intake.wait(id, { timeoutMs: 40_000 })));
}

const raw =
  (...texts) =>
  async (trx) => {
    let last;
    for (const text of texts) last = await trx.raw(text);
    return last;
  };
const statuses = (jobs) => jobs.map(({ status }) => status).join(' ');

test('a deferred constraint is checked for each job, as if it were alone', async () => {
  await t.stack.sql(
    'create table slots (slot integer unique deferrable initially deferred, who text)',
  );
  const book = (who) => raw(`insert into slots values (1, '${who}')`);
  const jobs = await runSteps([
    book('ann'),
    book('bob'),
    raw(`delete from slots where who = 'ann'`),
  ]);
  expect(statuses(jobs)).toBe('succeeded failed succeeded');
  expect(jobs[1].error).toMatch(/unique constraint/);
  expect(await t.stack.sql('select from slots')).toEqual([]);
});

test("a deferred trigger runs under its own job's settings", async () => {
  await t.stack.sql(`
    create function check_note() returns trigger language plpgsql as $$ begin
      if new.n::text <> current_setting('app.allowed') then raise 'not allowed'; end if; return null; end $$;
    create constraint trigger checked after insert on notes initially deferred for each row execute function check_note()`);
  const jobs = await runSteps([
    raw('set local app.allowed = 1', note(1)),
    raw('set local app.allowed = 1', note(2)),
  ]);
  expect(jobs).toMatchObject([{ status: 'succeeded' }, { error: 'not allowed' }]);
});

describe.each(['handle', 'ledger'])('in the form %s', (form) => {
  test("one job's tenant does not show the next job any rows", async () => {
    const role = `tenant_${t.stack.env.KEYLANE_REDIS_PREFIX.slice(5)}`;
    await t.stack
      .sql(`create role ${role}; insert into notes values (1); grant usage on schema public to ${role};
      grant select on notes to ${role}; alter table notes enable row level security;
      create policy own on notes using (n::text = current_setting('app.tenant', true))`);
    const read = [`set local role ${role}`, 'select count(*)::int from notes'];
    const jobs = await runSteps(
      [raw(`select set_config('app.tenant', '1', true)`, ...read), raw(...read)],
      { form },
    );
    expect(jobs.map(({ result }) => result.saw.count)).toEqual([1, 0]);
  });

  test('nothing that a job leaves in its session reaches the next', async () => {
    const leave = [
      `set timezone = 'Asia/Seoul'`,
      'create temp table scratch (n integer)',
      'select pg_advisory_lock(7)',
      'prepare mine as select',
      'declare kept cursor with hold for select',
      'listen news',
      'set search_path = nowhere',
    ];
    const look =
      raw(`select current_setting('timezone') as zone, current_setting('search_path') as path,
      to_regclass('scratch') as temp, (select count(*) from pg_prepared_statements) as prepared,
      (select count(*) from pg_cursors where name <> '') as cursors, (select count(*) from pg_listening_channels()) as channels,
      (select count(*) from pg_locks where locktype = 'advisory' and objid = 7 and pid = pg_backend_pid()) as locks`);
    const jobs = await runSteps([look, raw(...leave), look, raw(...leave, 'select 1 / 0'), look], {
      form,
    });
    expect(statuses(jobs)).toBe('succeeded succeeded succeeded failed succeeded');
    expect([jobs[2].result, jobs[4].result]).toEqual([jobs[0].result, jobs[0].result]);
  });

  test('a COMMIT, however it is sent, stores nothing without the outcome', async () => {
    const commits = [
      'COMMIT',
      ' /* a /* b */ */ end work;',
      'begin; select 1; commit',
      `select ';'; -- done\n Commit`,
    ];
    const steps = commits.flatMap((commit, n) => [
      raw(note(n), commit),
      raw(note(n + 10), commit, 'select 1 / 0'),
    ]);
    const refused = [
      'rollback',
      `rollback; ${note(20)}`,
      'commit and chain',
      `prepare transaction 'x'`,
    ];
    const swallow = (text) => (trx) => raw(note(21), text)(trx).catch(() => trx.raw(note(22)));
    const jobs = await runSteps([...steps, ...refused.map(swallow)], { form });
    expect(statuses(jobs)).toBe(
      [...commits.map(() => 'succeeded failed'), ...refused.map(() => 'failed')].join(' '),
    );
    expect(await notes()).toEqual(range(commits.length));
  });

  test('a job that returns with a query under way fails whole', async () => {
    const forgetful = [
      (trx) => void trx.raw(note(2)).then(() => trx.raw(note(3))),
      (trx) => void trx.raw('select pg_sleep(0.05), 1 / 0').then(() => undefined),
    ];
    const steps = forgetful.map((forget) => async (trx) => (await trx.raw(note(1)), forget(trx)));
    const jobs = await runSteps([...steps, raw(note(4))], { form });
    const failed = { error: expect.stringContaining('still under way') };
    expect(jobs).toMatchObject([failed, failed, { status: 'succeeded' }]);
    expect(await notes()).toEqual([4]);
  });

  test('a job that outlasts its timeoutMs fails, in JavaScript or in SQL', async () => {
    const steps = [
      (trx) => trx.raw(note(1)).then(never),
      raw(note(2), 'select pg_sleep(60)'),
      raw(note(3)),
    ];
    const jobs = await runSteps(steps, { form, timeoutMs: 1500, databasePool: 3 });
    const late = { error: 'The job took longer than its timeoutMs of 1500 ms' };
    expect(jobs).toMatchObject([late, late, { status: 'succeeded' }]);
    expect(await notes()).toEqual([3]);
  });
});

test("Drizzle's transactions are savepoints of the job's", async () => {
  const insert = (client, n, then) =>
    drizzle(client).transaction(async (tx) => (await tx.execute(sql.raw(note(n))), then?.(tx)));
  const jobs = await runSteps([
    async (_trx, { client }) => {
      await insert(client, 1);
      await insert(client, 2, (tx) => tx.rollback()).catch(() => undefined);
    },
    (_trx, { client }) =>
      insert(client, 3).then(() => Promise.reject({ code: 'E_NOPE', amount: 5 })),
  ]);
  expect(jobs).toMatchObject([{ status: 'succeeded' }, { error: "{ code: 'E_NOPE', amount: 5 }" }]);
  expect(await notes()).toEqual([1]);
});

test('what cannot be kept apart on one client fails its job', async () => {
  const insert = (client, n) =>
    drizzle(client).transaction(
      async (tx) => (await tx.execute(sql.raw(note(n))), n === 1 && tx.rollback()),
    );
  const jobs = await runSteps([
    (_trx, { client }) => Promise.allSettled([insert(client, 1), insert(client, 2)]),
    async (_trx, { client }) => client.setTypeParser(20, Number),
  ]);
  expect(jobs.map(({ error }) => error)).toEqual([
    expect.stringContaining('open at once'),
    expect.stringContaining('type parser'),
  ]);
  expect(await notes()).toEqual([]);
});

test("a wait for another program's lock does not use up timeoutMs", async () => {
  await t.stack.sql(note(1));
  const other = await t.stack.stores.db.transaction();
  await other('notes').forUpdate();
  const jobs = runSteps([raw('update notes set n = 2')], { timeoutMs: 900, databasePool: 3 });
  await until(async () => (await countParked(t.stack, 'tries >= 2')) > 0).finally(() =>
    other.rollback(),
  );
  expect(statuses(await jobs)).toBe('succeeded');
});

test('a handler that takes 6 s succeeds, in one run', async () => {
  const handler = jest.fn(async (trx) => (await sleep(6000), trx.raw(note(1))));
  expect(statuses(await runSteps([handler], { databasePool: 3 }))).toBe('succeeded');
  expect(handler).toHaveBeenCalledTimes(1);
});

test('a handler that catches every error does not turn a wait for a lock into a refusal', async () => {
  await t.stack.sql(note(1));
  const other = await t.stack.stores.db.transaction();
  await other('notes').forUpdate();
  const take = defineOperation({
    name: 'take',
    schema: z.object({}),
    keys: () => 'one',
    handle: (trx) =>
      trx('notes')
        .delete()
        .then(
          () => succeed(),
          () => reject('gone'),
        ),
  });
  const keylane = await embed(t.stack, { operations: [take] });
  const { id } = await keylane.submit(take, {});
  await until(async () => (await keylane.job(id)).waitingFor?.error ?? false).finally(() =>
    other.rollback(),
  );
  expect((await keylane.wait(id)).status).toBe('succeeded');
});

test('different keys run at once, up to half the pool', async () => {
  let [running, most, open] = [0, 0, undefined];
  const gate = new Promise((resolve) => (open = resolve));
  const wait = defineOperation({
    name: 'wait',
    schema: z.object({ key: z.string() }),
    keys: ({ key }) => key,
    async handle() {
      most = Math.max(most, (running += 1));
      await gate;
      running -= 1;
      return succeed();
    },
  });
  const keylane = await embed(t.stack, { operations: [wait], databasePool: 8 });
  const jobs = Promise.all(range(12).map((n) => keylane.run(wait, { key: `${n}` })));
  await until(async () => running === 4 && (await countParked(t.stack)) === 12).finally(open);
  expect([tally(await jobs), most]).toEqual([{ succeeded: 12 }, 4]);
});

describe('a ledger whose changes are a generator', () => {
  /** It is so large that it is sent before the next statement is made. */
  const large = (n) => ({
    sql: 'insert into notes select ?::integer where length(?) > 0',
    values: [n, 'x'.repeat(100_000)],
  });

  test.each([
    ['throws', () => assert.fail('No more'), 'No more'],
    [
      'gives a COMMIT',
      () => ({ sql: 'commit', values: [] }),
      'must not begin, commit or roll back',
    ],
    ['gives a statement that fails', () => large('one'), 'invalid input syntax'],
  ])('keeps none of the writes that were sent before it %s', async (_, spoil, error) => {
    const operation = defineOperation({
      name: 'note',
      schema: z.object({ n: z.int() }),
      keys: () => 'one',
      ledger: {
        read: async () => [],
        *changes(numbers) {
          for (const n of numbers) {
            yield large(n);
            if (n === 2) yield spoil();
          }
        },
      },
      decide: (numbers, { input }) => (numbers.push(input.n), succeed()),
    });
    const keylane = await embed(t.stack, { operations: [operation], batchSize: 2 });
    const jobs = await Promise.all(range(5).map((n) => keylane.run(operation, { n })));
    expect(tally(jobs)).toEqual({ succeeded: 4, failed: 1 });
    expect(jobs[2]).toMatchObject({ error: expect.stringContaining(error) });
    expect(await notes()).toEqual([0, 1, 3, 4]);
  });
});
