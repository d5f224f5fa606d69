import { defineOperation, defineTask, reject, runOperation, succeed, z } from '../../../../index';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { embed, sharedStack } from '../../../support/stack';
import { gate, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';

const schema = z.object({ key: z.string(), how: z.string().default('succeed') });
const keys = ({ key }) => key;
let refunds, broken, held;
beforeEach(() => void ([refunds, broken, held] = [[], false, undefined]));

const refund = defineOperation({
  name: 'refund',
  schema: z.object({ of: z.string(), why: z.string() }),
  keys: ({ of }) => of,
  handle: async (_trx, { input }) => (refunds.push(input), succeed()),
});

function decide({ input: { how } }) {
  if (how === 'throw') throw new Error('down');
  return how === 'reject' ? reject('declined') : succeed();
}

const common = {
  schema,
  keys,
  onFailure(job, ending) {
    if (broken) throw new Error('not yet');
    job.enqueue(refund, { of: job.id, why: ending.reason ?? ending.status });
  },
};
const payouts = [
  defineTask({
    ...common,
    name: 'task',
    attempts: 2,
    backoffMs: 1,
    run: async (job) => (await held, decide(job)),
  }),
  defineOperation({
    ...common,
    name: 'handle',
    handle: async (_trx, job) => (await held, decide(job)),
  }),
  defineOperation({
    ...common,
    name: 'ledger',
    ledger: { read: async () => ({}), changes: () => [] },
    decide: (_state, job) => decide(job),
  }),
];
const reusing = defineTask({
  name: 'reusing',
  schema: z.object({ key: z.string(), under: z.string() }),
  keys,
  attempts: 1,
  run: async (job) =>
    succeed(job.enqueue(refund, { of: job.id, why: '' }, { idempotencyKey: job.input.under })),
});

const operations = [refund, reusing, ...payouts];
const t = sharedStack({ operations });
let keylane;
beforeAll(async () => void (keylane = await embed(t.stack, { operations, worker: false })));

async function expectRefunds(expected) {
  await until(async () => refunds.length >= expected.length && (await countParked(t.stack)) === 0);
  expect(await t.stack.sql(`select from keylane.timers where run_at <= now()`)).toEqual([]);
  expect(refunds.toSorted((a, b) => a.why.localeCompare(b.why))).toEqual(expected);
}

describe.each(payouts)('onFailure of a $name', (payout) => {
  const key = payout.name;

  test('follows every ending but success, once, and follows no repeat', async () => {
    const send = (how, options?) => keylane.run(payout, { key, how }, options);
    await send('succeed');
    const rejected = await send('reject', { idempotencyKey: key });
    await send('reject', { idempotencyKey: key });
    const failed = await send('throw');
    const expired = await send('succeed', { expiresAt: new Date(Date.now() - 1) });
    const scheduled = await keylane.submit(payout, { key }, { runAt: new Date(Date.now() + 1e6) });
    await keylane.cancel(scheduled.id);
    await keylane.cancel(scheduled.id);
    await expectRefunds([
      { of: rejected.id, why: 'declined' },
      { of: failed.id, why: 'failed' },
      { of: scheduled.id, why: 'job_cancelled' },
      { of: expired.id, why: 'job_expired' },
    ]);
  });

  test('follows a job that is cancelled or failed while it is in its lane', async () => {
    await setPaused(t.stack.stores.db, true);
    const [cancelled, failed] = [
      await keylane.submit(payout, { key }),
      await keylane.submit(payout, { key }),
    ];
    await keylane.cancel(cancelled.id);
    await t.api.accept(`/v1/jobs/${failed.id}/fail`);
    await setPaused(t.stack.stores.db, false);
    await expectRefunds([
      { of: failed.id, why: 'failed' },
      { of: cancelled.id, why: 'job_cancelled' },
    ]);
  });
});

test('a parked job that is cancelled is followed while the job ahead of it still runs', async () => {
  const { open, opened } = gate();
  held = opened;
  await keylane.submit('task', { key: 'line' });
  const behind = await keylane.submit('task', { key: 'line' });
  await until(async () => (await countParked(t.stack)) === 2);
  await keylane.cancel(behind.id);
  await until(() => refunds.length > 0).finally(open);
  await expectRefunds([{ of: behind.id, why: 'job_cancelled' }]);
});

test('an onFailure that throws is stuck until it is mended, and holds up no key', async () => {
  broken = true;
  const job = await keylane.run('task', { key: 'mend', how: 'reject' });
  await until(async () =>
    expect((await t.api.get('/v1/stuck-jobs')).data).toMatchObject([
      { error: expect.stringMatching(/^The onFailure of the job \S+ threw: not yet$/) },
    ]),
  );
  expect((await keylane.run('task', { key: 'mend' })).status).toBe('succeeded');
  broken = false;
  await expectRefunds([{ of: job.id, why: 'declined' }]);
});

test('a job that fails gets an event', async () => {
  const { nextCursor } = await t.api.get('/v1/events?after=now');
  const job = await keylane.run('task', { key: 'event', how: 'throw' });
  await until(async () =>
    expect((await t.api.get(`/v1/events?types=job.failed&after=${nextCursor}`)).data).toMatchObject(
      [{ jobId: job.id, data: { type: 'task' } }],
    ),
  );
  await expectRefunds([{ of: job.id, why: 'failed' }]);
});

test("a follow-up under its own job's idempotency key is an error at the call", async () => {
  const job = await keylane.run(reusing, { key: 'r', under: 'own' }, { idempotencyKey: 'own' });
  expect(job.error).toMatch(/cannot enqueue refund under its own idempotencyKey/);
});

test("a follow-up under another job's idempotency key is a failed job", async () => {
  const other = await keylane.run('task', { key: 'r' }, { idempotencyKey: 'taken' });
  const { result } = await keylane.run(reusing, { key: 'r', under: 'taken' });
  expect((await keylane.wait(result.id)).error).toContain(other.id);
});

test('runOperation shows what onFailure enqueues, and gives a task its attempt with no database', async () => {
  const { enqueued } = await runOperation(null, payouts[0], { key: 'k', how: 'reject' });
  expect(enqueued).toMatchObject([{ type: 'refund', input: { why: 'declined' } }]);
  const counting = defineTask({
    name: 'counting',
    schema,
    keys,
    run: async ({ attempt }) => succeed({ attempt }),
  });
  expect((await runOperation(null, counting, { key: 'k' }, { attempt: 3 })).result).toEqual({
    attempt: 3,
  });
});
