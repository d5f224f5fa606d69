import { Client, Pool } from 'pg';
import { z } from 'zod';
import { defineOperation, reject, runOperation, succeed } from '../../../../index';
import { audit } from '../../../../shared/engine/audit/audit';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { enqueueJobs } from '../../../../shared/engine/waiting/enqueue';
import { families } from '../../../../shared/features';
import { advanceJob } from '../../../../shared/features/shop/waitlist/waking';
import { API_KEY } from '../../../support/caller';
import { keylane as command } from '../../../support/command';
import { laneOf } from '../../../support/promises';
import { embed, sharedStack, Stack } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const TILL_KEY = 'a-key-for-the-till-0123';
const noLedger = { read: async () => ({}), changes: () => [] };
const schema = z.object({ keys: z.array(z.string()), n: z.int().default(0) });
const keys = (input) => input.keys;

const note = defineOperation({
  ...{ name: 'note', schema, keys, ledger: noLedger },
  decide: (_state, { input }) => succeed(input),
});

/** Enqueues a note, and then refuses if `n` is odd and throws if it is negative. */
function parent(job) {
  const { id } = job.enqueue(note, { keys: [`${job.keys[0]}-child`], n: job.input.n });
  if (job.input.n < 0) throw new Error('a bug');
  return job.input.n % 2 ? reject('odd', { child: id }) : succeed({ child: id });
}
const deciding = defineOperation({
  ...{ name: 'deciding', schema, keys, ledger: noLedger },
  decide: (_state, job) => parent(job),
});
const handling = defineOperation({
  ...{ name: 'handling', schema, keys },
  handle: async (_trx, job) => parent(job),
});

let gate;
const gated = defineOperation({
  ...{ name: 'gated', schema, keys },
  async handle(trx, job) {
    await trx('marks').insert({ name: job.keys[0] });
    gate.entered = true;
    await gate.opened;
    return succeed();
  },
});
function closeGate() {
  gate = {};
  gate.opened = new Promise((resolve) => (gate.open = resolve));
}

const operations = [note, deciding, handling, gated];
const t = sharedStack({ operations, env: { KEYLANE_NAMED_KEYS: `till:purchases:${TILL_KEY}` } });
let keylane;
beforeAll(async () => {
  keylane = await embed(t.stack, { operations, worker: false });
  await t.stack.sql('create table marks (name text)');
});

const inMs = (ms) => new Date(Date.now() + ms);
const TOMORROW = inMs(86_400_000).toISOString();
const decidedOn = async (key) =>
  (
    await t.stack.sql(
      `select outcome->'result'->'n' as n from keylane.jobs
       where key = ? and status = 'succeeded' order by sequence`,
      [key],
    )
  ).map(({ n }) => n);
const untilDecided = (key, count) =>
  until(async () => {
    const decided = await decidedOn(key);
    return decided.length >= count && decided;
  });
const cancel = (job, key?) =>
  t.api.send(
    'POST',
    `/v1/jobs/${job.id}/cancel`,
    undefined,
    key && { authorization: `Bearer ${key}` },
  );

async function whilePaused(work, lane?) {
  await setPaused(t.stack.stores.db, true, lane);
  try {
    return await work();
  } finally {
    await setPaused(t.stack.stores.db, false, lane);
  }
}

async function connect() {
  const client = new Client(t.stack.env.DATABASE_URL);
  await client.connect();
  t.stack.adopt({ stop: () => client.end() });
  return client;
}

describe('runAt', () => {
  test('jobs of one key or several join in order, accepted at their time, and leave no row', async () => {
    const runAt = inMs(400);
    const jobs = await Promise.all(
      range(30).map((n) =>
        keylane.submit(note, { keys: n % 3 ? ['a'] : ['a', 'b'], n }, { runAt }),
      ),
    );
    expect(jobs[0]).toMatchObject({ status: 'queued', runAt: runAt.toISOString() });
    expect(await untilDecided('a', 30)).toEqual(range(30));
    expect(Date.parse((await keylane.wait(jobs[0].id)).acceptedAt)).toBeGreaterThanOrEqual(+runAt);
    expect(await t.stack.sql('select from keylane.timers')).toEqual([]);
  });

  test('a scheduled job reads as queued, holds up nothing, and is counted', async () => {
    const headers = {
      'keylane-run-at': ' 2031-05-06 09:00:00+0900',
      'keylane-expires-at': '2031-05-07T00:00:00Z',
    };
    const job = await t.api.accept('/v1/operations/note', { keys: ['later'] }, headers);
    expect(job).toMatchObject({
      runAt: '2031-05-06T00:00:00.000Z',
      expiresAt: '2031-05-07T00:00:00.000Z',
    });
    expect(await t.api.get(`/v1/jobs/${job.id}`)).toEqual(job);
    expect((await keylane.run(note, { keys: ['later'] })).status).toBe('succeeded');
    expect(await t.api.get('/metrics')).toMatch(
      /^keylane_scheduled_jobs 1\n[^]*^keylane_scheduled_overdue_seconds 0$/m,
    );
    await cancel(job);
  });

  test.each([
    [{ 'keylane-run-at': 'tomorrow' }, 'Keylane-Run-At'],
    [{ 'keylane-expires-at': '2031-05-06T09:00:00' }, 'Keylane-Expires-At'],
    [{ 'keylane-run-at': '9000-01-01T00:00:00Z' }, 'runAt'],
    [{ 'keylane-run-at': TOMORROW, 'keylane-expires-at': TOMORROW }, 'expiresAt'],
  ])('%j is refused', async (headers, field) => {
    const { body } = await t.api.send('POST', '/v1/operations/note', { keys: ['x'] }, headers);
    expect(body).toMatchObject({ status: 400, field });
  });

  test('a repeat gets the first job whatever its time, and another request is refused', async () => {
    const submit = (n, runAt) =>
      keylane.submit(note, { keys: ['once'], n }, { runAt, idempotencyKey: 'once' });
    const first = await submit(1, TOMORROW);
    expect(await submit(1, inMs(1))).toEqual(first);
    await expect(submit(2, TOMORROW)).rejects.toMatchObject({ code: 'idempotency_key_reused' });
    await keylane.cancel(first.id);
    expect(await submit(1, TOMORROW)).toMatchObject({ id: first.id, reason: 'job_cancelled' });
  });

  test('the timers of a paused lane wait, in order, and those of other lanes go on', async () => {
    const paused = laneOf(await keylane.run(note, { keys: ['p'], n: -1 }));
    await whilePaused(async () => {
      const runAt = new Date();
      await Promise.all(
        range(2100).map((n) => keylane.submit(note, { keys: ['p'], n }, { runAt })),
      );
      await keylane.submit(note, { keys: ['p', 'z'], n: 2100 }, { runAt });
      const other = await keylane.run(note, { keys: ['q'] }, { runAt });
      expect(laneOf(other)).not.toBe(paused);
      expect(await decidedOn('p')).toEqual([-1]);
    }, paused);
    expect(await untilDecided('p', 2102)).toEqual([-1, ...range(2101)]);
  });

  test('timers that are due when Redis is emptied are decided once, in order', async () => {
    const { redis, settings } = t.stack.stores;
    await whilePaused(async () => {
      const runAt = new Date();
      const jobs = await Promise.all(
        range(5).map((n) => keylane.submit(note, { keys: ['lost'], n }, { runAt })),
      );
      await redis.del(await redis.keys(`${settings.redisPrefix}:{${laneOf(jobs[0])}}:*`));
      expect((await keylane.job(jobs[0].id)).status).toBe('queued');
    });
    expect(await untilDecided('lost', 5)).toEqual(range(5));
  });
});

describe('trx', () => {
  test('the job exists if and only if a knex transaction commits', async () => {
    let undone;
    const failing = keylane.db.transaction(async (trx) => {
      undone = await keylane.submit(note, { keys: ['knex'], n: -1 }, { trx });
      throw new Error('changed my mind');
    });
    await expect(failing).rejects.toThrow('changed my mind');
    await keylane.db.transaction(async (trx) => {
      for (const n of range(3)) await keylane.submit(note, { keys: ['knex'], n }, { trx });
    });
    expect(await untilDecided('knex', 3)).toEqual(range(3));
    expect(await keylane.job(undone.id)).toBeUndefined();
  });

  test('a pg transaction that commits late is not missed, and holds up no other', async () => {
    const trx = await connect();
    await trx.query('begin');
    const late = await keylane.submit(note, { keys: ['pg'], n: 1 }, { trx });
    await keylane.run(note, { keys: ['pg'], n: 0 }, { runAt: new Date() });
    expect(await keylane.job(late.id)).toBeUndefined();
    await trx.query('commit');
    expect(await untilDecided('pg', 2)).toEqual([0, 1]);
  });

  test('a confirm that commits in time wins, however late its lane gets to it', async () => {
    await t.api.run('/v1/items', { sku: 'paid', stock: 2 });
    await t.api.accept('/v1/carts/ada/items', { sku: 'paid' });
    const hold = { userId: 'ada', holdSeconds: 1 };
    const { orderId, expiresAt } = (await keylane.run('checkout', hold)).result;
    const confirm = await whilePaused(async () => {
      const job = await keylane.db.transaction((trx) =>
        keylane.submit('order.confirm', { orderId }, { trx }),
      );
      await until(() => Date.now() > Date.parse(expiresAt) + 1500);
      return job;
    }, 'checkouts');
    expect(await keylane.wait(confirm.id)).toMatchObject({ status: 'succeeded' });
  });

  test('a pool is refused, since it would not roll back', async () => {
    for (const trx of [keylane.db, new Pool(), null])
      await expect(keylane.submit(note, { keys: ['x'] }, { trx })).rejects.toThrow(/^trx must be/);
  });
});

describe.each([deciding, handling])('job.enqueue in $name', (operation) => {
  test('a follow-up exists if and only if its job succeeds', async () => {
    const key = operation.name;
    const jobs = await Promise.all(
      [0, 1, -2, 4].map((n) => keylane.run(operation, { keys: [key], n })),
    );
    expect(jobs.map(({ status }) => status)).toEqual([
      'succeeded',
      'rejected',
      'failed',
      'succeeded',
    ]);
    expect((await keylane.wait(jobs[3].result.child)).result.n).toBe(4);
    expect(await decidedOn(`${key}-child`)).toEqual([0, 4]);
    expect(await keylane.job(jobs[1].child)).toBeUndefined();
  });

  test('runOperation shows it', async () => {
    const outcome = await keylane.db.transaction((trx) =>
      runOperation(trx, operation, { keys: ['k'] }),
    );
    expect(outcome.enqueued).toEqual([
      { id: outcome.result.child, type: 'note', input: { keys: ['k-child'], n: 0 } },
    ]);
  });
});

describe('expiresAt and cancel', () => {
  test('a job in its lane expires when its turn comes too late', async () => {
    const late = await keylane.run(note, { keys: ['e'] }, { expiresAt: inMs(-1) });
    const inTime = await keylane.run(note, { keys: ['e'] }, { expiresAt: TOMORROW });
    expect([late.reason, inTime.status]).toEqual(['job_expired', 'succeeded']);
  });

  test('a parked job expires or is cancelled without waiting for its turn', async () => {
    closeGate();
    const first = await keylane.submit(gated, { keys: ['g'] });
    const cancelled = await keylane.submit(note, { keys: ['g'], n: 1 });
    const expired = await keylane.run(note, { keys: ['g'], n: 2 }, { expiresAt: inMs(300) });
    const last = await keylane.submit(note, { keys: ['g'], n: 3 });
    expect(expired.reason).toBe('job_expired');
    expect(await keylane.cancel(cancelled.id)).toMatchObject({ cancelled: true });
    expect(await keylane.cancel(expired.id)).toEqual({ cancelled: false, job: expired });
    gate.open();
    await keylane.wait(last.id);
    expect(await keylane.cancel(first.id)).toMatchObject({ cancelled: false });
    expect(await decidedOn('g')).toEqual([null, 3]);
  });

  test('a handler that is cancelled while it runs leaves nothing, and its key goes on', async () => {
    closeGate();
    const job = await keylane.submit(gated, { keys: ['undone'] });
    await until(() => gate.entered === true);
    expect((await keylane.cancel(job.id)).cancelled).toBe(true);
    gate.open();
    await keylane.run(note, { keys: ['undone'] });
    expect(await t.stack.sql(`select from marks where name = 'undone'`)).toEqual([]);
  });

  test('cancelling a job that waits for a locked row frees its key', async () => {
    await t.api.run('/v1/items', { sku: 'locked', stock: 1 });
    const client = await connect();
    await client.query(`begin; select from keylane.stock where sku = 'locked' for update`);
    const job = await t.api.accept('/v1/purchases', { sku: 'locked', userId: 'ada' });
    await until(async () => Boolean((await keylane.job(job.id)).waitingFor?.error));
    expect((await cancel(job)).body.cancelled).toBe(true);
    await until(async () => (await countParked(t.stack)) === 0);
    await client.query('rollback');
  });

  test('a job is cancelled in a paused lane, and keeps its Idempotency-Key', async () => {
    const submit = (n) => keylane.submit(note, { keys: ['c', 'd'], n }, { idempotencyKey: 'c' });
    const job = await whilePaused(async () => {
      const queued = await submit(1);
      for (let repeat = 0; repeat < 2; repeat += 1)
        expect((await cancel(queued)).body).toMatchObject({
          cancelled: true,
          job: { reason: 'job_cancelled' },
        });
      return queued;
    });
    await keylane.run(note, { keys: ['c', 'd'], n: 3 });
    expect(await decidedOn('c')).toEqual([3]);
    expect(await submit(1)).toMatchObject({ id: job.id, reason: 'job_cancelled' });
    await expect(submit(2)).rejects.toMatchObject({ code: 'idempotency_key_reused' });
  });

  test('in a race with the worker, stock moves for exactly those who were told "too late"', async () => {
    await t.api.run('/v1/items', { sku: 'race', stock: 1000 });
    const answers = [];
    await Promise.all(
      range(4).map(async (userId) => {
        for (const n of range(25)) {
          const options = n % 5 ? {} : { runAt: new Date() };
          const job = await keylane.submit('purchase', { sku: 'race', userId }, options);
          answers.push(await keylane.cancel(job.id));
        }
      }),
    );
    const late = answers.filter(({ cancelled }) => cancelled === false).length;
    const last = await t.api.run('/v1/purchases', { sku: 'race', userId: 'last' });
    expect(last.status).toBe('succeeded');
    const jobs = await Promise.all(answers.map(({ job }) => keylane.job(job.id)));
    expect({ succeeded: 0, ...tally(jobs) }).toEqual({
      succeeded: late,
      job_cancelled: 100 - late,
    });
    expect((await t.api.get('/v1/items/race')).available).toBe(999 - late);
  });

  test('a cancel takes the rights that the job took, and that of an admin job is recorded', async () => {
    const later = { 'keylane-run-at': TOMORROW };
    const item = await t.api.accept('/v1/items', { sku: 'new', stock: 1 }, later);
    const own = await t.api.accept('/v1/operations/note', { keys: ['x'] }, later);
    const purchase = await t.api.accept('/v1/purchases', { sku: 'new', userId: 1 }, later);
    const statuses = [];
    for (const [job, key] of [
      [item, API_KEY],
      [own, TILL_KEY],
      [purchase, TILL_KEY],
      [own, API_KEY],
      [item],
    ])
      statuses.push((await cancel(job, key)).status);
    expect(statuses).toEqual([403, 403, 200, 200, 200]);
    expect(
      await t.stack.sql(`select input from keylane.admin_changes where action like '%cancel'`),
    ).toEqual([{ input: { id: item.id, type: 'item.create' } }]);
    expect((await cancel({ id: 'nothing' })).status).toBe(404);
  });

  test('an admin can fail a scheduled job, and submit it again', async () => {
    const job = await keylane.submit(note, { keys: ['failed'], n: 5 }, { runAt: TOMORROW });
    expect((await t.api.run(`/v1/jobs/${job.id}/fail`)).error).toBe('Failed by an administrator');
    expect((await t.api.run(`/v1/jobs/${job.id}/resubmit`)).result.n).toBe(5);
  });

  test("nobody can cancel Keylane's own timers", async () => {
    const [{ sql, values }] = enqueueJobs([
      { operation: advanceJob, input: { sku: 'own' }, runAt: inMs(60_000) },
    ]);
    await t.stack.sql(sql, values);
    const [job] = await t.stack.sql(
      `select id from keylane.timers where request->'keys'->>0 = 'item:own'`,
    );
    expect((await cancel(job)).body).toMatchObject({ status: 409, code: 'not_cancellable' });
  });
});

test('an erasure cancels what is scheduled for its subject and no other, and ends their waiting', async () => {
  const [theirs, other] = await Promise.all(
    [7, 77].map((userId) =>
      keylane.submit('purchase', { sku: 'race', userId }, { runAt: TOMORROW }),
    ),
  );
  await t.api.run('/v1/items', { sku: 'listed', stock: 0 });
  await t.api.run('/v1/items/listed/waitlist', { userId: 7, holdSeconds: 60 });
  const erasure = await t.api.accept('/v1/erasures', { userId: 7 }, { prefer: 'wait=20' });
  expect(erasure.status).toBe('done');
  expect((await keylane.job(theirs.id)).reason).toBe('job_cancelled');
  expect((await keylane.job(other.id)).status).toBe('queued');
  expect(await t.stack.sql('select from keylane.waitlist_entries')).toEqual([]);
});

test('a timer follows its key to another lane when the lane count changes', async () => {
  const stack = await t.stack.adopt(new Stack()).open();
  const before = await embed(stack, { operations, worker: false });
  const jobs = await Promise.all(
    range(8).map((n) => before.submit(note, { keys: [`k${n}`] }, { runAt: new Date() })),
  );
  await before.close();
  expect((await command(['lanes', 'set', '1'], stack.env)).code).toBe(0);
  const after = await embed(stack, { operations });
  expect(tally(await Promise.all(jobs.map(({ id }) => after.wait(id))))).toEqual({ succeeded: 8 });
});

test('the audit finds a timer that is due and goes nowhere', async () => {
  const findings = async () =>
    (await audit(t.stack.stores, { checks: [], families }, 300)).flatMap(
      ({ examples }) => examples,
    );
  expect(await findings()).toEqual([]);
  await t.worker.stop();
  const job = await keylane.submit(note, { keys: ['x'] }, { runAt: new Date() });
  expect(await findings()).toEqual([expect.stringContaining(job.id)]);
});
