import { freePort } from '../../../services/cli/local/ports';
import { keylane } from '../../support/command';
import { createDatabase, stackPerTest } from '../../support/stack';
import { until } from '../../support/until';

const t = stackPerTest();

/** Gives the exit code, and each requirement that did not pass with its advice. */
async function check(env = {}) {
  const { code, stdout, output } = await keylane(['check'], { ...t.stack.env, ...env });
  const of = (status) =>
    [...stdout.matchAll(new RegExp(`^${status} +(.*)\\n +(.*)`, 'gm'))].map(
      ([, requirement, advice]) => `${requirement}: ${advice}`,
    );
  return { code, output, failures: of('FAIL'), notes: of('note') };
}

const matching = (...patterns: RegExp[]) => patterns.map((each) => expect.stringMatching(each));

test('fit stores pass, and are left unbound', async () => {
  await t.stack.open();
  const { output, ...result } = await check();
  expect(result).toEqual({ code: 0, failures: [], notes: matching(/synchronous_standby_names/) });
  expect(output).toMatch(/^ok +The database and the queues belong together$/m);
  expect(await t.stack.sql('select queues from keylane.binding')).toEqual([{ queues: null }]);
  expect(await t.stack.stores.redis.keys(`${t.stack.env.KEYLANE_REDIS_PREFIX}*`)).toEqual([]);
});

test('every fault of both stores is reported in one run, with what to change', async () => {
  const redis = await t.stack.redis({
    config: ['appendfsync everysec', 'maxmemory 0', 'maxmemory-policy allkeys-lru'],
  });
  await t.stack.open({ REDIS_URL: redis.url, KEYLANE_REDIS_REPLICAS: '1' });
  const DATABASE_URL = await createDatabase(`template0 encoding 'LATIN1'`);
  const { code, failures, notes } = await check({ DATABASE_URL, KEYLANE_DATABASE_POOL: '1000' });
  expect(code).toBe(1);
  expect(failures).toEqual(
    matching(/LATIN1/, /keylane migrate/, /noeviction/, /appendfsync always/, /0 replica/),
  );
  expect(notes).toEqual(matching(/max_connections/, /standby/, /Set maxmemory/));

  const accepted = await check({
    KEYLANE_REDIS_ALLOW: 'eviction,data-loss',
    KEYLANE_REDIS_REPLICAS: '',
  });
  expect(accepted.code).toBe(0);
  expect(accepted.notes.filter((note) => note.includes('You have accepted'))).toHaveLength(2);
});

test('stores that cannot be reached are named, and their passwords are not', async () => {
  await t.stack.open();
  const { code, failures, output } = await check({
    DATABASE_URL: `postgres://keylane:hunter2@127.0.0.1:${await freePort()}/shop`,
    REDIS_URL: t.stack.env.REDIS_URL.replace(/:\w+@/, ':hunter2@'),
  });
  expect(code).toBe(1);
  expect(failures).toEqual(matching(/DATABASE_URL.*ECONNREFUSED/, /REDIS_URL.*WRONGPASS/));
  expect(output).not.toContain('hunter2');
});

test('on a live deployment it finds a wrong prefix, and a setting that is overruled', async () => {
  await t.stack.open();
  await t.stack.worker({ env: { KEYLANE_RETENTION_DAYS: '30' } });
  const [right, wrong] = await Promise.all([check(), check({ KEYLANE_REDIS_PREFIX: 'stray' })]);
  expect(right.code).toBe(0);
  expect(right.notes.at(-1)).toMatch(/KEYLANE_RETENTION_DAYS is 7 here, but another's 30/);
  expect(wrong).toMatchObject({ code: 1, failures: matching(/belong together.*keylane bind/) });
});

test("fsync may be off only where commits wait for Neon's storage", async () => {
  const postgres = await t.stack.postgres({ config: ['fsync=off'] });
  await t.stack.open({ DATABASE_URL: postgres.url });
  const unsafe = { code: 1, failures: matching(/fsync = on/) };
  expect(await check()).toMatchObject(unsafe);

  await postgres.query(`alter database postgres set neon.safekeepers = 'keeper:5454'`);
  expect(await check()).toMatchObject(unsafe);

  await postgres.query(`alter system set synchronous_standby_names = 'walproposer'`);
  await postgres.query('select pg_reload_conf()');
  await until(async () => expect(await check()).toMatchObject({ code: 0, failures: [] }));
});
