import { LocalRedis } from '../../services/cli/local/redis';
import { laneKeys } from '../../shared/engine/queues/keys';
import { writeNotes } from '../../shared/engine/queues/notes';
import { migrateDatabase } from '../../shared/engine/stores/migrate';
import { families } from '../../shared/features';
import {
  buyInTurn,
  expectCleanAudit,
  expectFirstToWin,
  laneOf,
  lanesOf,
  laneStatus,
} from '../support/promises';
import { proxied, tamperOnce } from '../support/proxied';
import { createDatabase, stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();
const purchase = { sku: 'a', userId: 'ada' };

async function ownRedis(config = [], env = {}) {
  const redis = await t.stack.redis({ config });
  await t.stack.open({ REDIS_URL: redis.url, ...env });
  return redis;
}

async function expect503(api, detail = /Redis|stores/) {
  const { status, headers, body } = await api.send('POST', '/v1/purchases', purchase);
  expect([status, body.code, headers['retry-after']]).toEqual([503, 'store_unavailable', '1']);
  expect(body.detail).toMatch(detail);
}

test('a Redis that has never been reachable is a 503, until it appears', async () => {
  const redis = t.stack.adopt(new LocalRedis(await t.stack.serverOptions('redis')));
  await t.stack.open({ REDIS_URL: redis.url });
  const [api] = await Promise.all([t.stack.apiProcess(), t.stack.workerProcess()]);
  await expect503(api);
  expect((await api.send('GET', '/readyz')).status).toBe(503);
  expect((await api.send('GET', '/healthz')).status).toBe(200);
  await redis.start();
  await api.untilReady();
  expect((await api.run('/v1/items', { sku: 'a', stock: 1 })).status).toBe('succeeded');
  expect(api.process.child.log).not.toContain(redis.options.password);
});

test.each(['kill', 'freeze'])('after a %s Redis has lost no accepted job', async (fault) => {
  const redis = await ownRedis();
  await t.stack.worker();
  const api = await t.stack.api();
  const item = await api.run('/v1/items', { sku: 'a', stock: 20 });
  await api.accept('/v1/lanes/pause');
  const jobs = await buyInTurn(api, 'a', 30);
  await redis[fault]();
  await api.accept('/v1/lanes/resume');
  await expect503(api);
  expect(await api.get(`/v1/jobs/${item.id}`)).toEqual(item);
  await (fault === 'kill' ? redis.start() : redis.thaw());
  await expectFirstToWin(api, jobs, 20);
  await until(async () => (await api.run('/v1/purchases', purchase)).reason === 'sold_out');
});

test('if Redis comes back empty, settled work stands and sending again is safe', async () => {
  const redis = await ownRedis();
  await t.stack.worker();
  const api = await t.stack.api();
  const buy = (key) => api.accept('/v1/purchases', purchase, { 'idempotency-key': key });
  await api.run('/v1/items', { sku: 'a', stock: 9 });
  const settled = await api.settled(await buy('settled'));
  await api.accept('/v1/lanes/pause');
  const forgotten = await buy('forgotten');
  await redis.command('FLUSHALL');
  expect(await buy('settled')).toEqual(settled);
  expect((await buy('forgotten')).id).toBe(forgotten.id);
  await api.accept('/v1/lanes/resume');
  expect((await api.settled(forgotten)).status).toBe('succeeded');
  await until(async () => (await lanesOf(api)).every((lane) => lane.depth === 0));
  expect((await api.get('/v1/items/a')).sold).toBe(2);
});

test('an expiry that is due waits out a pause in PostgreSQL, so an emptied Redis cannot lose it', async () => {
  const redis = await ownRedis();
  await t.stack.worker();
  const api = await t.stack.api();
  const item = await api.run('/v1/items', { sku: 'a', stock: 1 });
  await api.run('/v1/purchases', { ...purchase, holdSeconds: 2 });
  await api.accept('/v1/lanes/pause');
  const overdue = `select from keylane.timers where run_at < now() - interval '1 second'`;
  await until(async () => expect(await t.stack.sql(overdue)).toHaveLength(1));
  expect((await laneStatus(api, item)).depth).toBe(0);
  await redis.command('FLUSHALL');
  await api.accept('/v1/lanes/resume');
  await until(async () => (await api.get('/v1/items/a')).available === 1);
});

test('a request that was noted but never enqueued is enqueued when sent again', async () => {
  await t.stack.open();
  const proxy = await proxied(t.stack, t.stack.env.REDIS_URL);
  await t.stack.worker();
  const api = await t.stack.api({ env: { REDIS_URL: proxy.url } });
  await api.run('/v1/items', { sku: 'a', stock: 9 });
  for (const fate of ['cut', 'cut-reply']) {
    const key = { 'idempotency-key': fate };
    tamperOnce(proxy, '"userId":"ada"', fate);
    expect((await api.send('POST', '/v1/purchases', purchase, key)).status).toBe(503);
    await until(() => api.run('/v1/purchases', purchase, key));
  }
  expect((await api.get('/v1/items/a')).sold).toBe(2);
});

test('a note whose envelope never came is dropped in the end', async () => {
  await t.stack.open();
  const { redis, settings } = t.stack.stores;
  await t.stack.worker();
  const keys = laneKeys(settings.redisPrefix, 'sales-0');
  const request = { id: 'an id', type: 'purchase', keys: ['item:a'], acceptedAt: 0 };
  await writeNotes(redis, keys, [request], { rivals: [], limit: 1 });
  expect(await redis.exists(keys.notes)).toBe(1);
  await until(async () => (await redis.exists(keys.notes)) === 0);
});

test('near maxmemory intake stops and is not ready, and accepted jobs still drain', async () => {
  const redis = await ownRedis(['maxmemory 12mb']);
  const api = await t.stack.api();
  await api.accept('/v1/items', { sku: 'a', stock: 1_000_000 });
  const heavy = { ...purchase, metadata: { padding: 'x'.repeat(4000) } };
  const answers = [];
  while (
    !answers.some(({ body }) => body.detail?.includes('maxmemory')) &&
    answers.length < 10_000
  ) {
    answers.push(
      ...(await Promise.all(range(50).map(() => api.send('POST', '/v1/purchases', heavy)))),
    );
  }
  expect(answers.at(-1).body.detail).toMatch(/maxmemory/);
  // Buffers come and go, so usage hovers at the line; top it up until readiness sees it too.
  await until(async () => {
    answers.push(await api.send('POST', '/v1/purchases', heavy));
    return (await api.send('GET', '/readyz')).status === 503;
  });
  const accepted = answers.filter(({ status }) => status === 202).length;
  await t.stack.worker();
  await until(async () => (await api.get('/v1/items/a')).sold === accepted);
  await api.untilReady();
  expect(await redis.command('INFO', 'errorstats')).not.toContain('OOM');
});

test('carts stop growing long before they could stop a sale', async () => {
  const redis = await ownRedis(['maxmemory 20mb']);
  await t.stack.worker();
  const api = await t.stack.api();
  await api.run('/v1/items', { sku: 'a', stock: 1 });
  const used = async () => Number(/used_memory:(\d+)/.exec(await redis.command('INFO'))[1]);
  // Stands for days of carts, and leaves the last part of their share to real ones.
  for (let n = 0; (await used()) < 10_200_000; n += 1) {
    await redis.command('SET', `older-carts-${n}`, 'x'.repeat(100_000));
  }
  let added = 0;
  const add = () =>
    api.send('POST', `/v1/carts/${(added += 1)}/items`, { sku: 'a' }, { 'idempotency-key': 'k' });
  const refusal = await until(
    async () => (await Promise.all(range(50).map(add))).find(({ status }) => status > 299) ?? false,
  );
  expect([refusal.status, refusal.body.detail]).toEqual([
    503,
    expect.stringContaining('kept for jobs'),
  ]);
  expect((await api.send('GET', '/readyz')).status).toBe(200);
  expect((await api.run('/v1/purchases', purchase)).status).toBe('succeeded');
});

describe('a Redis that can lose accepted jobs', () => {
  test.each([
    [['maxmemory-policy allkeys-lru'], 'maxmemory-policy noeviction', 'eviction'],
    [['appendfsync everysec'], 'appendfsync always', 'data-loss'],
    [['no-appendfsync-on-rewrite yes'], 'no-appendfsync-on-rewrite no', 'data-loss'],
    [['appendonly no'], 'appendonly yes', 'Data-Loss'],
  ])('(%s) is refused at start, unless allowed by name', async (config, advice, allow) => {
    await ownRedis(config);
    await expect(t.stack.join()).rejects.toThrow(advice);
    const api = await t.stack.api({ env: { KEYLANE_REDIS_ALLOW: allow } });
    expect((await api.accept('/v1/purchases', purchase)).status).toBe('queued');
  });

  test('is refused at intake when it becomes so later', async () => {
    const redis = await ownRedis();
    const api = await t.stack.api();
    await redis.command('CONFIG', 'SET', 'appendfsync', 'no');
    await until(() => expect503(api, /appendfsync always/));
  });
});

async function withReplica(config) {
  const primary = await ownRedis(['repl-diskless-sync-delay 0', ...config]);
  const { port, password } = primary.options;
  const replica = await t.stack.redis({ password, config: [`replicaof 127.0.0.1 ${port}`] });
  await until(async () => (await primary.command('INFO', 'replication')).includes('state=online'));
  return { primary, replica };
}

async function expectToSell(options?) {
  await t.stack.worker(options);
  const api = await t.stack.api(options);
  await api.run('/v1/items', { sku: 'a', stock: 1 });
  expect((await api.run('/v1/purchases', purchase)).status).toBe('succeeded');
}

test('lanes are read from the new primary while their waits are left on the old one', async () => {
  const { primary, replica } = await withReplica([]);
  const proxy = await proxied(t.stack, primary.url);
  await t.stack.worker({ env: { REDIS_URL: proxy.url } });
  const before = await t.stack.api();
  await before.run('/v1/items', { sku: 'a', stock: 1 });
  const others = await until(async () => {
    const clients = (await primary.command('CLIENT', 'LIST', 'TYPE', 'normal')).trim().split('\n');
    const busy = clients.filter((line) => !line.includes(' flags=b '));
    return clients.length - busy.length === (await lanesOf(before)).length && busy;
  });
  await replica.command('REPLICAOF', 'NO', 'ONE');
  proxy.targetPort = replica.options.port;
  for (const line of others) await primary.command('CLIENT', 'KILL', 'ID', /\d+/.exec(line)[0]);
  const api = await t.stack.api({ env: { REDIS_URL: proxy.url } });
  await api.accept('/v1/purchases', purchase);
  await until(async () => (await api.get('/v1/items/a')).sold === 1, 15_000);
});

test('a replica is no stand-in for the disk', async () => {
  await withReplica(['appendonly no']);
  await expect(t.stack.join()).rejects.toThrow('even with a replica. Set "appendonly yes"');
});

test('a service that hides CONFIG and evicts only what expires is usable with a replica', async () => {
  await withReplica(['rename-command CONFIG ""', 'maxmemory-policy volatile-lru']);
  await expectToSell();
});

test('where WAIT is refused, nothing is accepted or carried out, and the cause is named', async () => {
  const { primary } = await withReplica([]);
  const api = await t.stack.api();
  await primary.command('ACL', 'SETUSER', 'default', '-wait');
  await until(async () => (await api.send('GET', '/readyz')).status === 503);
  await expect503(api, /refuses WAIT.*KEYLANE_REDIS_REPLICAS=0/);
  expect((await lanesOf(api)).filter(({ depth }) => depth > 0)).toEqual([]);
  await expect(t.stack.join()).rejects.toThrow('refuses WAIT');
  await expectToSell({ env: { KEYLANE_REDIS_REPLICAS: '0' } });
});

describe('a user with an ACL', () => {
  const ADVISED = '~shop:* &shop:* +@all -@dangerous +info +config|get';

  async function openAs(rules) {
    const redis = await t.stack.redis({ config: [`user shop on >pass ${rules}`] });
    const REDIS_URL = `redis://shop:pass@127.0.0.1:${redis.options.port}`;
    await t.stack.open({ REDIS_URL, KEYLANE_REDIS_PREFIX: 'shop' });
  }

  test('can sell with the rules that Keylane advises', async () => {
    await openAs(ADVISED);
    await expectToSell();
  });

  test.each([
    ['-info', /'info'/],
    ['resetchannels', /channel/],
    ['-subscribe', /'subscribe'/],
    ['-@scripting', /'eval/],
    ['resetkeys ~other:*', /key/],
  ])('is refused at start with %s, and told what to allow', async (rule, cause) => {
    jest.spyOn(console, 'warn').mockImplementation(() => undefined);
    await openAs(`${ADVISED} ${rule}`);
    const { message } = await t.stack.join().catch((error) => error);
    expect(message).toMatch(/^Redis refuses what Keylane needs/);
    expect(/\((.*)\)/.exec(message)[1]).toMatch(cause);
    expect(message).toContain(ADVISED.replaceAll('shop', 'PREFIX'));
  });
});

test('a database number that Redis lacks is refused, and nothing lands in database 0', async () => {
  const redis = await t.stack.redis();
  await t.stack.open({ REDIS_URL: `${redis.url}/99` });
  await expect(t.stack.join()).rejects.toThrow('database number');
  expect(await redis.command('DBSIZE')).toBe(0);
  await expectToSell({ env: { REDIS_URL: `${redis.url}/9` } });
  expect(await redis.command('DBSIZE')).toBe(0);
});

test('a 202 waits for a replica where there is one', async () => {
  const { replica } = await withReplica([]);
  const api = await t.stack.api();
  const strict = await t.stack.api({ env: { KEYLANE_REDIS_REPLICAS: '1' } });
  const job = await until(() => api.accept('/v1/purchases', purchase));
  const { notes } = laneKeys(t.stack.env.KEYLANE_REDIS_PREFIX, laneOf(job));
  expect(await replica.command('HEXISTS', notes, job.id)).toBe(1);

  await replica.freeze();
  await expect503(api);
  await replica.kill();
  // With none left, the default falls back on the disk; a stated number does not.
  await until(() => api.accept('/v1/purchases', purchase));
  await until(() => expect503(strict, /KEYLANE_REDIS_REPLICAS/));
});

test("a Redis that holds another database's jobs is refused", async () => {
  await t.stack.open();
  const api = await t.stack.api();
  const jobs = await buyInTurn(api, 'a', 2);
  const databaseUrl = await createDatabase('template0');
  await migrateDatabase({ databaseUrl, lanes: 4 }, families, t.stack.log);
  await expect(t.stack.worker({ env: { DATABASE_URL: databaseUrl } })).rejects.toThrow(
    'KEYLANE_REDIS_PREFIX',
  );
  await t.stack.worker();
  expect(tally(await Promise.all(jobs.map((job) => api.settled(job))))).toEqual({
    unknown_item: 2,
  });
  await expectCleanAudit(t.stack);
});

test('a worker that Redis refuses a connection to wait on goes on, and says why', async () => {
  const redis = await ownRedis();
  const api = await t.stack.api();
  await t.stack.worker();
  await api.run('/v1/items', { sku: 'a', stock: 1 });
  const { redis: admin } = t.stack.stores;
  const waiting = await until(async () => {
    const ids = [...(await redis.command('CLIENT', 'LIST')).matchAll(/^id=(\d+).* flags=b /gm)];
    return ids.length === (await lanesOf(api)).length && ids.map(([, id]) => id);
  });
  await admin.config('SET', 'maxclients', 1);
  await Promise.all(waiting.map((id) => admin.client('KILL', 'ID', id)));
  await until(() => t.stack.logs.some(({ msg }) => msg.includes('maxclients')));
  expect(await api.run('/v1/purchases', purchase)).toMatchObject({ status: 'succeeded' });
});
