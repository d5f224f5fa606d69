import {
  JOBS_PER_REFRESH,
  Timeline,
  WINDOW_SECONDS,
} from '../../../../services/api/console/timeline';
import { stackPerTest } from '../../../support/stack';
import { range, until } from '../../../support/until';

const NOW = Date.parse('2100-01-01T00:10:00.600Z');
const BATCH_TIMEOUT_MS = 20_000;
const t = stackPerTest();

/** Stores jobs that were decided `age` seconds before NOW; the nth waited n milliseconds. */
function record(age, count, status = 'succeeded') {
  return t.stack.sql(
    `insert into keylane.jobs (id, sequence, accepted_at, finished_at, type, key, status, outcome)
     select gen_random_uuid(), n, at - n * interval '1 ms', at, 'purchase', 'item:a', ?, '{}'
     from generate_series(1, ?) n, cast(? as timestamptz) at`,
    [status, count, new Date(NOW - age * 1000)],
  );
}

const newTimeline = async () => new Timeline((await t.stack.open()).stores.db, BATCH_TIMEOUT_MS);

test('each second has its counts and percentiles, and an idle one has no latency', async () => {
  const timeline = await newTimeline();
  await Promise.all([record(1, 200), record(3, 2, 'rejected'), record(3, 1, 'failed')]);
  await Promise.all([record(0, 5), record(WINDOW_SECONDS + 1, 5)]);
  await timeline.refresh(NOW);
  const none = { succeeded: 0, rejected: 0, failed: 0, p50Ms: null, p99Ms: null };
  expect(timeline.seconds.slice(-3)).toEqual([
    { ...none, at: '2100-01-01T00:09:57.000Z', rejected: 2, failed: 1, p50Ms: 1, p99Ms: 2 },
    { ...none, at: '2100-01-01T00:09:58.000Z' },
    { ...none, at: '2100-01-01T00:09:59.000Z', succeeded: 200, p50Ms: 100, p99Ms: 198 },
  ]);
  expect(timeline.seconds.filter(({ p50Ms }) => p50Ms !== null)).toHaveLength(2);
});

test('a batch that commits late is counted once the batch timeout has passed', async () => {
  const timeline = await newTimeline();
  const totalAt = async (now) => {
    await timeline.refresh(now);
    expect(timeline.seconds).toHaveLength(WINDOW_SECONDS);
    return timeline.seconds.reduce((sum, { succeeded }) => sum + succeeded, 0);
  };
  expect(await totalAt(NOW)).toBe(0);
  await record(1, 7);
  expect(await totalAt(NOW + 1000)).toBe(0);
  expect(await totalAt(NOW + BATCH_TIMEOUT_MS)).toBe(7);
  expect(await totalAt(NOW + WINDOW_SECONDS * 1000)).toBe(0);
});

test('a busy minute is read newest first, a bounded part at each refresh', async () => {
  const timeline = await newTimeline();
  await record(1, JOBS_PER_REFRESH);
  await timeline.refresh(NOW);
  expect(timeline.seconds.length).toBeLessThan(5);
  expect(timeline.seconds.at(-1).succeeded).toBe(JOBS_PER_REFRESH);
  await timeline.refresh(NOW);
  expect(timeline.seconds).toHaveLength(WINDOW_SECONDS);
});

test('many viewers share a reading, which counts the jobs of other processes', async () => {
  await t.stack.open();
  await t.stack.worker();
  const [api, other] = [await t.stack.api(), await t.stack.api()];
  await other.run('/v1/items', { sku: 'cap', stock: 2 });
  await Promise.all(range(5).map((userId) => other.run('/v1/purchases', { sku: 'cap', userId })));
  await until(async () => {
    const { seconds } = await api.get('/v1/overview');
    const total = (status) => seconds.reduce((sum, second) => sum + second[status], 0);
    expect([total('succeeded'), total('rejected')]).toEqual([3, 3]);
  });
  const views = [];
  while (views.length < 30) views.push(await api.get('/v1/overview'));
  const readings = [...new Set(views.map(({ at }) => Date.parse(at)))];
  expect(readings.length).toBeLessThan(views.length);
  expect(readings.slice(1).filter((at, index) => at - readings[index] < 500)).toEqual([]);
});

test('the lanes are still shown while PostgreSQL cannot be read', async () => {
  const api = await (await t.stack.open()).api();
  await t.stack.sql('alter schema keylane rename to missing');
  const overview = await api.get('/v1/overview');
  expect(overview).toMatchObject({ reachesDatabase: false, seconds: [] });
  expect(overview.lanes[0]).toMatchObject({ name: 'sales-0', depth: 0, paused: null });
});
