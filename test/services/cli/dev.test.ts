import fs from 'node:fs';
import path from 'node:path';
import { Client } from 'pg';
import { isFree } from '../../../services/cli/local/ports';
import { Command, KEYLANE, startDev } from '../../support/command';
import { createDatabase, Stack, stackPerTest } from '../../support/stack';
import { until } from '../../support/until';

describe('one folder, start after start', () => {
  // A temporary folder has mode 0700, as a home does, so only its owner can reach into it.
  const scratch = new Stack();
  const cwd = path.join(scratch.folder, "ada's shop");
  const read = (file) => fs.readFileSync(path.join(cwd, '.keylane', file), 'utf8');
  const ports = () =>
    ['postgres', 'redis'].map((name) => JSON.parse(read('secrets.json'))[name].port);
  const free = () => Promise.all(ports().map(isFree));
  const shell = (script) => new Command(['bash', '-ec', script], { cwd }).succeeded();
  let dev;

  beforeAll(async () => {
    fs.mkdirSync(cwd);
    dev = await startDev(scratch, { cwd });
  });
  afterAll(() => scratch.stop());

  /** Leaves a purchase that only Redis knows of, and expects it to be settled after `restart`. */
  async function survives(userId, restart) {
    const { sold } = await dev.get('/v1/items/sneaker');
    const curl = (route, rest = '') =>
      shell(`curl -fsS -X POST ${dev.url}${route} -H 'Authorization: Bearer ${adminKey}' ${rest}`);
    const { adminKey } = dev;
    await curl('/v1/lanes/pause');
    const body = JSON.stringify({ sku: 'sneaker', userId });
    const job = JSON.parse(
      await curl('/v1/purchases', `-H content-type:application/json -d '${body}'`),
    );
    dev = await restart();
    expect(await dev.get(`/v1/jobs/${job.id}`)).toMatchObject({ status: 'queued' });
    await curl('/v1/lanes/resume');
    await until(async () => (await dev.get(`/v1/jobs/${job.id}`)).status === 'succeeded');
    expect(await dev.get('/v1/items/sneaker')).toMatchObject({ sold: sold + 1 });
  }

  test('the printed curl lines work when pasted', async () => {
    const lines = dev.stdout.match(/^ *curl (.*\\\n)*.*/gm);
    expect(await shell(lines.join('\n'))).toMatch(/"orderId"/);
    expect(await dev.get('/v1/items/sneaker')).toMatchObject({ available: 99, sold: 1 });
  });

  test('the stores want their passwords, and the folder is private and ignored by git', async () => {
    const [postgres, redis] = ports();
    const guess = new Client(`postgres://keylane:guess@127.0.0.1:${postgres}/postgres`);
    await expect(guess.connect()).rejects.toThrow(/password authentication failed/);
    const ping = `exec 3<>/dev/tcp/127.0.0.1/${redis}; echo PING >&3; head -1 <&3`;
    expect(await shell(ping)).toMatch(/NOAUTH/);
    expect(fs.statSync(path.join(cwd, '.keylane')).mode & 0o077).toBe(0);
    expect(read('.gitignore')).toBe('*\n');
  });

  test("the user's own tables may have the names of Keylane's", async () => {
    const own = new Client(/DATABASE_URL='(.*)'/.exec(read('env'))[1]);
    await own.connect();
    const sql = "create table orders as select 'mine' as whose; select * from public.orders";
    const [, { rows }] = await own.query(sql).finally(() => own.end());
    expect(rows).toEqual([{ whose: 'mine' }]);
  });

  test.each([
    ['runs', 'SIGCONT'],
    ['is suspended', 'SIGSTOP'],
  ])('a second one is refused while the first %s', async (_name, signal) => {
    dev.signal(signal);
    const second = scratch.adopt(new Command([...KEYLANE, 'dev'], { cwd, env: { PORT: '0' } }));
    await second.untilPrinted(/Another keylane dev is using/).finally(() => dev.signal('SIGCONT'));
    expect(await second.exited).toBe(1);
    expect(await dev.get('/v1/items/sneaker')).toMatchObject({ sku: 'sneaker' });
  });

  test('Ctrl-C stops everything; a start from a shell that sourced the env file finds the data', () =>
    survives('bo', async () => {
      expect(await dev.stop()).toBe(0);
      expect(await free()).toEqual([true, true]);
      const keylane = ['bash', '-c', 'source .keylane/env && exec "$@"', 'bash', ...KEYLANE];
      return startDev(scratch, { cwd, keylane });
    }));

  test('a kill -9 of the command leaves no server behind and loses nothing', () =>
    survives('cy', async () => {
      dev.signal('SIGKILL');
      await until(async () => (await free()).every(Boolean));
      return startDev(scratch, { cwd });
    }));

  test('a kill -9 of the command and its servers loses nothing', () =>
    survives('di', async () => {
      const postgres = parseInt(read('postgres/data/postmaster.pid'));
      const redis = Number([...read('redis/redis.log').matchAll(/pid=(\d+)/g)].at(-1)[1]);
      dev.signal('SIGSTOP');
      for (const pid of [postgres, redis]) process.kill(pid, 'SIGKILL');
      dev.signal('SIGKILL');
      await dev.exited;
      return startDev(scratch, { cwd });
    }));
});

describe('a folder each', () => {
  const t = stackPerTest();
  const givenStores = async () => ({
    DATABASE_URL: await createDatabase('template0'),
    REDIS_URL: (await t.stack.redis()).url,
  });

  test('given stores are used, and of two first starts at once only one runs', async () => {
    const options = { cwd: t.stack.folder, env: await givenStores() };
    const starts = await Promise.allSettled([1, 2].map(() => startDev(t.stack, options)));
    expect(starts.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
      expect.stringContaining('Another keylane dev'),
    ]);
    await starts.find(({ value }) => value).value.run('/v1/items', { sku: 'cap', stock: 1 });
    await t.stack.open(options.env);
    expect(await t.stack.sql('select sku from keylane.items')).toEqual([{ sku: 'cap' }]);
    const files = fs.readdirSync(path.join(t.stack.folder, '.keylane'));
    expect(files.sort()).toEqual(['.gitignore', 'env', 'secrets.json']);
  });

  test.each([
    ['notes.txt', /holds other files/],
    ['secrets.json', /secrets.json is not as keylane dev left it/],
  ])("a folder with someone else's %s is refused and left alone", async (name, message) => {
    const { folder } = t.stack;
    fs.writeFileSync(path.join(folder, name), '{"mine":true}');
    const dev = t.stack.adopt(new Command([...KEYLANE, 'dev', '--data', folder]));
    await dev.untilPrinted(message);
    expect(await dev.exited).toBe(1);
    expect(fs.readdirSync(folder)).toEqual([name]);
    expect(fs.readFileSync(path.join(folder, name), 'utf8')).toBe('{"mine":true}');
  });
});
