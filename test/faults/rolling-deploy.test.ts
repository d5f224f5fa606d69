import { startWorker } from '../../services/worker/worker';
import { joinDeployment } from '../../shared/engine/deployment/deployment';
import { features, readSettings } from '../../shared/features';
import { shopFeature } from '../../shared/features/shop/feature';
import { countOwners } from '../support/promises';
import { TwilioServer } from '../support/providers';
import { stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();

test('a later migration may add a column with a default to any table', async () => {
  const sms = t.stack.adopt(await new TwilioServer().start());
  await t.stack.open({ ...sms.env, KEYLANE_SMS_COUNTRIES: 'KR' });
  const tables = await t.stack.sql(`select tablename from pg_tables where schemaname = 'keylane'`);
  for (const { tablename } of tables) {
    await t.stack.sql('alter table keylane.?? add column later integer not null default 1', [
      tablename,
    ]);
  }
  await t.stack.worker();
  const api = await t.stack.api();
  const recipient = { channel: 'sms', to: '+821023456789' };
  const jobs = [
    await api.run('/v1/items', { sku: 'a', stock: 2 }),
    await api.run('/v1/purchases', { sku: 'a', userId: 'ada' }),
    await api.run('/v1/coupons', { code: 'X', quantity: 1 }),
    await api.run('/v1/coupons/X/claims', { userId: 'ada' }),
    await api.run('/v1/coupons/X/redemptions', { userId: 'ada' }),
    await api.run('/v1/verifications', recipient),
    await api.run('/v1/contacts', recipient),
  ];
  expect(tally(jobs)).toEqual({ succeeded: jobs.length });
});

test('a built-in operation that an older worker lacks is settled by a newer one', async () => {
  await t.stack.open();
  const withoutCoupons = (parts) =>
    shopFeature.operations(parts).filter(({ name }) => !name.startsWith('coupon.'));
  const older = await joinDeployment(readSettings(t.stack.env), {
    features: features.map((feature) =>
      feature === shopFeature ? { ...feature, operations: withoutCoupons } : feature,
    ),
    log: t.stack.log,
  });
  t.stack.adopt({ stop: () => older.close() });
  t.stack.adopt(startWorker(older));
  await t.stack.worker();
  const api = await t.stack.api();
  await until(async () => (await countOwners(api)) === 2);
  const jobs = await Promise.all(
    range(20).map((code) => api.run('/v1/coupons', { code, quantity: 1 })),
  );
  expect(tally(jobs)).toEqual({ succeeded: 20 });
});
