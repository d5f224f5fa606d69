import { audit } from '../../../../shared/engine/audit/audit';
import { queueOf } from '../../../../shared/engine/queues/bullmq';
import { laneKeys } from '../../../../shared/engine/queues/keys';
import { pruneJobs } from '../../../../shared/engine/schedules/upkeep';
import { checks, families } from '../../../../shared/features';
import { keylane } from '../../../support/command';
import { expectCleanAudit } from '../../../support/promises';
import { stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';

const t = stackPerTest();
let api;
let worker;

beforeEach(async () => {
  await t.stack.open();
  worker = await t.stack.worker();
  api = await t.stack.api();
  await api.run('/v1/items', { sku: 'a', stock: 9, perUserLimit: 2 });
  await api.run(
    '/v1/purchases',
    { sku: 'a', userId: 'ada', quantity: 2 },
    { 'idempotency-key': 'k' },
  );
  await api.run('/v1/purchases', { sku: 'a', userId: 'bob', holdSeconds: 600 });
  await api.run('/v1/coupons', { code: 'X', quantity: 5 });
  for (const userId of ['ada', 'bob']) await api.run('/v1/coupons/X/claims', { userId });
});

async function broken(patienceMs = 10_000) {
  const verdicts = await audit(t.stack.stores, { checks, families }, patienceMs);
  return verdicts.filter(({ violations }) => violations > 0).map(({ name }) => name);
}

test.each([
  ['stock is conserved', 'update keylane.stock set available = available + 1, sold = sold - 1'],
  ['stock is conserved', `update keylane.orders set status = 'cancelled'`],
  ['stock is conserved', 'delete from keylane.stock'],
  ["buyers' counts", 'delete from keylane.holdings'],
  ['per-user limits', `update keylane.orders set user_id = 'ada'`],
  ['each order has', `delete from keylane.jobs where type = 'purchase'`],
  ['each order has', `update keylane.jobs set status = 'rejected' where type = 'purchase'`],
  ['each order has', 'delete from keylane.order_lines'],
  ['each hold has', 'delete from keylane.timers'],
  ['each succeeded purchase', `delete from keylane.orders where user_id = 'bob'`],
  ['coupon counts', 'update keylane.claims set rank = 3 where rank = 2'],
  ['coupon counts', 'update keylane.coupons set redeemed = 1'],
  ['coupon limits', `update keylane.claims set user_id = 'ada'`],
  ['each claim has', `delete from keylane.jobs where type = 'coupon.claim'`],
  ['each claim has', 'delete from keylane.claims where rank = 2'],
])('"%s" is found broken after: %s', async (check, corruption) => {
  expect(await broken()).toEqual([]);
  await t.stack.sql(corruption);
  expect(await broken()).toContainEqual(expect.stringContaining(check));
});

test('a limit that was lowered after the purchase is no violation', async () => {
  await api.run('/v1/items/a', { perUserLimit: 1 }, {}, 'PATCH');
  // Nor when all of it happens in one batch.
  await worker.stop();
  await api.accept('/v1/items', { sku: 'b', stock: 9 });
  await api.accept('/v1/purchases', { sku: 'b', userId: 'ada', quantity: 5 });
  const lowering = await api.accept('/v1/items/b', { perUserLimit: 1 }, {}, 'PATCH');
  await t.stack.worker();
  await api.settled(lowering);
  await expectCleanAudit(t.stack);
});

test('jobs that nobody settles are stranded, unless their lane is paused', async () => {
  await worker.stop();
  await api.accept('/v1/purchases', { sku: 'a', userId: 'eve' });
  expect(await broken(300)).toEqual(['nothing is stranded in a lane']);
  await api.accept('/v1/lanes/pause');
  expect(await broken(300)).toEqual([]);
  const { redis, settings } = t.stack.stores;
  await queueOf(redis, laneKeys(settings.redisPrefix, 'sales-40')).add('an envelope', {});
  expect(await broken(300)).toEqual(['nothing is stranded in a lane']);
});

test('the command exits 0 only if every check holds', async () => {
  expect((await keylane(['audit'], t.stack.env)).code).toBe(0);
  await t.stack.sql('delete from keylane.order_lines');
  const { code, stdout } = await keylane(['audit'], t.stack.env);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/BROKEN +stock is conserved/)]);
});

test('a job is kept past its retention while a repeat of it is in a lane', async () => {
  const [body, key] = [{ sku: 'a', userId: 'eve' }, { 'idempotency-key': 'late' }];
  const first = await api.run('/v1/purchases', body, key);
  await worker.stop();
  // It is answered from the stored job, and its copy stays in line.
  expect(await api.run('/v1/purchases', body, { ...key, prefer: 'wait=0.2' })).toEqual(first);
  await t.stack.sql(`update keylane.jobs set finished_at = now() - interval '7 days 0.05 seconds'`);
  await pruneJobs.step(worker.deployment);
  await t.stack.worker();
  await api.run('/v1/purchases', { sku: 'a', userId: 'kim' });
  expect(
    await t.stack.sql(
      `select from keylane.jobs where id = ? and finished_at < now() - interval '1 day'`,
      [first.id],
    ),
  ).toHaveLength(1);
});

test('old jobs are pruned by a schedule; orders, and the audit, are unharmed', async () => {
  const count = async () => (await t.stack.sql('select from keylane.jobs')).length;
  await t.stack.sql(`
    update keylane.jobs set finished_at = finished_at - interval '8 days';
    update keylane.orders set created_at = created_at - interval '8 days';
    update keylane.claims set claimed_at = claimed_at - interval '8 days';
    insert into keylane.jobs (id, sequence, accepted_at, finished_at, type, key, status, outcome)
    select gen_random_uuid(), 0, now(), now() - interval '9 days', 'purchase', 'k', 'rejected', '{}'
    from generate_series(1, 5000)`);
  await api.run('/v1/purchases', { sku: 'a', userId: 'eve' });
  await t.stack.sql(`update keylane.schedules set through = through - interval '1 hour'`);
  // A worker reads that time only as it starts. The running worker would wait for the next full minute.
  await t.stack.worker();
  await until(async () => (await count()) === 1);
  expect((await api.get('/v1/orders')).data).toHaveLength(3);
  await expectCleanAudit(t.stack);
  // The key is free again.
  const reused = await api.run(
    '/v1/purchases',
    { sku: 'a', userId: 'kim' },
    { 'idempotency-key': 'k' },
  );
  expect(reused.status).toBe('succeeded');
});
