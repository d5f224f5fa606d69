// One database belongs to one set of queues, whatever is copied, restored or misconfigured.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { LocalRedis } from '../../services/cli/local/redis';
import { takeLane } from '../../shared/engine/batches/fence';
import { submissionOf } from '../../shared/engine/operations/submission';
import { migrateDatabase } from '../../shared/engine/stores/migrate';
import { families } from '../../shared/features';
import { findPostgresHome } from '../../services/cli/local/programs';
import { Command, KEYLANE, keylane, ROOT } from '../support/command';
import { pgTool } from '../support/copies';
import { buyInTurn, expectCleanAudit, expectFirstToWin, lanesOf } from '../support/promises';
import { proxied } from '../support/proxied';
import { batchSettler } from '../support/settle';
import { createDatabase, stackPerTest } from '../support/stack';
import { until } from '../support/until';

const t = stackPerTest();

/** Runs the commands under a heading of the page on backups, as they stand there. */
function followDocs(heading: string, env: Record<string, string>): Promise<string> {
  const page = readFileSync(path.join(ROOT, 'docs/operating/backup.md'), 'utf8');
  const [, commands] = /```sh\n([^]*?)```/.exec(page.slice(page.indexOf(`## ${heading}\n`)));
  const script = `set -e; keylane() { ${KEYLANE.join(' ')} "$@"; }\n${commands}`;
  const PATH = `${findPostgresHome()}:${process.env.PATH}`;
  const options = { cwd: t.stack.folder, env: { ...t.stack.env, ...env, PATH } };
  return new Command(['bash', '-c', script], options).succeeded();
}

async function openShop(stock = 5) {
  await t.stack.open();
  const worker = await t.stack.worker();
  const api = await t.stack.api();
  await api.run('/v1/items', { sku: 'a', stock });
  return { api, worker };
}

async function restoredCopy(): Promise<string> {
  await followDocs('Back up', {});
  const url = await createDatabase('template0');
  await pgTool('pg_restore', '-d', url, path.join(t.stack.folder, 'shop.dump'));
  return url;
}

const untilRefused = (api, cause) =>
  until(async () => expect((await api.send('GET', '/readyz')).body.detail).toMatch(cause));

test("a restored dump gets none of production's jobs, and works with queues of its own", async () => {
  const { api, worker } = await openShop();
  await worker.stop();
  const DATABASE_URL = await restoredCopy();
  const jobs = await buyInTurn(api, 'a', 8);

  await expect(t.stack.worker({ env: { DATABASE_URL } })).rejects.toThrow('restored dump');
  const stray = { ...t.stack.env, DATABASE_URL };
  const [resize, bind] = await Promise.all([
    keylane(['lanes', 'set', '2'], stray),
    keylane(['bind'], stray),
  ]);
  expect(resize).toMatchObject({ code: 1, output: expect.stringContaining('restored dump') });
  expect(bind).toMatchObject({ code: 1, output: expect.stringContaining('with another database') });

  const STAGING_DATABASE_URL = await createDatabase('template0');
  const { url: STAGING_REDIS_URL } = await t.stack.redis();
  await followDocs('Make a staging copy', { STAGING_DATABASE_URL, STAGING_REDIS_URL });
  const env = { DATABASE_URL: STAGING_DATABASE_URL, REDIS_URL: STAGING_REDIS_URL };
  await t.stack.worker({ env });
  const staging = await t.stack.api({ env });
  await expectFirstToWin(staging, await buyInTurn(staging, 'a', 6), 5);
  // Being bound elsewhere does not make it production's.
  await expect(t.stack.worker({ env: { DATABASE_URL: STAGING_DATABASE_URL } })).rejects.toThrow(
    'belongs to queues in another Redis',
  );

  await t.stack.worker();
  await expectFirstToWin(api, jobs, 5);
});

test('an unrelated database that comes up after its processes gets no job and takes none', async () => {
  const { api, worker } = await openShop();
  await worker.stop();
  const databaseUrl = await createDatabase('template0');
  await migrateDatabase({ databaseUrl, lanes: 4 }, families, t.stack.log);
  const proxy = await proxied(t.stack, databaseUrl);
  proxy.refusing = true;
  const stray = await t.stack.worker({ env: { DATABASE_URL: proxy.url } });
  const strayApi = await t.stack.api({ env: { DATABASE_URL: proxy.url } });
  const jobs = await buyInTurn(api, 'a', 8);
  await until(() => Object.keys(stray.report().lanes).length > 0);
  proxy.refusing = false;

  await untilRefused(strayApi, /another Keylane database/);
  expect((await strayApi.send('POST', '/v1/items', { sku: 'b', stock: 1 })).status).toBe(503);
  await until(() => Object.keys(stray.report().lanes).length === 0);
  expect(await stray.deployment.db('keylane.jobs')).toEqual([]);
  await t.stack.worker();
  await expectFirstToWin(api, jobs, 5);
});

test('a second prefix, database number or server is refused, even with everything stopped', async () => {
  await t.stack.open();
  await (await t.stack.join()).close();
  const { url } = await t.stack.redis();
  for (const env of [
    { KEYLANE_REDIS_PREFIX: 'stray' },
    { REDIS_URL: `${t.stack.env.REDIS_URL}/1` },
    { REDIS_URL: url },
  ]) {
    await expect(t.stack.worker({ env })).rejects.toThrow('queues in another Redis');
  }
});

test('another Redis at the same address is refused while the first is in use', async () => {
  const [first, second] = [
    await t.stack.redis({ password: 'same' }),
    await t.stack.redis({ password: 'same' }),
  ];
  await t.stack.open({ REDIS_URL: first.url });
  const name = await proxied(t.stack, first.url);
  await (await t.stack.join({ env: { REDIS_URL: name.url } })).close();
  const api = await t.stack.api();
  name.targetPort = second.options.port;
  await expect(t.stack.join({ env: { REDIS_URL: name.url } })).rejects.toThrow(
    'queues in another Redis',
  );
  expect((await api.send('GET', '/readyz')).status).toBe(200);
});

test('a Redis that comes back empty heals unaided, though no process lived through it', async () => {
  const redis = await t.stack.redis();
  await t.stack.open({ REDIS_URL: redis.url });
  await (await t.stack.join()).close();
  await redis.stop();
  const folder = path.join(t.stack.folder, 'empty');
  await t.stack.adopt(new LocalRedis({ ...redis.options, folder })).start();
  await t.stack.worker();
  const api = await t.stack.api();
  expect((await api.run('/v1/items', { sku: 'a', stock: 1 })).status).toBe('succeeded');
});

test('a move to another Redis takes one command, once the old one is out of use', async () => {
  await t.stack.open();
  const old = await t.stack.join();
  const { url: NEW_REDIS_URL } = await t.stack.redis();
  await expect(followDocs('Move to another Redis', { NEW_REDIS_URL })).rejects.toThrow(
    'in use with other queues',
  );
  await old.close();
  expect(await followDocs('Move to another Redis', { NEW_REDIS_URL })).toContain('Bound');
  await expect(t.stack.join()).rejects.toThrow('queues in another Redis');
  await t.stack.worker({ env: { REDIS_URL: NEW_REDIS_URL } });
  const api = await t.stack.api({ env: { REDIS_URL: NEW_REDIS_URL } });
  expect((await api.run('/v1/items', { sku: 'a', stock: 1 })).status).toBe('succeeded');
});

test('after a restore, the last unit goes to the earlier of two timers', async () => {
  const { api } = await openShop(1);
  const schedule = (userId, ms) =>
    api.accept(
      '/v1/purchases',
      { sku: 'a', userId },
      { 'keylane-run-at': new Date(Date.now() + ms).toISOString() },
    );
  const [early, late] = [await schedule('early', 500_000), await schedule('late', 600_000)];
  const makeDue = (job, ago) =>
    t.stack.sql('update keylane.timers set run_at = now() - ?::interval where id = ?', [
      ago,
      job.id,
    ]);
  await api.accept('/v1/lanes/pause');
  await makeDue(early, '2 s');
  await makeDue(late, '1 s');
  await followDocs('Back up', {});
  await t.stack.sql(`update keylane.timers set run_at = 'infinity' where id = ?`, [late.id]);
  await api.accept('/v1/lanes/resume');
  await api.settled(early);
  await api.accept('/v1/lanes/pause');
  await makeDue(late, '1 s');
  await until(() => followDocs('Restore', {}));
  await until(() => api.accept('/v1/lanes/resume'));
  await expectFirstToWin(api, [early, late], 1);
});

test('a restore under running workers refuses no job, and sequence and event ids go on rising', async () => {
  const { api } = await openShop();
  await api.get('/v1/events');
  await followDocs('Back up', {});
  const lost = await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 3);
  const { nextCursor } = await api.get('/v1/events');
  const { nextCursor: lastVisit } = await api.get('/v1/orders/changes');
  const link = await api.accept('/v1/watches', { sku: 'a', userId: 'ada' });
  const dump = path.join(t.stack.folder, 'shop.dump');
  // The worst moment of a restore: the lanes are back and not paused, and the stock is not.
  await api.accept('/v1/lanes/pause');
  const jobs = await buyInTurn(api, 'a', 8);
  const url = t.stack.env.DATABASE_URL;
  // Dropping can deadlock with a read, and is then run again.
  await until(() => t.stack.sql('drop schema keylane cascade'));
  await pgTool('pg_restore', '-d', url, '--section=pre-data', dump);
  await pgTool(
    'pg_restore',
    '-d',
    url,
    '-a',
    '-t',
    'binding',
    '-t',
    'deployment',
    '-t',
    'lanes',
    dump,
  );
  await untilRefused(api, /keylane bind/);
  expect(await t.stack.sql('select from keylane.jobs')).toEqual([]);

  expect(await until(() => followDocs('Restore', {}))).toContain('8 queued job(s)');
  const [first] = await expectFirstToWin(api, jobs, 5);
  expect(first.sequence).toBeGreaterThan(lost[2].sequence);
  // A reader who had seen the forgotten events gets every new one.
  const events = [];
  let after = nextCursor;
  await until(async () => {
    const page = await api.get(`/v1/events?after=${after}`);
    after = page.nextCursor;
    return events.push(...page.data) >= 5;
  });
  expect(events.map(({ jobId }) => jobId)).toEqual(jobs.slice(0, 5).map(({ id }) => id));
  const { data: changed } = await api.get(`/v1/orders/changes?cursor=${lastVisit}`);
  expect(changed.map(({ userId }) => userId).sort()).toEqual(['0', '1', '2', '3', '4']);
  expect((await fetch(link.url)).status).toBe(200);
  await api.untilReady();
  await until(async () => (await lanesOf(api)).every(({ depth }) => depth === 0));
  await expectCleanAudit(t.stack);
});

describe('the fence, with no process there to notice first', () => {
  async function fenced() {
    await t.stack.open();
    const deployment = await t.stack.join();
    const settle = await batchSettler(deployment);
    await deployment.presence.stop();
    const operation = deployment.operations.get('purchase');
    const input = operation.schema.parse({ sku: 'a', userId: 'ada' });
    return { deployment, buy: () => settle([submissionOf(operation, input).request]) };
  }

  test('stops batches once the rows have been loaded again, but not after a vacuum', async () => {
    const { buy } = await fenced();
    await t.stack.sql('vacuum full freeze keylane.binding, keylane.deployment');
    expect((await buy()).decided).toHaveLength(1);
    await t.stack.sql(`with gone as (delete from keylane.binding returning *)
      insert into keylane.binding (queues, addresses, run, stamp) select * from gone`);
    await expect(buy()).rejects.toThrow('not known to belong');
  });

  test('stops batches as pg_restore --clean begins to drop things', async () => {
    const { buy } = await fenced();
    await followDocs('Back up', {});
    const script = await pgTool(
      'pg_restore',
      '--clean',
      '-f-',
      path.join(t.stack.folder, 'shop.dump'),
    );
    const drops = script.slice(0, script.indexOf('DROP TABLE')).match(/^(DROP|ALTER) .*;$/gm);
    await t.stack.sql(drops.join(''));
    await expect(buy()).rejects.toThrow('not known to belong');
  });

  test('gives no lane to a worker of other queues', async () => {
    const { deployment } = await fenced();
    await expect(takeLane(deployment.db, 'sales-1', crypto.randomUUID())).rejects.toThrow(
      'not known to belong',
    );
  });
});
