import fs from 'node:fs';
import path from 'node:path';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import { defineTask, Locks, z } from '../../index';
import { Child } from '../../services/cli/local/child';
import { freePort } from '../../services/cli/local/ports';
import { findProgram } from '../../services/cli/local/programs';
import { makeCertificate, postgresWithTls } from '../support/certificates';
import {
  buyInTurn,
  expectCleanAudit,
  expectFirstToWin,
  lanesOf,
  queueMixedBuyers,
} from '../support/promises';
import { createDatabase, embed, stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();
const password = 'pass-for-this-test';

/** Touches every kind of Redis key and every kind of transaction. */
async function expectWorkingShop(api, round = '') {
  const skus = range(8).map((n) => `sku${round}-${n}`);
  await Promise.all(skus.map((sku) => api.run('/v1/items', { sku, stock: 5 })));
  for (const sku of skus) await api.accept('/v1/carts/ada/items', { sku });
  const { result } = await api.run('/v1/checkouts', { userId: 'ada', holdSeconds: 600 });
  expect((await api.run(`/v1/orders/${result.orderId}/confirm`)).status).toBe('succeeded');
  expect((await api.get('/v1/carts/ada')).data).toEqual([]);
  await expectFirstToWin(api, await buyInTurn(api, skus[0], 6), 4);
}

/** Timers, a cancel and tasks, which use both stores in ways of their own. */
async function expectWorkingTimers() {
  const calls = [];
  const schema = z.object({ n: z.int() });
  const call = defineTask({
    name: 'call',
    schema,
    keys: () => 'k',
    run: async ({ input }) => void calls.push(input.n),
  });
  const keylane = await embed(t.stack, { operations: [call] });
  const later = await keylane.submit(call, { n: 0 }, { runAt: new Date(Date.now() + 3_600_000) });
  const jobs = await keylane.db.transaction(async (trx) => [
    await keylane.submit(call, { n: 1 }, { trx }),
    await keylane.submit(call, { n: 2 }, { trx }),
  ]);
  expect(tally(await Promise.all(jobs.map(({ id }) => keylane.wait(id))))).toEqual({
    succeeded: 2,
  });
  expect((await keylane.cancel(later.id)).cancelled).toBe(true);
  expect(calls).toEqual([1, 2]);
  await keylane.close();
}

function launch(program, args, name) {
  const logFile = path.join(t.stack.folder, `${name}.log`);
  return t.stack.adopt(new Child({ program: findProgram(program), args, logFile }));
}

function write(name, lines) {
  const file = path.join(t.stack.folder, name);
  fs.writeFileSync(file, lines.join('\n'));
  return file;
}

test('under Sentinel, APIs and blocked workers follow a demoted primary and a dead one', async () => {
  const config = ['repl-diskless-sync-delay 0'];
  const first = await t.stack.redis({ password, config });
  const replicaOf = `replicaof 127.0.0.1 ${first.options.port}`;
  const second = await t.stack.redis({ password, config: [...config, replicaOf] });
  const synced = (primary) =>
    until(async () => (await primary.command('INFO')).includes('state=online'));
  await synced(first);
  const port = await freePort();
  const file = write('sentinel.conf', [
    ...['bind 127.0.0.1', `port ${port}`, 'requirepass watch', `dir ${t.stack.folder}`],
    `sentinel monitor shop 127.0.0.1 ${first.options.port} 1`,
    `sentinel auth-pass shop ${password}`,
    'sentinel down-after-milliseconds shop 3000',
    'sentinel failover-timeout shop 5000',
  ]);
  launch('redis-server', [file, '--sentinel'], 'sentinel');
  const sentinel = new Redis({ host: '127.0.0.1', port, password: 'watch', protocol: 2 });
  sentinel.on('error', () => undefined);
  t.stack.adopt({ stop: async () => sentinel.disconnect() });
  const leader = async () =>
    Number((await sentinel.call('SENTINEL', 'get-master-addr-by-name', 'shop'))[1]);
  // The real periods would make this test take a minute.
  await until(() => sentinel.call('SENTINEL', 'DEBUG', 'INFO-PERIOD', 300, 'PUBLISH-PERIOD', 300));

  const url = `redis+sentinel://:${password}@127.0.0.1:${port}/shop?sentinelPassword=watch`;
  await t.stack.open({ REDIS_URL: url, KEYLANE_LEASE_MS: '2000' });
  await t.stack.worker();
  const api = await t.stack.api();
  const accepting = () => until(() => api.run('/v1/purchases', { sku: 'none', userId: 'ada' }));
  await accepting();
  await expectWorkingShop(api);

  await until(() => sentinel.call('SENTINEL', 'FAILOVER', 'shop'));
  await until(async () => (await leader()) === second.options.port);
  await synced(second);
  await accepting();
  await expectWorkingShop(api, 'demoted');

  await api.run('/v1/items', { sku: 'kept', stock: 5 });
  await api.accept('/v1/lanes/pause');
  await until(async () => (await second.command('INFO', 'commandstats')).includes('cmdstat_wait:'));
  const jobs = await buyInTurn(api, 'kept', 10);
  await second.kill();
  await until(async () => (await leader()) === first.options.port);
  await api.accept('/v1/lanes/resume');
  await expectFirstToWin(api, jobs, 5);
  await accepting();
});

test('a Redis Cluster spreads the lanes, takes locks on several keys, and survives a failover', async () => {
  const nodes = await Promise.all(
    range(4).map(async () => {
      const busPort = await freePort();
      const config = [
        'cluster-enabled yes',
        `cluster-port ${busPort}`,
        'cluster-node-timeout 3000',
      ];
      config.push('repl-diskless-sync-delay 0', 'cluster-replica-validity-factor 0');
      return Object.assign(await t.stack.redis({ password, config }), { busPort });
    }),
  );
  const bounds = [0, 5461, 10_922, 16_384];
  for (const [index, node] of nodes.entries()) {
    await node.command('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
    if (index < 3)
      await node.command('CLUSTER', 'ADDSLOTSRANGE', bounds[index], bounds[index + 1] - 1);
  }
  for (const { options, busPort } of nodes.slice(1)) {
    await nodes[0].command('CLUSTER', 'MEET', '127.0.0.1', options.port, busPort);
  }
  const primaryId = await nodes[0].command('CLUSTER', 'MYID');
  await until(() => nodes[3].command('CLUSTER', 'REPLICATE', primaryId));
  for (const node of nodes) {
    await until(async () => (await node.command('CLUSTER', 'INFO')).includes('cluster_state:ok'));
    await until(async () => (await node.command('CLUSTER', 'NODES')).includes('slave'));
  }
  await until(async () => (await nodes[0].command('INFO')).includes('state=online'));

  const hosts = nodes.map(({ options }) => `127.0.0.1:${options.port}`);
  const redisUrl = `redis+cluster://:${password}@${hosts.join()}`;
  await t.stack.open({ REDIS_URL: redisUrl, KEYLANE_LEASE_MS: '2000' });
  await Promise.all([t.stack.worker(), t.stack.worker()]);
  const api = await t.stack.api();
  await expectWorkingShop(api);
  for (const node of nodes)
    expect((await node.command('KEYS', '*:lane:*')).length).toBeGreaterThan(0);

  await expectFirstToWin(api, await queueMixedBuyers(api, 'drop', 45, 20), 20);
  await expectWorkingTimers();

  const holders = range(2).map(() => new Locks({ redisUrl }));
  t.stack.adopt({ stop: () => Promise.all(holders.map((locks) => locks.close())) });
  const lease = await holders[0].acquire(['x', 'y', 'z']);
  expect(await holders[1].tryAcquire(['w', 'z'], 1000)).toBeUndefined();
  const waiting = holders[1].withLock(['z', 'x'], {}, () => 'mine');
  await lease.release();
  expect(await waiting).toBe('mine');

  await api.accept('/v1/lanes/pause');
  const queued = await Promise.all(
    range(40).map((sku) => api.accept('/v1/items', { sku, stock: 1 })),
  );
  await nodes[0].kill();
  await api.accept('/v1/lanes/resume');
  expect(tally(await Promise.all(queued.map((job) => api.settled(job))))).toEqual({
    succeeded: 40,
  });
  for (const sku of range(40)) await until(() => api.run('/v1/purchases', { sku, userId: 'ada' }));
  await until(() => api.run('/v1/checkouts', { userId: 'nobody' }));
  await until(async () => (await lanesOf(api)).every((lane) => lane.owner && lane.depth === 0));
  await expectWorkingShop(api, 'after');
});

test('both stores work over verified TLS, and an unknown certificate is refused', async () => {
  const { key, cert } = makeCertificate(t.stack, 'DNS:localhost,IP:127.0.0.1');
  const tlsPort = await freePort();
  await t.stack.redis({
    password,
    config: [
      `tls-port ${tlsPort}`,
      `tls-cert-file ${cert}`,
      `tls-key-file ${key}`,
      'tls-auth-clients no',
    ],
  });
  const postgres = await postgresWithTls(t.stack, { key, cert });
  await t.stack.open({
    REDIS_URL: `rediss://:${password}@127.0.0.1:${tlsPort}`,
    DATABASE_URL: `${postgres.url}?sslmode=verify-full&sslrootcert=${cert}`,
  });
  const env = { NODE_EXTRA_CA_CERTS: cert };
  const [api, distrusting] = await Promise.all([
    t.stack.apiProcess({ env }),
    t.stack.apiProcess(),
    t.stack.workerProcess({ env }),
  ]);
  await api.untilReady();
  await expectWorkingShop(api);
  const links = await postgres.query(`select distinct ssl from pg_stat_ssl
    join pg_stat_activity using (pid) where application_name = 'keylane'`);
  expect(links).toEqual([{ ssl: true }]);
  expect((await distrusting.send('GET', '/readyz')).status).toBe(503);
  expect(distrusting.process.child.log).toContain('self-signed certificate');
});

test('behind PgBouncer in transaction mode all works, timeouts included', async () => {
  const direct = new URL(await createDatabase('template0'));
  const admin = new Client(direct.href);
  await admin.connect();
  await admin.query(`alter database ${direct.pathname.slice(1)} set datestyle = 'SQL, DMY'`);
  await admin.end();
  const port = await freePort();
  const users = write('users.txt', [`"${direct.username}" "${direct.password}"`]);
  const file = write('pgbouncer.ini', [
    ...['[databases]', `* = host=127.0.0.1 port=${direct.port}`, '[pgbouncer]'],
    ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir ='],
    ...['auth_type = scram-sha-256', `auth_file = ${users}`],
    ...['pool_mode = transaction', 'default_pool_size = 4'],
  ]);
  fs.chmodSync(t.stack.folder, 0o711);
  const pooled = Object.assign(new URL(direct), { port }).href;
  const bouncer = launch(
    'pgbouncer',
    [...(process.getuid() === 0 ? ['-u', 'nobody'] : []), file],
    'bouncer',
  );
  await bouncer.untilReady(async () => {
    const client = new Client(pooled);
    await client.connect().finally(() => client.end());
  });
  await t.stack.open({ DATABASE_URL: pooled });
  await Promise.all([t.stack.worker(), t.stack.worker()]);
  const api = await t.stack.api();
  await expectWorkingShop(api);
  await expectWorkingTimers();

  const other = await t.stack.stores.db.transaction();
  await other('keylane.stock').forUpdate();
  const job = await api.accept('/v1/purchases', { sku: 'sku-1', userId: 'bob' });
  await until(() => t.stack.logs.some((line) => line.error?.includes('lock timeout'))).finally(() =>
    other.rollback(),
  );
  expect((await api.settled(job)).status).toBe('succeeded');
  // Nothing that Keylane sets stays on a pooled connection.
  const timeouts = await Promise.all(range(8).map(() => t.stack.sql('show lock_timeout')));
  expect(timeouts.flat()).toEqual(range(8).map(() => ({ lock_timeout: '0' })));
  const styles = await Promise.all(range(8).map(() => t.stack.sql('show datestyle')));
  expect(styles.flat()).toEqual(range(8).map(() => ({ DateStyle: 'SQL, DMY' })));
  await expectCleanAudit(t.stack);
});
