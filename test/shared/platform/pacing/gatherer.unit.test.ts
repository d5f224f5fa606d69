import { setImmediate as nextTurn } from 'node:timers/promises';
import { Gatherer } from '../../../../shared/platform/pacing/gatherer';
import { range } from '../../../support/until';

/** A test that waited this long would run out of time. */
const FOR_EVER_MS = 600_000;

function gathererOf(crowdWaitMs) {
  const groups = [];
  const send = async (items) => (groups.push(items), items);
  const gatherer = new Gatherer(send, { maxWeight: 1000, crowdWaitMs });
  return { groups, addAll: (items) => Promise.all(items.map((item) => gatherer.add(item))) };
}

test('a caller who is alone never waits for more', async () => {
  const { groups, addAll } = gathererOf(FOR_EVER_MS);
  for (const item of 'abc') await addAll([item]);
  expect(groups).toEqual([['a'], ['b'], ['c']]);
});

test('after a group of several, items from different turns share the next group', async () => {
  const { groups, addAll } = gathererOf(500);
  await addAll(['a', 'b']);
  const first = addAll(['c']);
  for (let turn = 0; turn < 3; turn += 1) await nextTurn();
  await Promise.all([first, addAll(['d'])]);
  expect(groups).toEqual([
    ['a', 'b'],
    ['c', 'd'],
  ]);
});

test('a large group does not wait for more', async () => {
  const { groups, addAll } = gathererOf(FOR_EVER_MS);
  await addAll(['a', 'b']);
  await nextTurn();
  await addAll(range(100));
  expect(groups.map(({ length }) => length)).toEqual([2, 100]);
});
