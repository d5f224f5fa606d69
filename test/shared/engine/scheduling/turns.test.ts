// Keys take turns. These tests count who went first, and the benchmark measures the waits.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { defineOperation, defineTask, succeed, z } from '../../../../index';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { keyRoute } from '../../../../shared/engine/routing/lanes';
import { salesFamily } from '../../../../shared/features/shop/sales/family';
import { expectCleanAudit } from '../../../support/promises';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range, tally, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const t = stackPerTest();
const laneNumber = (sku) => keyRoute(salesFamily, `item:${sku}`).keyHash % 4;
const [NEAR, NEXT] = range(40).filter((sku) => laneNumber(sku) === laneNumber('hot'));
const FAR = range(40).find((sku) => laneNumber(sku) !== laneNumber('hot'));

/** Queues a flood on one item while no worker runs. */
async function flood(count, env = {}) {
  await t.stack.open(env);
  const keylane = await embed(t.stack, { worker: false });
  for (const sku of ['hot', NEAR, NEXT, FAR])
    await keylane.submit('item.create', { sku, stock: count / 2 });
  const crowd = await Promise.all(
    range(count).map((userId) => keylane.submit('purchase', { sku: 'hot', userId })),
  );
  const checkout = (...skus) =>
    keylane.submit('checkout', { userId: 'x', lines: skus.map((sku) => ({ sku })) });
  return { keylane, crowd, checkout };
}

test('only jobs that share a key with a flood wait for it, and each of its jobs can be reached', async () => {
  const { keylane, crowd, checkout } = await flood(30_000);
  const shared = await checkout('hot', NEXT);
  const free = [
    await keylane.submit('purchase', { sku: NEAR, userId: 'x' }),
    await checkout(NEAR, FAR),
    await keylane.submit('purchase', { sku: FAR, userId: 'x' }),
  ];
  const behind = await keylane.submit('purchase', { sku: NEXT, userId: 'y' });
  // The crowd is held up here, so that the test does not depend on the speed of the machine.
  const other = await t.stack.stores.db.transaction();
  await other.raw(`create function hold() returns trigger language plpgsql as $$ begin
    perform pg_advisory_xact_lock_shared(7); return new; end $$;
    create trigger hold before update on keylane.stock for each row
    when (new.sku = 'hot' and new.sold > 12000) execute function hold()`);
  await other.commit();
  const holder = await t.stack.stores.db.transaction();
  await holder.raw('select pg_advisory_xact_lock(7)');
  await t.stack.workerProcess();
  const passed = await Promise.all(free.map(({ id }) => keylane.wait(id)));
  const last = await until(async () => {
    const job = await keylane.job(crowd.at(-1).id);
    return 'waitingFor' in job && job;
  });
  const { cancelled } = await keylane.cancel(crowd[14_000].id);
  await holder.rollback();
  expect([tally(passed), last.status, cancelled]).toEqual([{ succeeded: 3 }, 'queued', true]);
  expect(last.ahead).toBeGreaterThan(17_000);

  const ends = await Promise.all(
    [crowd[15_000], crowd[15_001], crowd.at(-1), shared, behind].map(({ id }) =>
      keylane.wait(id, { timeoutMs: 60_000 }),
    ),
  );
  expect(ends.map(({ reason, status }) => reason ?? status)).toEqual([
    'succeeded',
    'sold_out',
    'sold_out',
    'sold_out',
    'succeeded',
  ]);
  expect(ends.map(({ sequence }) => sequence)).toEqual(
    ends.map(({ sequence }) => sequence).toSorted((a, b) => a - b),
  );
  await until(async () => (await countParked(t.stack)) === 0);
  await expectCleanAudit(t.stack);
});

test("a flood that is in nobody's way is settled in its lane, in order", async () => {
  await t.stack.open();
  const { db } = t.stack.stores;
  const keylane = await embed(t.stack);
  await keylane.run('item.create', { sku: 'hot', stock: 9000 });
  await db.raw(`create table parked_types (type text);
    create function note_parking() returns trigger language plpgsql as $$ begin
      insert into public.parked_types values (new.type); return new; end $$;
    create trigger note_parking after insert on keylane.waiting for each row
    execute function note_parking()`);
  await setPaused(db, true);
  const crowd = await Promise.all(
    range(10_000).map((userId) => keylane.submit('purchase', { sku: 'hot', userId })),
  );
  await setPaused(db, false);
  const jobs = await Promise.all(crowd.map(({ id }) => keylane.wait(id)));
  expect(jobs.findIndex(({ status }) => status !== 'succeeded')).toBe(9000);
  expect(tally(jobs)).toEqual({ succeeded: 9000, sold_out: 1000 });
  expect(await db('parked_types').where({ type: 'purchase' })).toEqual([]);
  await expectCleanAudit(t.stack);
});

test('a flood that could be settled in its lane is passed all the same', async () => {
  const { keylane } = await flood(30_000);
  const near = await keylane.submit('purchase', { sku: NEAR, userId: 'x' });
  await t.stack.workerProcess();
  const { sequence } = await keylane.wait(near.id);
  const [{ before }] = await t.stack.sql(
    'select count(*)::int as before from keylane.jobs where sequence < ?',
    [sequence],
  );
  expect(before).toBeLessThan(15_000);
});

test('at the backlog limit, only the hot key is refused', async () => {
  const { keylane } = await flood(98, { KEYLANE_BACKLOG_LIMIT: '100' });
  const buy = (sku) => keylane.submit('purchase', { sku, userId: 'x' });
  await buy('hot');
  await expect(buy('hot')).rejects.toMatchObject({ status: 429 });
  expect((await buy(NEAR)).status).toBe('queued');
});

describe('handlers', () => {
  const common = { schema: z.object({ key: z.string() }), keys: ({ key }) => key.split(',') };
  async function start(work) {
    await t.stack.open();
    const operations = [
      defineOperation({
        ...common,
        name: 'slow',
        timeoutMs: 100_000,
        handle: () => work().then(() => succeed()),
      }),
      defineOperation({ ...common, name: 'empty', handle: async () => succeed() }),
      defineTask({ ...common, name: 'task', run: async () => undefined }),
    ];
    return embed(t.stack, { operations });
  }

  test('2,000 of one type do not hold up a job of another', async () => {
    let started = 0;
    const keylane = await start(() => ((started += 1), sleep(20)));
    await Promise.all(range(2000).map((n) => keylane.submit('slow', { key: `${n}` })));
    await until(async () => started + (await countParked(t.stack)) >= 2000);
    const before = started;
    await keylane.run('empty', { key: 'other' });
    expect(started - before).toBeLessThan(250);
  });

  test('slow ones leave room for other types, and a job that waits for a slot says so', async () => {
    const { open, opened } = gate();
    let started = 0;
    const keylane = await start(() => ((started += 1), opened));
    try {
      await Promise.all(range(5).map((n) => keylane.submit('slow', { key: `${n}` })));
      await until(() => started === 5);
      const sixth = await keylane.submit('slow', { key: 'sixth' });
      expect(
        tally([await keylane.run('empty', { key: 'a' }), await keylane.run('task', { key: 'b' })]),
      ).toEqual({ succeeded: 2 });
      await until(async () =>
        expect((await keylane.job(sixth.id)).waitingFor).toEqual({ key: 'sixth', reason: 'slot' }),
      );
    } finally {
      open();
    }
  });

  test('slow ones that are being tried again leave room for the retry of another type', async () => {
    const { open, opened } = gate();
    let started = 0;
    const keylane = await start(() => ((started += 1), opened));
    const { db } = t.stack.stores;
    const submitAsRetries = async (type, keys) => {
      await setPaused(db, true, 'operations-multi');
      const jobs = await Promise.all(keys.map((key) => keylane.submit(type, { key })));
      await until(async () => (await countParked(t.stack, `type = '${type}'`)) === keys.length);
      await t.stack.sql(`update keylane.waiting set state = 'retry' where type = ?`, [type]);
      await setPaused(db, false, 'operations-multi');
      return jobs;
    };
    try {
      await submitAsRetries('slow', ['a,b', 'c,d']);
      await until(() => started === 2);
      const [{ id }] = await submitAsRetries('empty', ['e,f']);
      expect((await keylane.wait(id)).status).toBe('succeeded');
    } finally {
      open();
    }
  });

  test('of one lane are spread over all workers', async () => {
    await t.stack.open({ KEYLANE_DATABASE_POOL: '4' });
    const { open, opened } = gate();
    const workers = [];
    const operations = (name) => [
      defineOperation({
        name: 'wide',
        schema: common.schema,
        keys: ({ key }) => [key, `${key}+`],
        handle: async () => (workers.push(name), await opened, succeed()),
      }),
    ];
    const keylane = await embed(t.stack, { operations: operations('a') });
    await embed(t.stack, { operations: operations('b') });
    await Promise.all(range(6).map((n) => keylane.submit('wide', { key: `${n}` })));
    await until(() => workers.length === 4).finally(open);
    expect(workers.slice(0, 4).sort()).toEqual(['a', 'a', 'b', 'b']);
  });
});

test('purchases get their turn at rows that other programs never leave free', async () => {
  await t.stack.open();
  const keylane = await embed(t.stack);
  await Promise.all(range(10).map((sku) => keylane.run('item.create', { sku, stock: 1 })));
  let [busy, turns] = [true, 0];
  const programs = range(30).map(async (n) => {
    const client = new Client(t.stack.env.DATABASE_URL);
    await client.connect();
    for (; busy; turns += 1)
      await client.query(
        `begin; select from keylane.stock where sku = '${n % 10}' for update; select pg_sleep(0.15); commit`,
      );
    await client.end();
  });
  await until(() => turns >= 10);
  const buying = Promise.all(range(10).map((sku) => keylane.run('purchase', { sku, userId: 'x' })));
  const jobs = await buying.finally(() => ((busy = false), Promise.all(programs)));
  expect(tally(jobs)).toEqual({ succeeded: 10 });
});

test('a task that rests between attempts is not stuck, and its lane does not look late', async () => {
  await t.stack.open();
  const resting = defineTask({
    name: 'resting',
    schema: z.object({}),
    keys: () => 'k',
    backoffMs: 60_000,
    run: () => Promise.reject(new Error('down')),
  });
  const options = { operations: [resting] };
  await t.stack.worker(options);
  const api = await t.stack.api(options);
  await Promise.all(range(2).map(() => api.accept('/v1/operations/resting', {})));
  await until(
    async () =>
      (await countParked(t.stack, `state = 'resting'`)) > 0 && (await countParked(t.stack)) === 2,
  );
  await until(async () =>
    expect(await api.get('/metrics')).not.toMatch(
      /^keylane_(stuck_key_jobs|lane_blocked|lane_oldest_job_age_seconds)\S* (?!0$)/m,
    ),
  );
  expect((await api.get('/v1/stuck-jobs')).data).toEqual([]);
});
