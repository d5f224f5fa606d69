// Settings of the database, the process and the machine that must not change a decision.
import { types } from 'pg';
import { defineOperation, query, succeed, z } from '../../index';
import { pruneJobs } from '../../shared/engine/schedules/upkeep';
import { Caller } from '../support/caller';
import { proxied } from '../support/proxied';
import { buyInTurn, expectCleanAudit, expectFirstToWin } from '../support/promises';
import { createDatabase, stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

const peek = defineOperation({
  name: 'peek',
  schema: z.object({}),
  keys: () => 'peek',
  async handle(trx) {
    const [row] = await query(
      trx,
      `select timestamptz '2030-01-31 00:00Z'::text as shown, 7 as number`,
    );
    return succeed(row);
  },
});

async function expectRightDecisions() {
  await t.stack.worker({ operations: [peek] });
  const api = await t.stack.api({ operations: [peek] });
  const opensAt = '2099-01-31T00:00:00.000Z';
  await api.run('/v1/items', { sku: 'later', stock: 5, opensAt });
  await api.run('/v1/items', { sku: 'over', stock: 5, closesAt: '2020-01-31T00:00:00Z' });
  await api.run('/v1/coupons', { code: 'LATER', quantity: 5, opensAt });
  await api.run('/v1/items', { sku: 'a', stock: 2 });
  const buy = (sku, more = {}) => api.run('/v1/purchases', { sku, userId: 'ada', ...more });
  expect([(await buy('later')).reason, (await buy('over')).reason]).toEqual(['not_open', 'closed']);
  expect((await api.run('/v1/coupons/LATER/claims', { userId: 'ada' })).reason).toBe('not_open');
  expect(await api.get('/v1/items/later')).toMatchObject({ opensAt, available: 5 });
  const { result } = await buy('a', { holdSeconds: 600 });
  expect((await api.get('/v1/orders')).data).toMatchObject([{ expiresAt: result.expiresAt }]);
  expect((await api.run(`/v1/orders/${result.orderId}/confirm`)).status).toBe('succeeded');
  await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 1);
  await expectCleanAudit(t.stack);
  return (await api.run('/v1/operations/peek', {})).result;
}

test("a database's date style, zone and isolation change no decision, and handlers keep them", async () => {
  const url = new URL(await createDatabase());
  const settings = ['datestyle=SQL,DMY', 'timezone=Asia/Seoul', 'intervalstyle=sql_standard'];
  settings.push('default_transaction_isolation=serializable');
  url.searchParams.set('options', settings.map((setting) => `-c ${setting}`).join(' '));
  await t.stack.open({ DATABASE_URL: url.href });
  expect(await expectRightDecisions()).toEqual({ shown: '31/01/2030 09:00:00 KST', number: 7 });
});

test("the host program's type parsers change no decision, and handlers keep them", async () => {
  await t.stack.open();
  const { BOOL, INT4, INT8, JSON, JSONB, TIMESTAMPTZ, FLOAT8, UUID } = types.builtins;
  const oids = [BOOL, INT4, INT8, JSON, JSONB, TIMESTAMPTZ, FLOAT8, UUID, 1009];
  const originals = oids.map((oid) => types.getTypeParser(oid));
  for (const oid of oids) types.setTypeParser(oid, (text) => `<${text}>`);
  try {
    expect(await expectRightDecisions()).toMatchObject({ number: '<7>' });
  } finally {
    oids.forEach((oid, index) => types.setTypeParser(oid, originals[index]));
  }
});

test('sessions that began read-only are replaced once the database takes writes again', async () => {
  await t.stack.open();
  const database = new URL(t.stack.env.DATABASE_URL).pathname.slice(1);
  const proxy = await proxied(t.stack, t.stack.env.DATABASE_URL);
  // With one connection, no new one can come to its rescue by chance.
  const env = { DATABASE_URL: proxy.url, KEYLANE_DATABASE_POOL: '1' };
  const worker = await t.stack.workerProcess({ env });
  const health = t.stack.adopt(new Caller(worker.url));
  const api = await t.stack.api();
  await api.run('/v1/items', { sku: 'a', stock: 2 });
  const setReadOnly = (value) =>
    t.stack.sql(`begin read write;
      alter database ${database} set default_transaction_read_only = ${value}; commit`);
  await setReadOnly('on');
  proxy.cut();
  const jobs = await buyInTurn(api, 'a', 3);
  await until(() => worker.child.log.includes('read-only transaction'));
  await until(async () => (await health.send('GET', '/readyz')).status === 503);
  await setReadOnly('off');
  await expectFirstToWin(api, jobs, 2);
  await health.untilReady();
});

test('when PostgreSQL has no connection to spare, reads wait for one', async () => {
  const postgres = await t.stack.postgres({
    config: ['max_connections=6', 'superuser_reserved_connections=0'],
  });
  await t.stack.open({ DATABASE_URL: postgres.url });
  // The API starts first. Three busy workers could otherwise keep all six connections for good.
  const api = await t.stack.api();
  await Promise.all(range(3).map(() => t.stack.worker()));
  await api.run('/v1/items', { sku: 'a', stock: 20 });
  const [reads, jobs] = await Promise.all([
    Promise.all(range(50).map(() => api.send('GET', '/v1/items/a'))),
    Promise.all(range(30).map((userId) => api.run('/v1/purchases', { sku: 'a', userId }))),
  ]);
  expect(tally(reads)).toEqual({ 200: 50 });
  expect(tally(jobs)).toEqual({ succeeded: 20, sold_out: 10 });
  expect(postgres.child.log).toContain('too many clients');
});

describe('a process whose clock is wrong', () => {
  const HOUR_MS = 3_600_000;

  test('expires no hold and takes no request, from the moment it is set until it is right', async () => {
    await t.stack.open();
    const worker = await t.stack.worker();
    const api = await t.stack.api();
    await api.run('/v1/items', { sku: 'a', stock: 1 });
    const { result } = await api.run('/v1/purchases', { sku: 'a', userId: 1, holdSeconds: 600 });
    const confirm = `/v1/orders/${result.orderId}/confirm`;

    const now = Date.now;
    const clock = jest.spyOn(Date, 'now').mockImplementation(() => now() + HOUR_MS);
    const { status, body } = await api.send('POST', confirm);
    expect([status, body.detail]).toEqual([503, expect.stringMatching(/clock.*NTP/)]);
    await until(() => Object.keys(worker.report().lanes).length === 0);

    clock.mockRestore();
    expect((await api.run(confirm)).status).toBe('succeeded');
  });

  test('does not join', async () => {
    await t.stack.open();
    const now = Date.now;
    jest.spyOn(Date, 'now').mockImplementation(() => now() - HOUR_MS);
    const { presence } = await t.stack.join();
    await expect(presence.untilKnown()).rejects.toThrow('behind');
    expect(await presence.roster.members()).toEqual([]);
  });
});

test('a worker with a shorter retention deletes nothing that another process meant to keep', async () => {
  await t.stack.open();
  await (await t.stack.join({ env: { KEYLANE_RETENTION_DAYS: '30' } })).close();
  const { deployment } = await t.stack.worker({ env: { KEYLANE_RETENTION_DAYS: '1' } });
  const api = await t.stack.api();
  const jobs = [];
  for (const days of [10, 40]) {
    const { id } = await api.run('/v1/items', { sku: days, stock: 1 });
    const age = `update keylane.jobs set finished_at = now() - ? * interval '1 day' where id = ?`;
    await t.stack.sql(age, [days, id]);
    jobs.push({ id });
  }
  await pruneJobs.step(deployment);
  expect(await t.stack.sql('select id from keylane.jobs')).toEqual([jobs[0]]);
  expect(t.stack.logs).toContainEqual(
    expect.objectContaining({ setting: 'KEYLANE_RETENTION_DAYS', own: 1, inForce: 30 }),
  );
});

test('a shorter retention applies once no process has had the longer one for an hour', async () => {
  await t.stack.open();
  await (await t.stack.join({ env: { KEYLANE_RETENTION_DAYS: '30' } })).close();
  const { redis, settings } = t.stack.stores;
  const key = `${settings.redisPrefix}:{roster}:lifetimes`;
  await redis.zincrby(key, -3_600_000, 'KEYLANE_RETENTION_DAYS=30');
  expect((await t.stack.join()).settings.retentionDays).toBe(7);
});
