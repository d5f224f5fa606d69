import { setTimeout as sleep } from 'node:timers/promises';
import { LaneFeed } from '../../../../shared/engine/queues/feed';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range } from '../../../support/until';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

test('a scheduled job passes a flood of scheduled jobs on another key', async () => {
  await t.stack.open();
  const keylane = await embed(t.stack, { worker: false });
  for (const sku of ['hot', 'other']) await keylane.submit('item.create', { sku, stock: 20_000 });
  const runAt = new Date(Date.now() + 100);
  const buy = (sku, userId) => keylane.submit('purchase', { sku, userId }, { runAt });
  for (const round of range(20))
    await Promise.all(range(1000).map((user) => buy('hot', `${round}-${user}`)));
  const other = await buy('other', 'x');
  await t.stack.worker();
  const { sequence } = await keylane.wait(other.id, { timeoutMs: 50_000 });
  const [{ before }] = await t.stack.sql(
    'select count(*)::int as before from keylane.jobs where sequence < ?',
    [sequence],
  );
  expect(before).toBeLessThan(15_000);
});

test('an envelope that is taken just after the lane was listed is settled without the idle look', async () => {
  jest.spyOn(LaneFeed.prototype, 'look').mockImplementation(() => undefined);
  await t.stack.open();
  const keylane = await embed(t.stack);
  await keylane.run('item.create', { sku: 'hot', stock: 10 });
  await sleep(300);
  const buy = (userId) => keylane.submit('purchase', { sku: 'hot', userId });
  const sent = gate();
  let late;
  // On a Redis Cluster the listing and the take are separate packets, so an envelope can come between them.
  const { take } = LaneFeed.prototype;
  jest.spyOn(LaneFeed.prototype, 'take').mockImplementation(async function (count) {
    if (count > 0 && !late) {
      late = sleep(20).then(() => buy('late'));
      await late;
      sent.open();
    }
    return take.call(this, count);
  });
  await Promise.all([buy('a'), buy('b')]);
  await sent.opened;
  expect((await keylane.wait((await late).id)).status).toBe('succeeded');
});
