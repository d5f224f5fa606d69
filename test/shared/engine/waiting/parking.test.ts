import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { z } from 'zod';
import { createClient } from '../../../../client/client';
import { findOvertakings } from '../../../../services/cli/drill/order';
import { defineOperation } from '../../../../shared/engine/operations/operation';
import { succeed } from '../../../../shared/engine/operations/outcome';
import { ADMIN_KEY } from '../../../support/caller';
import { keylane } from '../../../support/command';
import {
  buyInTurn,
  expectCleanAudit,
  expectFirstToWin,
  laneOf,
  lanesOf,
} from '../../../support/promises';
import { stackPerTest } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';
import { countParked, untilDue } from '../../../support/waiting';

const t = stackPerTest();

/** Holds stock rows as another program would. Gives what lets them go. */
async function lockStock(...skus) {
  const client = new Client(t.stack.env.DATABASE_URL);
  await client.connect();
  t.stack.adopt({ stop: () => client.end() });
  await client.query('begin');
  await client.query('select from keylane.stock where sku = any($1) for update', [skus]);
  return () => client.query('rollback');
}

async function shop(skus, { env = {}, stock = 1000, operations = [] } = {}) {
  await t.stack.open(env);
  const api = await t.stack.api({ operations });
  const worker = await t.stack.worker({ operations });
  await Promise.all(skus.map((sku) => api.run('/v1/items', { sku, stock })));
  return { api, worker };
}

const settleAll = (api, jobs) => Promise.all(jobs.map((job) => api.settled(job)));
const untilStuck = (api, job) =>
  until(async () => (await api.get(`/v1/jobs/${job.id}`)).waitingFor?.error ?? false);
const parkedKeys = async ({ url }) =>
  (await createClient({ url, apiKey: ADMIN_KEY }).lanes.parked()).data;

test('a locked row holds up its own item, and no other purchase or checkout', async () => {
  const { api } = await shop(range(20));
  const unlock = await lockStock('0');
  const stuck = await api.accept('/v1/purchases', { sku: 0, userId: 'ada' });
  const others = await Promise.all(
    range(19).flatMap((n) => [
      api.run('/v1/purchases', { sku: n + 1, userId: 'bo' }),
      api.run('/v1/checkouts', {
        userId: 'bo',
        lines: [{ sku: n + 1 }, { sku: ((n + 1) % 19) + 1 }],
      }),
    ]),
  );
  expect(tally(others)).toEqual({ succeeded: 38 });
  expect(await untilStuck(api, stuck)).toMatch(/lock timeout/);
  await unlock();
  expect((await api.settled(stuck)).status).toBe('succeeded');
  expect(t.stack.logs.map(({ msg }) => msg)).not.toContain('Breaker opened');
});

test('parked jobs say what they wait for, show by key, and outlive their worker and Redis', async () => {
  const redis = await t.stack.redis();
  const { api, worker } = await shop(['a', 'b'], { env: { REDIS_URL: redis.url }, stock: 3 });
  await worker.stop();
  const process = await t.stack.workerProcess({ env: { KEYLANE_LEASE_MS: '1000' } });
  const unlock = await lockStock('a');
  const queued = await buyInTurn(api, 'a', 5);
  const checkout = await api.accept('/v1/checkouts', {
    userId: 'x',
    lines: [{ sku: 'b' }, { sku: 'a' }],
  });
  const behind = await api.accept('/v1/purchases', { sku: 'b', userId: 'y' });
  await untilStuck(api, queued[0]);
  await until(async () => (await api.get(`/v1/jobs/${behind.id}`)).waitingFor ?? false);

  const error = expect.stringContaining('lock timeout');
  const waitingFor = { key: 'item:a', error };
  expect(await api.get(`/v1/jobs/${queued[3].id}`)).toEqual({ ...queued[3], ahead: 3, waitingFor });
  expect(await api.get(`/v1/jobs/${checkout.id}`)).toMatchObject({ ahead: 5, waitingFor });
  expect((await api.get(`/v1/jobs/${behind.id}`)).waitingFor).toEqual({ key: 'item:b' });
  expect(await parkedKeys(api)).toMatchObject([
    { key: 'item:a', jobs: 6, jobId: queued[0].id, error },
    { key: 'item:b', jobs: 2, jobId: checkout.id, error: null },
  ]);
  const { nextCursor } = await api.get('/v1/parked?limit=1');
  expect((await api.get(`/v1/parked?cursor=${nextCursor}`)).data).toMatchObject([
    { key: 'item:b' },
  ]);
  expect((await keylane(['lanes'], t.stack.env)).stdout).toMatch(
    /"item:a" has 6 parked job.*lock timeout/,
  );
  expect(await api.get('/metrics')).toContain(
    `keylane_stuck_key_jobs{lane="${laneOf(queued[0])}",key="item:a"} 6`,
  );
  expect((await keylane(['audit', '--patience', '1'], t.stack.env)).stdout).toMatch(
    /BROKEN +nothing is stranded/,
  );

  await process.kill();
  await redis.command('FLUSHALL');
  await unlock();
  await process.start();
  await expectFirstToWin(api, [...queued, checkout], 3);
  expect((await api.settled(behind)).status).toBe('succeeded');
  expect(await parkedKeys(api)).toEqual([]);
  await expectCleanAudit(t.stack);
});

test('a backlog of purchases and checkouts drains in order, in large batches', async () => {
  const skus = ['a', 'b', 'c'];
  const { api, worker } = await shop(skus);
  const unlock = await lockStock(...skus);
  const queued = [];
  for (const userId of range(450)) {
    const lines = [{ sku: skus[userId % 3] }, { sku: skus[(userId + 1) % 3] }];
    queued.push(
      await (userId % 2
        ? api.accept('/v1/checkouts', { userId, lines })
        : api.accept('/v1/purchases', { userId, ...lines[0] })),
    );
  }
  await until(async () => (await countParked(t.stack)) === 450);
  let batches = 0;
  worker.deployment.activity.on('settled', ({ lane }) => (batches += Number(lane === 'checkouts')));
  await unlock();
  const jobs = await settleAll(api, queued);
  expect(tally(jobs)).toEqual({ succeeded: 450 });
  expect(findOvertakings(jobs.map((job, n) => ({ job, sentAt: n, acknowledgedAt: n })))).toEqual(
    [],
  );
  expect(batches).toBeLessThan(30);
});

test('100 stuck keys leave connections for every other key and family', async () => {
  const { api } = await shop([...range(100), 'free'], { env: { KEYLANE_DATABASE_POOL: '3' } });
  const unlock = await lockStock(...range(100).map(String));
  const stuck = await Promise.all(
    range(100).map((sku) => api.accept('/v1/purchases', { sku, userId: 1 })),
  );
  await until(async () => (await parkedKeys(api)).filter(({ error }) => error).length === 100);
  await expectFirstToWin(api, await buyInTurn(api, 'free', 20), 20);
  expect((await api.run('/v1/contacts', { channel: 'email', to: 'ada@example.com' })).status).toBe(
    'succeeded',
  );
  await unlock();
  expect(tally(await settleAll(api, stuck))).toEqual({ succeeded: 100 });
});

test('a key with too many parked jobs gets a 429, and its neighbours do not', async () => {
  const { api } = await shop(range(12), { env: { KEYLANE_BACKLOG_LIMIT: '20' } });
  const unlock = await lockStock('0');
  const buy = (sku) => api.send('POST', '/v1/purchases', { sku, userId: 'ada' });
  await until(async () => (await buy(0)).status === 429 && (await parkedKeys(api))[0].jobs >= 20);
  await until(async () => (await lanesOf(api)).every(({ depth, parked }) => depth === parked));
  await until(
    async () =>
      (await buy(0)).status === 429 &&
      (await lanesOf(api)).every(({ depth, parked }) => depth === parked),
  );
  for (const sku of range(11)) expect((await buy(sku + 1)).status).toBe(202);
  await unlock();
  await until(async () => (await buy(0)).status === 202);
});

test.each(['handler', 'ledger'])('a slow %s holds up only its own key', async (form) => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const wait = (jobs) => jobs.some(({ input }) => input.slow) && gate;
  const slow = defineOperation({
    name: 'slow',
    schema: z.object({ keys: z.array(z.string()), slow: z.boolean().optional() }),
    keys: ({ keys }) => keys,
    timeoutMs: 100_000,
    ...(form === 'handler'
      ? { handle: async (_trx, job) => (await wait([job]), succeed()) }
      : {
          ledger: { load: async (_trx, jobs) => wait(jobs), write: async () => undefined },
          decide: () => succeed(),
        }),
  });
  const { api } = await shop([], { operations: [slow] });
  try {
    const send = (input) => api.accept('/v1/operations/slow', input);
    const held = [
      await send({ keys: ['x'], slow: true }),
      await send({ keys: ['x', 'y'] }),
      await send({ keys: ['y'] }),
    ];
    const others = await Promise.all(
      range(40).map((n) => send({ keys: n % 2 ? [`${n}`] : [`${n}`, `${n + 1}`] })),
    );
    expect(tally(await settleAll(api, others))).toEqual({ succeeded: 40 });
    expect(tally(await Promise.all(held.map(({ id }) => api.get(`/v1/jobs/${id}`))))).toEqual({
      queued: 3,
    });
    open();
    await expectFirstToWin(api, held, 3);
  } finally {
    open();
  }
});

test('an admin fails a job that no worker knows, and the jobs behind it go on', async () => {
  const define = (name) =>
    defineOperation({
      name,
      schema: z.object({ key: z.string() }),
      keys: ({ key }) => key,
      handle: async () => succeed(),
    });
  const [known, unknown] = [define('known'), define('unknown')];
  await shop([], { operations: [known] });
  const api = await t.stack.api({ operations: [known, unknown] });
  const first = await api.accept('/v1/operations/unknown', { key: 'a' });
  const behind = await api.accept('/v1/operations/known', { key: 'a' });
  expect(
    tally(
      await Promise.all(range(12).map((n) => api.run('/v1/operations/known', { key: `${n}` }))),
    ),
  ).toEqual({ succeeded: 12 });
  expect(await untilStuck(api, behind)).toMatch(/a worker that knows.*unknown/);
  await api.accept(`/v1/jobs/${first.id}/fail`);
  expect((await api.settled(first)).error).toMatch(
    /^Failed by an administrator.*a worker that knows/,
  );
  expect((await api.settled(behind)).status).toBe('succeeded');
});

test.each(['it is mended', 'an admin gives it up'])(
  'work after the commit that keeps failing holds its key until %s',
  async (ending) => {
    let broken = true;
    const [decided, told] = [[], []];
    const tell = defineOperation({
      name: 'tell',
      schema: z.object({ key: z.string(), n: z.int() }),
      keys: ({ key }) => key,
      ledger: { load: async () => [], write: async (_trx, state) => decided.push(...state) },
      decide: (state, { input }) => (state.push(input.n), succeed(input)),
      async afterCommit(jobs) {
        if (broken && jobs.some(({ result }) => result.n === 0)) throw new Error('no line');
        told.push(...jobs.map(({ result }) => result.n));
      },
    });
    const { api } = await shop([], { operations: [tell] });
    const first = await api.run('/v1/operations/tell', { key: 'a', n: 0 });
    await until(async () => (await parkedKeys(api))[0]?.error?.includes('no line') ?? false);
    const behind = await api.accept('/v1/operations/tell', { key: 'a', n: 1 });
    await Promise.all(range(8).map((n) => api.run('/v1/operations/tell', { key: `${n}`, n: 2 })));
    expect((await api.get(`/v1/jobs/${behind.id}`)).status).toBe('queued');
    if (ending === 'it is mended') broken = false;
    else await api.accept(`/v1/jobs/${first.id}/fail`);
    await api.settled(behind);
    await until(() => told.includes(1));
    expect(await api.get(`/v1/jobs/${first.id}`)).toEqual(first);
    expect(decided.filter((n) => n < 2)).toEqual([0, 1]);
    expect(told.includes(0)).toBe(!broken);
  },
);

test('a job that only waits for a lock is not blamed for the workers that die meanwhile', async () => {
  const { api, worker } = await shop(['a'], { env: { KEYLANE_LEASE_MS: '500' } });
  await worker.stop();
  const unlock = await lockStock('a');
  const job = await api.accept('/v1/purchases', { sku: 'a', userId: 'ada' });
  const process = await t.stack.workerProcess();
  for (let deaths = 0; deaths < 5; deaths += 1) {
    await untilStuck(api, job);
    const [{ tries }] = await t.stack.sql('select tries from keylane.waiting where stuck');
    await until(async () => (await countParked(t.stack, `tries > ${tries}`)) === 1);
    await process.kill();
    // As after several crashes in a row, so that the next try is watched.
    await t.stack.sql('update keylane.waiting set lapses = greatest(lapses, 2) where stuck');
    await process.start();
  }
  await unlock();
  expect((await api.settled(job)).status).toBe('succeeded');
});

test("a recipient's address stays out of logs and metrics while its key is stuck", async () => {
  const { api } = await shop([]);
  await t.stack.sql('alter table keylane.contacts rename to away');
  const job = await api.accept('/v1/contacts', { channel: 'email', to: 'ada@example.com' });
  await untilStuck(api, job);
  const metrics = await api.get('/metrics');
  await api.accept(`/v1/jobs/${job.id}/fail`);
  await api.settled(job);
  await t.stack.sql('alter table keylane.away rename to contacts');
  await api.run(`/v1/jobs/${job.id}/resubmit`);
  await until(() => t.stack.logs.some(({ msg }) => msg === 'Job settled'));
  expect(t.stack.logs.map(({ msg }) => msg)).toEqual(
    expect.arrayContaining(['Key parked', 'Job failed']),
  );
  expect(metrics).toContain('key="(private)"} 1');
  expect(JSON.stringify(t.stack.logs) + metrics).not.toContain('ada@');
});

test('a hold waits for its failed confirm, which is still in time when resubmitted', async () => {
  await t.stack.open();
  const api = await t.stack.api();
  await t.stack.worker();
  await api.run('/v1/items', { sku: 'lamp', stock: 2 });
  const holds = await Promise.all(
    range(2).map((userId) => api.run('/v1/purchases', { sku: 'lamp', userId, holdSeconds: 3 })),
  );
  const [paid, unpaid] = holds.map(({ result }) => `/v1/orders/${result.orderId}`);
  await api.accept('/v1/lanes/pause');
  const confirm = await api.accept(`${paid}/confirm`);
  await untilDue(t.stack);
  await api.accept(`/v1/jobs/${confirm.id}/fail`);
  await api.accept('/v1/lanes/resume');
  await until(
    async () =>
      (await api.get(unpaid)).status === 'expired' &&
      (await lanesOf(api)).every(({ depth }) => depth === 0),
  );
  expect((await api.settled(confirm)).status).toBe('failed');
  const again = await api.run(`/v1/jobs/${confirm.id}/resubmit`, undefined, {
    'idempotency-key': 'mine',
  });
  expect(again.result).toMatchObject({ status: 'confirmed' });
  expect(await api.run(`/v1/jobs/${confirm.id}/resubmit`)).toEqual(again);
});

test('a backlog of slow work after the commit does not keep other keys behind it', async () => {
  const onKey = (name, more = {}) =>
    defineOperation({
      name,
      schema: z.object({ key: z.string() }),
      keys: ({ key }) => key,
      ledger: { load: async () => ({}), write: async () => undefined },
      decide: () => succeed(),
      ...more,
    });
  const operations = [onKey('slow', { afterCommit: () => sleep(800) }), onKey('quick')];
  await t.stack.open();
  const api = await t.stack.api({ operations });
  const hot = [];
  for (const n of range(60))
    hot.push(await api.accept(`/v1/operations/${operations[n % 2].name}`, { key: 'hot' }));
  await t.stack.worker({ operations });
  await api.settled(hot[0]);
  await api.run('/v1/operations/quick', { key: 'cold' });
  expect((await api.get(`/v1/jobs/${hot.at(-1).id}`)).status).toBe('queued');
});
