import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Worker } from 'bullmq';
import { Client } from 'pg';
import { LOCK_CLASS } from '../../migrations/functions/locks';
import { submissionOf } from '../../shared/engine/operations/submission';
import { queueOf } from '../../shared/engine/queues/bullmq';
import { laneKeys } from '../../shared/engine/queues/keys';
import { createItem } from '../../shared/features/shop/inventory/stocking';
import { buyInTurn, countOwners, expectFirstToWin, laneOf, lanesOf } from '../support/promises';
import { proxied } from '../support/proxied';
import { batchSettler } from '../support/settle';
import { stackPerTest } from '../support/stack';
import { record, TABLE } from '../support/troubled-operations';
import { range, until } from '../support/until';

const t = stackPerTest();
const args = ['--operations', require.resolve('../support/troubled-operations')];

async function open() {
  await t.stack.open({ KEYLANE_LEASE_MS: '1000' });
  await t.stack.sql(TABLE);
  return t.stack.api({ operations: [record] });
}

function fuse() {
  const file = path.join(t.stack.folder, 'fuse');
  fs.writeFileSync(file, '');
  return file;
}

/** Ten jobs on one key, each in an envelope of its own; the fifth has the trick. */
async function queueTen(api, trick) {
  const jobs = [];
  for (const n of range(10)) {
    jobs.push(await api.accept('/v1/operations/record', { label: `${n}`, ...(n === 4 && trick) }));
  }
  return jobs;
}

const recorded = async () =>
  (await t.stack.sql('select label from entries order by n')).map((row) => row.label).join('');

test('a worker frozen mid-batch is replaced, and does no harm when it wakes', async () => {
  const api = await open();
  const trick = { trick: 'freeze', fuse: fuse() };
  const jobs = await queueTen(api, trick);
  const sleeper = await t.stack.workerProcess({ args });
  await until(() => !fs.existsSync(trick.fuse));
  await t.stack.workerProcess({ args });
  const settled = await expectFirstToWin(api, jobs, 10);
  expect(settled.map((job) => job.result.pid)).not.toContain(sleeper.child.pid);

  sleeper.thaw();
  await until(async () => (await countOwners(api)) === 2);
  await expectFirstToWin(api, await queueTen(api), 10);
  expect(await recorded()).toBe('01234567890123456789');
});

test("a frozen owner's connection is ended also where the login sets a role", async () => {
  await t.stack.open();
  const name = `app_${t.stack.env.KEYLANE_REDIS_PREFIX.slice(5)}`;
  await t.stack
    .sql(`create role ${name}_role; create role ${name} login password 'x' in role ${name}_role;
    alter role ${name} set role ${name}_role; grant usage on schema keylane to ${name}_role;
    grant all on all tables in schema keylane to ${name}_role; grant all on all sequences in schema keylane to ${name}_role`);
  const url = Object.assign(new URL(t.stack.env.DATABASE_URL), {
    username: name,
    password: 'x',
  }).href;
  const frozen = new Client(url);
  const ended = once(frozen, 'error');
  frozen.on('error', () => undefined);
  await frozen.connect();
  await frozen.query(
    `begin; select pg_advisory_xact_lock_shared(${LOCK_CLASS}, keylane.lock_named('fence sales-0'))`,
  );
  await t.stack.worker({ env: { DATABASE_URL: url } });
  expect((await ended)[0].message).toMatch(/terminat/);
});

test('a batch that outlasts the lease is applied once, and never reads as failed', async () => {
  const api = await open();
  const jobs = await queueTen(api, { trick: 'block', fuse: fuse() });
  await Promise.all(range(2).map(() => t.stack.workerProcess({ args })));
  await expectFirstToWin(api, jobs, 10);
  expect(await recorded()).toBe('0123456789');
});

test('killing the owner of the same job twice strands nothing and fails nothing', async () => {
  const api = await open();
  const jobs = await queueTen(api, { trick: 'die', fuse: fuse() });
  const worker = await t.stack.workerProcess({ args });
  await worker.child.exited;
  fuse();
  await worker.start();
  await worker.child.exited;
  await worker.start();
  await expectFirstToWin(api, jobs, 10);
  expect(await recorded()).toBe('0123456789');
  await until(async () => (await lanesOf(api)).every((lane) => lane.depth === 0));
});

test('a job that kills every worker is found and failed, and no other is', async () => {
  const api = await open();
  const jobs = await queueTen(api, { trick: 'die' });
  const worker = await t.stack.workerProcess({ args });
  await until(async () => {
    if (!worker.child.running) await worker.start();
    return (await api.get(`/v1/jobs/${jobs[9].id}`)).status !== 'queued';
  }, 100_000);
  expect(await api.settled(jobs[4])).toMatchObject({
    error: 'The job killed or stalled 6 workers',
  });
  expect(await recorded()).toBe('012356789');
});

test('envelopes that a dead owner left active are settled oldest first, before waiting ones', async () => {
  const api = await open();
  await api.accept('/v1/items', { sku: 'a', stock: 7 });
  const jobs = await buyInTurn(api, 'a', 15);
  const { redis, settings } = t.stack.stores;
  const keys = laneKeys(settings.redisPrefix, laneOf(jobs[0]));
  // Its locks have run out, which is the harder case.
  const dead = new Worker('lane', null, {
    connection: redis,
    prefix: keys.prefix,
    lockDuration: 1,
  });
  for (let n = 0; n < 11; n += 1) await dead.getNextJob('dead', { block: false });
  await dead.close(true);
  expect(await queueOf(redis, keys).getActiveCount()).toBe(11);

  await t.stack.worker();
  await expectFirstToWin(api, jobs, 7);
  // Completed with no job lock, and nothing of them is left.
  await until(async () => (await redis.keys(`${keys.prefix}:lane:*-*-*-*-*`)).length === 0);
  expect(await redis.exists(keys.active, keys.wait, keys.notes)).toBe(0);
});

test('the fence turns away a batch of an earlier owner', async () => {
  await open();
  const deployment = await t.stack.join();
  const { request } = submissionOf(createItem, { sku: 'a', stock: 1 });
  const [earlier, later] = [await batchSettler(deployment), await batchSettler(deployment)];
  await expect(earlier([request])).rejects.toMatchObject({ kind: 'fenced', lane: 'sales-0' });
  expect((await later([request])).decided).toHaveLength(1);
});

test('a worker that is fenced while it holds the lock lets go, and takes the lane anew', async () => {
  const api = await open();
  await t.stack.worker();
  await api.run('/v1/items', { sku: 'a', stock: 2 });
  await t.stack.sql('update keylane.lanes set epoch = epoch + 1');
  await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 2);
  expect(t.stack.logs.map((line) => line.msg)).toContain('Another worker has taken this lane');
});

test('a cart is cleared once even if the worker dies between the commit and Redis', async () => {
  const api = await open();
  const proxy = await proxied(t.stack, t.stack.env.REDIS_URL);
  const worker = await t.stack.workerProcess({ env: { REDIS_URL: proxy.url } });
  await api.run('/v1/items', { sku: 'a', stock: 9 });
  await api.accept('/v1/carts/ada/items', { sku: 'a', quantity: 2 });
  proxy.tamper = (chunk) => (chunk.includes(':cart:') ? (void worker.kill(), 'cut') : 'pass');
  const job = await api.accept('/v1/checkouts', { userId: 'ada' });
  await worker.child.exited;
  expect((await api.settled(job)).status).toBe('succeeded');
  const again = await api.accept('/v1/checkouts', { userId: 'ada' });
  await api.accept('/v1/carts/ada/items', { sku: 'a', quantity: 3 });
  await t.stack.worker();
  expect((await api.settled(again)).reason).toBe('empty_cart');
  await until(async () => (await lanesOf(api)).every((lane) => lane.depth === 0));
  expect((await api.get('/v1/carts/ada')).data).toEqual([{ sku: 'a', quantity: 3 }]);
  expect((await api.get('/v1/items/a')).sold).toBe(2);
});
