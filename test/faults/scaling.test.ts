import { buyInTurn, lanesOf, spread } from '../support/promises';
import { proxied } from '../support/proxied';
import { stackPerTest } from '../support/stack';
import { range, until } from '../support/until';

const t = stackPerTest();

test('workers that join and leave under load share the lanes and reorder nothing', async () => {
  await t.stack.open();
  const api = await t.stack.api();
  const sharedBy = (count) =>
    until(async () => {
      const owners = (await lanesOf(api)).map((lane) => lane.owner);
      const ids = [...new Set(owners)];
      return !ids.includes(null) && ids.length === count && spread(owners, ids) <= 1;
    });
  let loading = true;
  const lines = range(6).map(async (sku) => {
    await api.accept('/v1/items', { sku, stock: 1_000_000 });
    const jobs = [];
    while (loading) jobs.push(...(await buyInTurn(api, sku, 5)));
    return jobs;
  });
  try {
    const workers = [];
    for (const count of [1, 2, 3]) {
      workers.push(await t.stack.workerProcess());
      await sharedBy(count);
    }
    await workers[0].stop();
    expect(await workers[0].child.exited).toBe(0);
    await sharedBy(2);
    await workers[1].kill();
    await sharedBy(1);
  } finally {
    loading = false;
  }
  for (const jobs of await Promise.all(lines)) {
    await api.settled(jobs.at(-1));
    const rows = await t.stack.sql(
      `select id from keylane.jobs where key = ? and type = 'purchase' order by sequence`,
      [jobs[0].key],
    );
    expect(rows.map(({ id }) => id)).toEqual(jobs.map(({ id }) => id));
  }
});

test('on SIGTERM an API answers those who wait, and processes exit though both stores hang', async () => {
  await t.stack.open();
  const proxies = await Promise.all(
    ['REDIS_URL', 'DATABASE_URL'].map((name) => proxied(t.stack, t.stack.env[name])),
  );
  const env = { REDIS_URL: proxies[0].url, DATABASE_URL: proxies[1].url };
  const [api, worker] = await Promise.all([
    t.stack.apiProcess({ env }),
    t.stack.workerProcess({ env }),
  ]);
  await api.run('/v1/items', { sku: 'a', stock: 1 });
  await api.accept('/v1/lanes/pause');
  const waiting = api.send(
    'POST',
    '/v1/purchases',
    { sku: 'a', userId: 'ada' },
    { prefer: 'wait=30' },
  );
  await until(async () =>
    (await lanesOf(api)).some((lane) => lane.depth === 1 && lane.oldestAgeMs > 200),
  );
  for (const proxy of proxies) proxy.stall();
  await Promise.all([api.process.stop(), worker.stop()]);
  // `stop` kills a process that overstays, and then there is no exit code.
  expect(await Promise.all([api.process.child.exited, worker.child.exited])).toEqual([0, 0]);
  expect((await waiting).status).toBe(202);
});
