import { migrateDatabase } from '../../shared/engine/stores/migrate';
import { families } from '../../shared/features';
import {
  buyInTurn,
  expectCleanAudit,
  expectFirstToWin,
  lanesOf,
  laneStatus,
} from '../support/promises';
import { proxied, tamperOnce } from '../support/proxied';
import { createDatabase, stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();

async function behindProxy() {
  await t.stack.open();
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  await t.stack.worker({ env: { DATABASE_URL: proxy.url } });
  const api = await t.stack.api();
  const item = await api.run('/v1/items', { sku: 'a', stock: 1 });
  return { proxy, api, item };
}

test.each([
  ['in the middle of its first attempt', 'keylane.sell', 'cut'],
  ['just before COMMIT', 'COMMIT', 'cut'],
  ['just after COMMIT', 'COMMIT', 'cut-reply'],
])("A still wins the one unit, once, when A's connection is cut %s", async (_, text, fate) => {
  const { proxy, api } = await behindProxy();
  await until(
    async () => (await t.stack.sql('select from keylane.lanes where epoch = 0')).length === 0,
  );
  const tampering = tamperOnce(proxy, text, fate, 'keylane.sell');
  const [winner] = await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 1);
  expect(tampering.struck).toBe(true);
  expect((await api.get('/v1/orders')).data).toMatchObject([{ id: winner.result.orderId }]);
  await until(async () => (await lanesOf(api)).every((lane) => lane.depth === 0));
});

test('work resumes when open connections go silent while new ones work', async () => {
  const { proxy, api } = await behindProxy();
  proxy.silence('request', 'reply');
  await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 1);
});

test('the breaker closes when its probe is a sold-out purchase', async () => {
  const { proxy, api, item } = await behindProxy();
  await api.run('/v1/purchases', { sku: 'a', userId: 'first' });
  proxy.refusing = true;
  proxy.cut();
  const probe = await api.accept('/v1/purchases', { sku: 'a', userId: 'second' });
  await until(async () => (await laneStatus(api, item)).breaker === 'open');
  proxy.refusing = false;
  expect((await api.settled(probe)).reason).toBe('sold_out');
  await until(async () => (await laneStatus(api, item)).breaker === 'closed');
});

test('a worker that alone is cut off from PostgreSQL gives its lanes to another', async () => {
  const { proxy, api } = await behindProxy();
  const { deployment } = await t.stack.worker();
  proxy.refusing = true;
  proxy.cut();
  await until(async () => (await lanesOf(api)).every((l) => l.owner === deployment.presence.id));
  await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 1);
});

test('through an outage intake goes on, no job fails, and the line drains in order', async () => {
  const postgres = await t.stack.postgres();
  await t.stack.open({ DATABASE_URL: postgres.url, KEYLANE_BACKLOG_LIMIT: '40' });
  await t.stack.worker();
  const api = await t.stack.api();
  const item = await api.run('/v1/items', { sku: 'a', stock: 11 });
  const hold = await api.run('/v1/purchases', { sku: 'a', userId: 'ada', holdSeconds: 600 });
  await postgres.kill();

  // One that starts now must take requests too.
  const latecomer = await t.stack.api();
  const jobs = await buyInTurn(latecomer, 'a', 40);
  expect((await api.send('POST', '/v1/purchases', { sku: 'a', userId: 'x' })).status).toBe(429);
  const confirm = await api.accept(
    `/v1/orders/${hold.result.orderId}/confirm`,
    {},
    { 'idempotency-key': 'pay' },
  );
  await until(async () => (await laneStatus(api, item)).breaker === 'open');
  expect((await api.send('GET', '/readyz')).status).toBe(200);
  expect(await api.get(`/v1/jobs/${jobs[5].id}`)).toMatchObject({ status: 'queued', ahead: 5 });
  for (const path of ['/v1/items/a', `/v1/jobs/${item.id}`]) {
    const { status, headers } = await api.send('GET', path);
    expect([status, headers['retry-after']]).toEqual([503, '1']);
  }

  await postgres.start();
  await expectFirstToWin(api, jobs, 10);
  expect((await api.settled(confirm)).status).toBe('succeeded');
  await expectCleanAudit(t.stack);
});

test('no process exits when idle and busy backends are terminated', async () => {
  await t.stack.open();
  const [api, worker] = await Promise.all([t.stack.apiProcess(), t.stack.workerProcess()]);
  await api.run('/v1/items', { sku: 'a', stock: 150 });
  let buying = true;
  const jobs = buyInTurn(api, 'a', 200).finally(() => (buying = false));
  let terminated = 0;
  while (buying) {
    await api.send('GET', '/v1/items/a');
    const backends = await t.stack.sql(`select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and pid <> pg_backend_pid()`);
    terminated += backends.length;
  }
  expect(terminated).toBeGreaterThan(2);
  await expectFirstToWin(api, await jobs, 150);
  expect([api.process.child.running, worker.child.running]).toEqual([true, true]);
});

test('with a pool of 2 and every lane busy, all finish', async () => {
  await t.stack.open({ KEYLANE_DATABASE_POOL: '2' });
  await t.stack.worker();
  const api = await t.stack.api();
  await Promise.all(range(16).map((sku) => api.run('/v1/items', { sku, stock: 1000 })));
  const jobs = await Promise.all(
    range(200).flatMap((n) => [
      api.run('/v1/purchases', { sku: n % 16, userId: n }),
      api.run('/v1/checkouts', { userId: n, lines: [{ sku: n % 16 }, { sku: (n + 1) % 16 }] }),
    ]),
  );
  expect(tally(jobs)).toEqual({ succeeded: 400 });
});

test('processes that start before the migration wait for it', async () => {
  await t.stack.open();
  const env = { DATABASE_URL: await createDatabase('template0') };
  const [api] = await Promise.all([t.stack.apiProcess({ env }), t.stack.workerProcess({ env })]);
  expect((await api.send('POST', '/v1/items', { sku: 'a', stock: 1 })).status).toBe(503);
  const settings = { databaseUrl: env.DATABASE_URL, lanes: 3 };
  const applied = await Promise.all(
    range(3).map(() => migrateDatabase(settings, families, t.stack.log)),
  );
  expect(applied.filter((names) => names.length > 0)).toHaveLength(1);
  await api.untilReady();
  expect((await api.run('/v1/items', { sku: 'a', stock: 1 })).status).toBe('succeeded');
});
