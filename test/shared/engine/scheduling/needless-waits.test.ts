import { setTimeout as sleep } from 'node:timers/promises';
import { LaneFeed } from '../../../../shared/engine/queues/feed';
import { PostgresLanes } from '../../../../shared/engine/workers/postgres-lanes';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range } from '../../../support/until';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

test('a flood of scheduled jobs is parked, so that a job on another key need not wait for it', async () => {
  await t.stack.open();
  const keylane = await embed(t.stack, { worker: false });
  for (const sku of ['hot', 'other']) await keylane.submit('item.create', { sku, stock: 20_000 });
  const runAt = new Date(Date.now() + 100);
  const buy = (sku, userId) => keylane.submit('purchase', { sku, userId }, { runAt });
  for (const round of range(20))
    await Promise.all(range(1000).map((user) => buy('hot', `${round}-${user}`)));
  const other = await buy('other', 'x');
  const settle = jest.spyOn(PostgresLanes.prototype, 'settle');
  await t.stack.worker();
  expect((await keylane.wait(other.id, { timeoutMs: 50_000 })).status).toBe('succeeded');
  // How many parked jobs are decided meanwhile depends on the machine, so this counts what the lanes decided.
  const decided = settle.mock.calls.flatMap(([{ run }]) => run);
  expect(decided.map(({ id }) => id)).toContain(other.id);
  expect(decided.length).toBeLessThan(5000);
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
