import { createClient } from '../../../client';
import { defineOperation, defineTask, succeed, z } from '../../../index';
import { ADMIN_KEY, API_KEY } from '../../support/caller';
import { sharedStack } from '../../support/stack';
import { range, tally, until } from '../../support/until';
import { countParked } from '../../support/waiting';

const schema = z.object({ tenant: z.string(), keys: z.array(z.string()), n: z.int().default(0) });
const common = { schema, keys: ({ keys }) => keys, group: ({ tenant }) => tenant };
const ledger = { read: async () => ({}), changes: () => [] };

let broken;
/** What has been applied, in order. */
let applied;
beforeEach(() => void ([broken, applied] = [true, []]));

function apply({ type, input }) {
  if (broken) throw new Error('The bank is closed');
  applied.push(`${type} ${input.n}`);
  return succeed();
}

const refund = defineOperation({
  ...{ ...common, name: 'refund', ledger },
  decide: () => succeed(),
});
const operations = [
  refund,
  defineOperation({ ...common, name: 'book', ledger, decide: (_state, job) => apply(job) }),
  defineTask({
    ...{ ...common, name: 'payout', attempts: 1 },
    run: async (job) => apply(job),
    onFailure: (job) => void (job.input.n > 0 && job.enqueue(refund, job.input)),
  }),
  defineTask({ ...common, name: 'sync', backoffMs: 3_600_000, run: async (job) => apply(job) }),
  defineTask({
    ...{ name: 'report', schema: z.object({}), keys: () => 'report', run: async () => undefined },
    schedule: { cron: '0 3 29 2 *', timeZone: 'Europe/Berlin' },
  }),
  defineTask({
    ...{ name: 'tick', schema: z.object({}), keys: () => 'tick', run: async () => undefined },
    schedule: { cron: '* * * * * *' },
  }),
];

const t = sharedStack({ operations });
let client;
let jobs;
beforeAll(() => {
  client = createClient({ url: t.api.url, apiKey: ADMIN_KEY });
  jobs = client.jobs;
});

/** One list, so that the jobs keep this order. */
async function submit(type, inputs, { wait = false, ...more } = {}) {
  const list = inputs.map((input) => ({ type, input, ...more }));
  return (await t.api.accept('/v1/jobs', { jobs: list }, { prefer: wait ? 'wait=30' : null })).data;
}

async function idsOf(list, filter) {
  const ids = [];
  for await (const { id } of list.all({ limit: 2, ...filter })) ids.push(id);
  return ids;
}

const idsIn = (list) => list.map(({ id }) => id);

test('failed jobs are listed and counted by type, group and any of their keys', async () => {
  const a = await submit(
    'book',
    range(3).map(() => ({ tenant: 'a', keys: ['a1', 'a2'] })),
    { wait: true },
  );
  const [b] = await submit('payout', [{ tenant: 'b', keys: ['a2'] }], { wait: true });
  const newestFirst = idsIn([...a, b]).reverse();
  expect(await idsOf(jobs.failed, { key: 'a2' })).toEqual(newestFirst);
  expect(await idsOf(jobs.failed, { group: 'a' })).toEqual(newestFirst.slice(1));
  expect(await idsOf(jobs.failed, { type: ' payout ', key: 'a2' })).toEqual([b.id]);
  expect(await idsOf(jobs.failed, { type: 'payout', group: 'a' })).toEqual([]);
  expect(await jobs.count({ status: 'failed', key: 'a2' })).toEqual({
    total: 4,
    isExact: true,
    data: [
      { type: 'book', group: 'a', count: 3 },
      { type: 'payout', group: 'b', count: 1 },
    ],
  });
});

test('resubmitting many takes each job once, in order, and leaves those that fail meanwhile', async () => {
  const inputs = range(520).map((n) => ({ tenant: 'many', keys: ['m'], n }));
  const failed = await submit('book', inputs, { wait: true });
  expect(tally(failed)).toEqual({ failed: 520 });
  await jobs.resubmit(failed[0].id);

  const first = await jobs.resubmitMany({ group: 'many' });
  expect(first).toMatchObject({ resubmitted: 499, skipped: { already_resubmitted: 1 } });
  const untilFailed = (total) =>
    until(async () => (await jobs.count({ status: 'failed', group: 'many' })).total === total);
  await untilFailed(1020);
  broken = false;
  const rest = await jobs.resubmitMany({ group: 'many', cursor: first.nextCursor });
  expect(rest).toEqual({ resubmitted: 21, skipped: {}, nextCursor: null });
  await until(() => applied.length === 21);
  expect(applied).toEqual([...range(20).map((n) => `book ${500 + n}`), 'book 0']);
});

test('a job whose onFailure enqueued a refund is resubmitted only by force', async () => {
  const inputs = range(3).map((n) => ({ tenant: 'paid', keys: [`p${n}`], n }));
  const [plain, refunded] = await submit('payout', inputs, { wait: true });
  await until(async () => (await countParked(t.stack, `type = 'payout'`)) === 0);
  broken = false;
  await expect(jobs.resubmit(refunded.id)).rejects.toMatchObject({
    status: 409,
    code: 'compensated',
  });
  expect(await jobs.resubmitMany({ group: 'paid' })).toMatchObject({
    resubmitted: 1,
    skipped: { compensated: 2 },
  });
  expect((await jobs.resubmit(plain.id)).repeat).toBe(true);
  expect((await jobs.resubmit(refunded.id, { force: true })).status).toBe('succeeded');
  expect((await jobs.resubmit(refunded.id)).repeat).toBe(true);
  expect(await jobs.resubmitMany({ group: 'paid', force: true })).toMatchObject({
    resubmitted: 1,
    skipped: { already_resubmitted: 2 },
  });
  await until(() => applied.length === 3);
  expect(applied).toEqual(['payout 0', 'payout 1', 'payout 2']);
});

test('parked jobs are listed in the order of their turns, and cancelled with none started', async () => {
  const [resting, other] = await submit(
    'sync',
    ['s', 'other'].map((tenant) => ({ tenant, keys: [tenant] })),
  );
  for (const { id } of [resting, other])
    await until(async () => Boolean((await jobs.get(id)).retryAt));
  broken = false;
  const behind = await submit(
    'book',
    range(510).map(() => ({ tenant: 's', keys: ['s'] })),
  );
  await until(async () => (await jobs.count({ status: 'parked', key: 's' })).total === 511);
  expect(await idsOf(jobs.parked, { group: 's', limit: 200 })).toEqual(idsIn([resting, ...behind]));
  expect((await client.lanes.parked()).data).toContainEqual(
    expect.objectContaining({ key: 's', stuck: false }),
  );
  expect((await client.lanes.parked({ stuck: true })).data).toEqual([]);
  expect((await jobs.stuck()).data).toEqual([]);

  const first = await jobs.cancelMany({ status: 'parked', group: 's' });
  const rest = await jobs.cancelMany({ status: 'parked', group: 's', cursor: first.nextCursor });
  expect([first, rest]).toMatchObject([
    { cancelled: 500, notCancelled: 0 },
    { cancelled: 11, notCancelled: 0, nextCursor: null },
  ]);
  expect(tally(await jobs.getMany(idsIn([resting, behind[0], behind[509]])))).toEqual({
    job_cancelled: 3,
  });
  expect([applied, await idsOf(jobs.parked, { type: 'sync' })]).toEqual([[], [other.id]]);
  await jobs.cancel(other.id);
});

test('scheduled jobs are listed and cancelled, and the timer of a hold is none of them', async () => {
  await client.items.create({ sku: 'cap', stock: 1 });
  await client.purchase({ sku: 'cap', userId: 1, holdSeconds: 600 });
  const later = [];
  for (const hours of [2, 1, 3]) {
    const runAt = new Date(Date.now() + hours * 3_600_000).toISOString();
    [later[hours - 1]] = await submit('book', [{ tenant: `t${hours % 2}`, keys: ['k', 'l'] }], {
      runAt,
    });
  }
  expect(await idsOf(jobs.scheduled, { key: 'l' })).toEqual(idsIn(later));
  const { data } = await jobs.count({ status: 'scheduled' });
  expect(data.filter(({ type }) => type !== 'tick')).toEqual([
    { type: 'book', group: 't1', count: 2 },
    { type: 'book', group: 't0', count: 1 },
  ]);
  expect((await jobs.cancelMany({ status: 'scheduled', group: 't1' })).cancelled).toBe(2);
  // The next run of `tick` may be among the scheduled jobs for a moment, so the total is not checked.
  await jobs.cancelMany({ status: 'scheduled', all: true });
  expect((await jobs.wait(later[1].id)).reason).toBe('job_cancelled');
  expect(
    await t.stack.sql(`select from keylane.timers where request->>'type' = 'holds.expire'`),
  ).toHaveLength(1);
});

test('a stuck job is shown as the root of all that waits behind it, also by way of other keys', async () => {
  for (const sku of ['root', 'far']) await client.items.create({ sku, stock: 9 });
  const lock = await t.stack.stores.db.transaction();
  try {
    await lock.raw(`select from keylane.stock where sku = 'root' for update`);
    const root = await client.purchase({ sku: 'root', userId: 1 }, { wait: false });
    await until(async () => (await jobs.stuck()).data.length === 1);
    await client.checkout({ userId: 2, lines: [{ sku: 'root' }, { sku: 'far' }] }, { wait: false });
    const far = await client.purchase({ sku: 'far', userId: 3 }, { wait: false });
    const expected = { jobId: root.id, key: 'item:root', jobsBehind: 2, keysBehind: 2 };
    await until(async () => expect((await jobs.details(far.id)).root).toMatchObject(expected));
    expect((await jobs.stuck()).data).toMatchObject([expected]);
    expect((await client.lanes.parked({ stuck: true })).data).toMatchObject([{ key: 'item:root' }]);
  } finally {
    await lock.rollback();
  }
  await until(async () => (await jobs.stuck()).data.length === 0);
});

test('schedules are listed with their last and next runs', async () => {
  const [report, tick] = await until(async () => {
    const { data } = await client.schedules.list();
    return Boolean(data[1]?.lastJobId) && data;
  });
  expect(report).toMatchObject({ type: 'report', timeZone: 'Europe/Berlin', lastRunAt: null });
  expect(report.nextRunAt).toMatch(/-02-29T02:00:00/);
  expect((await jobs.wait(tick.lastJobId)).type).toBe('tick');
  const { nextCursor: cursor } = await client.schedules.list({ limit: 1 });
  expect(await client.schedules.list({ limit: 1, cursor })).toMatchObject({
    data: [{ type: 'tick' }],
    nextCursor: null,
  });
  expect(tick.nextRunAt > tick.lastRunAt).toBe(true);
});

test.each([
  ['POST /v1/jobs/resubmit', {}, 'type'],
  ['POST /v1/jobs/resubmit', { all: false }, 'type'],
  ['POST /v1/jobs/resubmit', { group: '' }, 'group'],
  ['POST /v1/jobs/resubmit', { typ: 'book' }, 'typ'],
  ['POST /v1/jobs/resubmit', { all: true, cursor: 'nonsense' }, 'cursor'],
  ['POST /v1/jobs/cancel', { status: 'parked' }, 'type'],
  ['POST /v1/jobs/cancel', { status: 'failed', all: true }, 'status'],
  ['GET /v1/job-counts', undefined, 'status'],
  ['GET /v1/jobs?status=queued', undefined, 'status'],
  ['GET /v1/jobs?ids=a&type=book', undefined, 'type'],
])('%s with %j is a 400 that names %s', async (route, body, field) => {
  const [method, path] = route.split(' ');
  expect((await t.api.send(method, path, body)).body).toMatchObject({ status: 400, field });
});

test('changing many jobs needs an admin key, and is kept in the trail', async () => {
  const caller = createClient({ url: t.api.url, apiKey: API_KEY }).jobs;
  const request = { status: 'parked', type: 'none' };
  await expect(caller.cancelMany(request)).rejects.toMatchObject({ status: 403 });
  await expect(caller.parked()).rejects.toMatchObject({ status: 403 });
  await jobs.cancelMany(request);
  const [change] = (await client.adminChanges.list()).data;
  expect(change).toMatchObject({ action: 'POST /v1/jobs/cancel', input: request });
});
