// A process of release 0.2.0 that was left running must do no harm after `keylane migrate`.
import { stackPerTest } from '../support/stack';
import { until } from '../support/until';
import { sql } from './fixture';
import { upgradeFrom } from './upgrade';

const t = stackPerTest();

test('what an old process needs to settle, send or join is gone', async () => {
  const { env } = await upgradeFrom('0.2.0', t.stack);
  const needs = {
    'a batch': `select keylane.begin_batch(${Array(12).fill('null')})`,
    'a task': `select 'keylane.claim_tasks'::regproc`,
    'a delivery': 'select claims from keylane.outbox',
    'a webhook': 'select busy_until from keylane.webhooks',
    'an erasure': 'select step from keylane.erasures',
    'its place on the roster': 'select lanes from keylane.deployment',
  };
  for (const statement of Object.values(needs))
    await expect(sql(env.DATABASE_URL, statement)).rejects.toThrow(/does not exist/);
});

test('a new process accepts nothing while an old one is on the roster', async () => {
  const { stores, env } = await t.stack.open();
  const members = `${env.KEYLANE_REDIS_PREFIX}:{roster}:members`;
  await stores.redis.hset(members, 'old', `${Date.now() + 600_000} {"id":"old"}`);
  const api = await t.stack.apiProcess();
  const create = async () => (await api.send('POST', '/v1/items', { sku: 'a', stock: 1 })).status;
  expect(await create()).toBe(503);
  await stores.redis.hdel(members, 'old');
  await until(async () => (await create()) === 202);
});
