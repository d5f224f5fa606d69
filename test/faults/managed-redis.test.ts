// A managed Redis hides CONFIG and has no WAITAOF, so only a replica can confirm a job.
import { keylane } from '../support/command';
import { proxied } from '../support/proxied';
import { stackPerTest } from '../support/stack';
import { until } from '../support/until';

const t = stackPerTest();
const MANAGED = ['rename-command CONFIG ""', 'appendonly no', 'repl-diskless-sync-delay 0'];
const NO_REPLICA = /^Redis has no replica.*failover/;
const purchase = { sku: 'a', userId: 'ada' };

async function addReplica(primary, config = MANAGED) {
  const { port, password } = primary.options;
  const online = async () =>
    (await primary.command('INFO', 'replication')).split('state=online').length;
  const before = await online();
  const replica = await t.stack.redis({
    password,
    config: [...config, `replicaof 127.0.0.1 ${port}`],
  });
  await until(async () => (await online()) > before);
  return replica;
}

const check = (env = {}) => keylane(['check'], { ...t.stack.env, ...env });

test('after a failover, processes start and wait for a replica, and say so', async () => {
  const primary = await t.stack.redis({ config: MANAGED });
  const replica = await addReplica(primary);
  const endpoint = await proxied(t.stack, primary.url);
  await t.stack.open({ REDIS_URL: endpoint.url });
  const api = await t.stack.api();
  const item = await api.accept('/v1/items', { sku: 'a', stock: 1 });

  await primary.kill();
  await replica.command('REPLICAOF', 'NO', 'ONE');
  endpoint.targetPort = replica.options.port;
  const [worker, lateApi] = await Promise.all([t.stack.workerProcess(), t.stack.apiProcess()]);
  for (const each of [api, lateApi]) {
    await until(async () =>
      expect(await each.send('POST', '/v1/purchases', purchase)).toMatchObject({
        status: 503,
        body: { detail: expect.stringMatching(NO_REPLICA) },
      }),
    );
    expect((await each.send('GET', '/readyz')).body.detail).toMatch(NO_REPLICA);
  }
  expect(worker.child.log).toContain('Redis has no replica');
  // What was accepted before the failover does not wait.
  expect((await api.settled(item)).status).toBe('succeeded');

  await addReplica(replica);
  await lateApi.untilReady();
  // Only one unit exists, so none of the refused purchases was queued.
  expect((await lateApi.run('/v1/purchases', purchase)).status).toBe('succeeded');
});

test('settings under which no replica would help are refused at start', async () => {
  const primary = await t.stack.redis({ config: MANAGED });
  await addReplica(primary);
  await t.stack.open({ REDIS_URL: primary.url, KEYLANE_REDIS_REPLICAS: '0' });
  await expect(t.stack.join()).rejects.toThrow('KEYLANE_REDIS_REPLICAS is 0');
});

test('with the risk accepted, jobs are taken while there is no replica', async () => {
  const { url } = await t.stack.redis({ config: MANAGED });
  await t.stack.open({ REDIS_URL: url, KEYLANE_REDIS_ALLOW: 'data-loss' });
  const api = await t.stack.api();
  expect((await api.accept('/v1/purchases', purchase)).status).toBe('queued');
  expect((await check()).stdout).toMatch(/^note .*crash\n +You have accepted this: Redis has no/m);
});

describe('keylane check', () => {
  const WARNED = /^note +Requests are taken after a Redis failover\n.*503.*Add a replica/m;
  const PASSED = /^ok +Requests are taken after a Redis failover$/m;

  test('fails with no replica, warns with one, and passes with two', async () => {
    const primary = await t.stack.redis({ config: MANAGED });
    await t.stack.open({ REDIS_URL: primary.url });
    expect(await check()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^FAIL .*crash\n +Redis has no replica/m),
    });
    await addReplica(primary);
    expect(await check()).toMatchObject({ code: 0, stdout: expect.stringMatching(WARNED) });
    await addReplica(primary);
    expect((await check()).stdout).toMatch(PASSED);
    expect((await check({ KEYLANE_REDIS_REPLICAS: '2' })).stdout).toMatch(WARNED);
  });

  test('does not warn where the disk alone is enough', async () => {
    const config = ['repl-diskless-sync-delay 0'];
    const primary = await t.stack.redis({ config });
    await addReplica(primary, config);
    await t.stack.open({ REDIS_URL: primary.url });
    expect((await check()).stdout).toMatch(PASSED);
  });
});
