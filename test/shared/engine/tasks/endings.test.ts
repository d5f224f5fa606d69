import CircuitBreaker from 'opossum';
import { embed, serve, stackPerTest } from '../../../support/stack';
import { gate, until } from '../../../support/until';
import { countParked, skipRests } from '../../../support/waiting';
import { noting, payTask } from '../../../support/payments';

const t = stackPerTest();
let calls, refunds;
beforeEach(async () => {
  [calls, refunds] = [[], []];
  await t.stack.open();
});

const start = (terms, work?, options = {}) =>
  embed(t.stack, {
    features: ['events'],
    operations: [payTask(calls, terms, work), noting('refund', refunds)],
    ...options,
  });
const onFailure = (job) => void job.enqueue('refund', job.input);

test("the refusal of a team's own opossum breaker is a failed attempt", async () => {
  const breaker = new CircuitBreaker(async () => undefined, { resetTimeout: 3_600_000 });
  breaker.open();
  const keylane = await start({ attempts: 2, backoffMs: 1 }, () => breaker.fire());
  const { id } = await keylane.submit('pay', { key: 'a' });
  await until(async () => calls.length > 100 || (await keylane.job(id)).status === 'failed');
  breaker.shutdown();
  expect(calls.length).toBe(2);
});

test('latestOnly does not give way to a task that will never run', async () => {
  const { open, opened } = gate();
  const keylane = await start({ latestOnly: true }, () => opened);
  await keylane.submit('pay', { key: 'a', n: 1 }, { idempotencyKey: 'one' });
  await until(() => calls.length === 1);
  await keylane.submit('pay', { key: 'a', n: 2 }, { idempotencyKey: 'two' });
  const last = await keylane.submit('pay', { key: 'a', n: 3 }, { idempotencyKey: 'two' });
  await until(async () => (await countParked(t.stack)) === 3).finally(open);
  await keylane.wait(last.id);
  expect(calls.map(({ n }) => n)).not.toEqual([1]);
});

test('a task that has made a call keeps its idempotency key against a later operation', async () => {
  const keylane = await start({ onFailure, backoffMs: 3_600_000 }, async () => {
    if (calls.length === 1) throw new Error('timed out');
  });
  const options = { idempotencyKey: 'order-1' };
  const { id } = await keylane.submit('pay', { key: 'a' }, options);
  await until(async () => (await keylane.job(id)).retryAt !== undefined);
  await keylane.run('refund', { key: 'other' }, options).catch(() => undefined);
  await skipRests(t.stack);
  expect(await keylane.wait(id)).toEqual(expect.objectContaining({ status: 'succeeded' }));
});

test('scheduled jobs with cancellable: false are listed', async () => {
  const keylane = await start({ cancellable: false });
  await keylane.submit('pay', { key: 'a' }, { runAt: new Date(Date.now() + 3_600_000) });
  const api = await serve(t.stack, keylane);
  expect((await api.get('/v1/jobs?status=scheduled&type=pay')).data).toHaveLength(1);
});

test("a task that returns its callee's answer, with the status deferred, fails at once", async () => {
  const keylane = await start({}, () => ({ status: 'deferred', id: 'tr_1' }));
  const { id } = await keylane.submit('pay', { key: 'a' });
  await until(async () => calls.length > 1 || (await keylane.job(id)).status === 'failed');
  expect(calls).toHaveLength(1);
});

test('a job whose broken onFailure was given up is not called compensated', async () => {
  const broken = () => {
    throw new Error('broken');
  };
  const keylane = await start({ attempts: 1, onFailure: broken }, broken);
  const api = await serve(t.stack, keylane);
  const { id } = await keylane.run('pay', { key: 'a' });
  const stuck = await until(async () => (await api.get('/v1/stuck-jobs')).data[0] ?? false);
  await api.accept(`/v1/jobs/${stuck.jobId}/fail`);
  await until(async () => (await countParked(t.stack)) === 0);
  expect((await api.send('POST', `/v1/jobs/${id}/resubmit`, {})).body.code).toBeUndefined();
});

test('an empty tenant is a 400', async () => {
  const api = await serve(t.stack, await start({ group: ({ tenant }) => tenant }));
  expect((await api.send('POST', '/v1/operations/pay', { key: 'a', tenant: '' })).status).toBe(400);
});
