import { setTimeout as sleep } from 'node:timers/promises';
import { defineTask, retryLater, z } from '../../../../index';
import { embed, serve, stackPerTest } from '../../../support/stack';
import { gate, range, tally, until } from '../../../support/until';
import { countParked, skipRests } from '../../../support/waiting';

const t = stackPerTest();
let calls, keylane;

/** Starts workers that share one task. The last of them also takes the requests. */
async function deploy(terms, work?, workers = 2) {
  const task = defineTask({
    name: 'call',
    schema: z.object({ key: z.string(), tenant: z.string().default('one'), n: z.int().default(0) }),
    keys: ({ key }) => key,
    ...terms,
    run: (job) => (calls.push({ ...job.input, attempt: job.attempt, at: Date.now() }), work?.(job)),
  });
  for (let n = 0; n < workers; n += 1) keylane = await embed(t.stack, { operations: [task] });
}

beforeEach(async () => {
  calls = [];
  await t.stack.open();
});

const group = ({ tenant }) => tenant;
const submitMany = (count, tenant = 'one') =>
  Promise.all(range(count).map((n) => keylane.submit('call', { key: `${tenant}-${n}`, tenant })));
const waitForAll = (jobs) => Promise.all(jobs.map(({ id }) => keylane.wait(id)));
const callsOf = (name) => calls.filter(({ tenant }) => tenant === name);
const mostInPeriod = (some, ms) =>
  Math.max(
    ...some.map((first) => some.filter(({ at }) => at >= first.at && at < first.at + ms).length),
  );

test('a rate limit holds in every period, over two workers and an emptied Redis', async () => {
  await deploy({ rateLimit: { count: 10, perMs: 400 } });
  const jobs = await submitMany(50);
  await until(async () => calls.length + (await countParked(t.stack, `state = 'ready'`)) >= 50);
  await until(async () => expect((await keylane.job(jobs[49].id)).waitingFor.reason).toBe('limit'));
  const { redis, settings } = t.stack.stores;
  await redis.del(await redis.keys(`${settings.redisPrefix}:*`));
  expect(tally(await waitForAll(jobs))).toEqual({ succeeded: 50 });
  expect([calls.length, mostInPeriod(calls, 400)]).toEqual([50, 10]);
});

test('with perGroup, each group has the whole limit', async () => {
  await deploy({ group, rateLimit: { count: 3, perMs: 3_600_000, perGroup: true } });
  await Promise.all([submitMany(5, 'a'), submitMany(5, 'b')]);
  await until(async () => calls.length >= 6 && (await countParked(t.stack)) === 4);
  expect([callsOf('a').length, callsOf('b').length]).toEqual([3, 3]);
});

test('retryLater uses no attempt', async () => {
  await deploy({ attempts: 1 }, async () => (calls.length < 4 ? retryLater(5) : undefined));
  expect((await keylane.run('call', { key: 'k' })).status).toBe('succeeded');
  expect(calls.map(({ attempt }) => attempt)).toEqual([1, 1, 1, 1]);
});

test('retryLater with all holds its group in every worker, and no other group', async () => {
  await deploy({ group }, async () =>
    calls.length === 1 ? retryLater(3_600_000, { all: true }) : undefined,
  );
  const first = await keylane.submit('call', { key: 'first', tenant: 'a' });
  await until(async () => (await keylane.job(first.id)).retryAt !== undefined);
  const held = await submitMany(5, 'a');
  await waitForAll(await submitMany(5, 'b'));
  await until(async () => expect((await keylane.job(held[0].id)).waitingFor.reason).toBe('limit'));
  expect(callsOf('a')).toHaveLength(1);
  await t.stack.sql('update keylane.task_starts set until = now()');
  await skipRests(t.stack);
  expect(tally(await waitForAll([first, ...held]))).toEqual({ succeeded: 6 });
});

test('keys that fail together are tried again at different times', async () => {
  await deploy({ backoffMs: 60_000 }, () => Promise.reject(new Error('down')), 1);
  const jobs = await submitMany(8);
  await until(async () => (await countParked(t.stack, 'tries = 1')) === 8);
  const times = await Promise.all(
    jobs.map(async ({ id }) => Date.parse((await keylane.job(id)).retryAt)),
  );
  expect(Math.max(...times) - Math.min(...times)).toBeGreaterThan(1500);
});

test("one tenant's only task does not wait for another's 1,500", async () => {
  const { open, opened } = gate();
  await deploy({ group, concurrency: 5 }, () => opened.then(() => sleep(20)), 1);
  await submitMany(1500, 'big');
  const small = await keylane.submit('call', { key: 'small', tenant: 'small' });
  await until(async () => (await countParked(t.stack)) === 1501).finally(open);
  expect(await keylane.wait(small.id)).toMatchObject({ status: 'succeeded', group: 'small' });
  expect(calls.findIndex(({ tenant }) => tenant === 'small')).toBeLessThan(60);
});

test('groupConcurrency holds over all workers', async () => {
  const running = { a: 0, b: 0 };
  let most = 0;
  await deploy({ group, groupConcurrency: 2 }, async ({ input: { tenant } }) => {
    most = Math.max(most, (running[tenant] += 1));
    await until(() => most >= 2);
    await sleep(10);
    running[tenant] -= 1;
  });
  await waitForAll((await Promise.all([submitMany(20, 'a'), submitMany(20, 'b')])).flat());
  expect([calls.length, most]).toEqual([40, 2]);
});

test("one tenant's dead endpoint opens only its own breaker", async () => {
  await deploy(
    { group, concurrency: 1, backoffMs: 60_000 },
    async ({ input }) => {
      if (input.tenant === 'dead') throw new Error('down');
    },
    1,
  );
  const api = await serve(t.stack, keylane);
  await submitMany(100, 'dead');
  await until(() => t.stack.logs.some(({ msg }) => msg === 'Task breaker opened'));
  expect(tally(await waitForAll(await submitMany(30, 'well')))).toEqual({ succeeded: 30 });
  expect(callsOf('dead').length).toBeLessThan(30);
  const metrics = await api.get('/metrics');
  expect(metrics).toContain('keylane_task_breakers_open{type="call"} 1');
  expect(metrics).toContain('keylane_task_attempts_total{type="call",result="ended"} 30');
  expect(metrics).toMatch(/^keylane_task_wait_seconds_count{type="call"} [4-9]\d$/m);
});

test('two keys that fail five times each and then hang do not hold up a healthy one', async () => {
  const { open, opened } = gate();
  await deploy(
    { backoffMs: 1 },
    async ({ input, attempt }) => {
      if (input.tenant === 'well') return;
      if (attempt <= 5) throw new Error('down');
      await opened;
    },
    1,
  );
  await submitMany(2, 'ill');
  await until(() => calls.length === 12);
  expect((await keylane.run('call', { key: 'k', tenant: 'well' }).finally(open)).status).toBe(
    'succeeded',
  );
  expect(t.stack.logs.map(({ msg }) => msg)).not.toContain('Task breaker opened');
});

test('with latestOnly, 100 updates of one customer make the first call and the last', async () => {
  const { open, opened } = gate();
  await deploy(
    { latestOnly: true, onFailure: (job) => job.enqueue('call', { key: 'refund' }) },
    () => opened,
  );
  const jobs = [await keylane.submit('call', { key: 'ada' })];
  await until(() => calls.length === 1);
  for (const n of range(99)) jobs.push(await keylane.submit('call', { key: 'ada', n: n + 1 }));
  await until(async () => (await countParked(t.stack)) === 100).finally(open);
  expect(tally(await waitForAll(jobs))).toEqual({ succeeded: 2, superseded: 98 });
  await until(async () => (await countParked(t.stack)) === 0);
  expect(calls.map(({ n }) => n)).toEqual([0, 99]);
});

test.each([
  [{ retries: 3 }, /cannot have retries\. Its fields are: .*attempts/],
  [{ rateLimit: { count: 10, per: 1000 } }, /rateLimit of call cannot have per/],
  [{ groupConcurrency: 1 }, /needs a group function/],
  [{ onFailure: async () => undefined }, /onFailure that is not async/],
  [{ schedule: { cron: '0 3 *' } }, /five or six fields/],
  [{ schedule: { cron: '0 3 * * *', timeZone: 'Berlin' } }, /time zone/],
  [{ schedule: { cron: '0 3 * * *' } }, /schedule of call cannot run with its input: key/],
])('the mistake %j is named before anything runs', (terms, message) =>
  expect(deploy(terms)).rejects.toThrow(message),
);
