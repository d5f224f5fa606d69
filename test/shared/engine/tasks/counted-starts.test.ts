import { setTimeout as sleep } from 'node:timers/promises';
import { reject, retryLater } from '../../../../index';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';
import { group, noting, payTask } from '../../../support/payments';

const HOUR = 3_600_000;
const t = stackPerTest();
let calls, refunds;
beforeEach(async () => {
  [calls, refunds] = [[], []];
  await t.stack.open();
});

const start = (terms, work?, options = {}) =>
  embed(t.stack, {
    features: [],
    operations: [payTask(calls, terms, work), noting('refund', refunds)],
    ...options,
  });
const onFailure = (job) => void job.enqueue('refund', job.input);
const untilParked = (count) => until(async () => (await countParked(t.stack)) === count);

test('onFailure does not wait for the rate limit', async () => {
  const keylane = await start({ onFailure, rateLimit: { count: 1, perMs: HOUR } }, () =>
    reject('declined'),
  );
  await keylane.run('pay', { key: 'a' });
  await until(() => expect(refunds).toHaveLength(1));
});

test('onFailure of a cancelled task does not wait for a retryLater with all', async () => {
  const keylane = await start({ onFailure }, () => retryLater(HOUR, { all: true }));
  const { id } = await keylane.submit('pay', { key: 'a' });
  await until(async () => (await keylane.job(id)).retryAt !== undefined);
  expect((await keylane.cancel(id)).cancelled).toBe(true);
  await until(() => expect(refunds).toHaveLength(1));
});

test('onFailure uses no start of the rate limit', async () => {
  const keylane = await start({ onFailure, rateLimit: { count: 2, perMs: HOUR } }, () =>
    reject('declined'),
  );
  await keylane.run('pay', { key: 'a' });
  await until(() => refunds.length === 1);
  await keylane.submit('pay', { key: 'b' });
  await until(() => expect(calls).toHaveLength(2));
});

test('a superseded task uses no start of the rate limit', async () => {
  const terms = { latestOnly: true, rateLimit: { count: 1, perMs: HOUR } };
  const api = await start(terms, undefined, { worker: false });
  for (const n of [1, 2]) await api.submit('pay', { key: 'a', n });
  await start(terms);
  await until(() => expect(calls).toMatchObject([{ n: 2 }]));
});

test('a task that waits for its idempotency key uses no start of the rate limit', async () => {
  const keylane = await start({ rateLimit: { count: 5, perMs: HOUR } }, ({ input }) =>
    input.key === 'a' ? retryLater(HOUR) : undefined,
  );
  await keylane.submit('pay', { key: 'a' }, { idempotencyKey: 'same' });
  await until(() => calls.length === 1);
  await keylane.submit('pay', { key: 'b' }, { idempotencyKey: 'same' });
  await sleep(3000);
  await keylane.submit('pay', { key: 'c' });
  await until(() => expect(calls.map(({ key }) => key)).toEqual(['a', 'c']));
});

test('a deploy that shortens perMs takes effect', async () => {
  const old = await start({ rateLimit: { count: 2, perMs: 24 * HOUR } });
  for (const key of ['a', 'b']) await old.run('pay', { key });
  await old.close();
  const keylane = await start({ rateLimit: { count: 2, perMs: 1000 } });
  await keylane.submit('pay', { key: 'c' });
  await until(() => expect(calls).toHaveLength(3));
});

test('after retryLater with all, the same worker starts no other task', async () => {
  const terms = { concurrency: 1 };
  const work = () => retryLater(HOUR, { all: true });
  const api = await start(terms, work, { worker: false });
  for (const n of range(10)) await api.submit('pay', { key: `k${n}` });
  await start(terms, work);
  await untilParked(10);
  await until(() => calls.length > 0);
  await sleep(1500);
  expect(calls).toHaveLength(1);
});

test("after a deploy adds a group, one tenant's retryLater with all holds no other", async () => {
  const old = await start({}, undefined, { worker: false });
  const { id } = await old.submit('pay', { key: 'a', tenant: 'limited' });
  const keylane = await start({ group }, ({ input }) =>
    input.tenant === 'limited' ? retryLater(HOUR, { all: true }) : undefined,
  );
  await until(async () => (await keylane.job(id)).retryAt !== undefined);
  await keylane.submit('pay', { key: 'b', tenant: 'other' });
  await until(() => expect(calls).toHaveLength(2));
});

test('a task that waits for a slot does not blame a rate limit that has room', async () => {
  const { open, opened } = gate();
  const terms = { concurrency: 1, rateLimit: { count: 1000, perMs: HOUR } };
  const keylane = await start(terms, () => opened);
  await keylane.submit('pay', { key: 'a' });
  await until(() => calls.length === 1);
  const { id } = await keylane.submit('pay', { key: 'b' });
  await untilParked(2);
  const { waitingFor } = await keylane.job(id).finally(open);
  expect(waitingFor.reason).toBe('slot');
});

test('an onFailure that throws does not use up the rate limit', async () => {
  const broken = () => {
    throw new Error('broken');
  };
  const terms = { onFailure: broken, rateLimit: { count: 5, perMs: HOUR } };
  const keylane = await start(terms, () => reject('declined'));
  await keylane.run('pay', { key: 'a' });
  await sleep(3000);
  await keylane.submit('pay', { key: 'b' });
  await until(() => expect(calls).toHaveLength(2));
});
