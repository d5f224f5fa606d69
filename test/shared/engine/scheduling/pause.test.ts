import { setTimeout as sleep } from 'node:timers/promises';
import { setPaused } from '../../../../shared/engine/lanes/control';
import { beginLaneChange } from '../../../../shared/engine/lanes/resize';
import { readLayout } from '../../../../shared/engine/stores/layout';
import { embed, stackPerTest } from '../../../support/stack';
import { gate, range, until } from '../../../support/until';
import { countParked } from '../../../support/waiting';
import { group, payTask } from '../../../support/payments';

const t = stackPerTest();
let calls;
beforeEach(async () => {
  calls = [];
  await t.stack.open();
});

const start = (terms, work?, worker = true) =>
  embed(t.stack, { features: [], operations: [payTask(calls, terms, work)], worker });

test('no task starts once a pause has returned', async () => {
  const terms = { concurrency: 1, keys: ({ key }) => [key, `${key}:2`] };
  const [reached, paused] = [gate(), gate()];
  const work = () => (calls.length === 5 ? (reached.open(), paused.opened) : undefined);
  const api = await start(terms, work, false);
  await Promise.all(range(100).map((n) => api.submit('pay', { key: `k${n}` })));
  await start(terms, work);
  await reached.opened;
  await setPaused(t.stack.stores.db, true, 'operations-multi').finally(paused.open);
  await sleep(1000);
  expect(calls.length).toBe(5);
});

test('the groups of a paused lane hold up no task of another lane', async () => {
  const keys = ({ key, n }) => (n === 1 ? [key, `${key}:2`] : key);
  const keylane = await start({ group, keys, concurrency: 1 });
  await setPaused(t.stack.stores.db, true, 'operations-multi');
  await Promise.all(
    range(500).map((n) => keylane.submit('pay', { key: `k${n}`, tenant: `t${n}`, n: 1 })),
  );
  await until(async () => (await countParked(t.stack)) === 500);
  await keylane.submit('pay', { key: 'free', tenant: 'z' });
  await until(() => expect(calls).toHaveLength(1), 20_000);
});

test('a lane that is paused during a change of the count stays paused, or the pause is refused', async () => {
  const { stores } = t.stack;
  await start({});
  await beginLaneChange(stores, 1);
  const isRefused = await setPaused(stores.db, true, 'operations-3').then(
    () => false,
    () => true,
  );
  if (isRefused) return;
  await until(async () =>
    expect(await readLayout(stores.db)).toEqual({
      deployment: expect.anything(),
      step: expect.anything(),
      lanes: 1,
    }),
  );
  expect(await t.stack.sql('select name from keylane.lanes where paused')).not.toEqual([]);
});
