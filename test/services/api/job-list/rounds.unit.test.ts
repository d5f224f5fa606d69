import fc from 'fast-check';
import { planRounds } from '../../../../services/api/job-list/rounds';
import {
  defaultFamily as family,
  keyRoute,
  multiKeyRoute,
} from '../../../../shared/engine/routing/lanes';
import { range } from '../../../support/until';

/** `keys` are the real ones, which a request that names only an id does not show. */
function entry(keys, { urgent = false, namesId = false } = {}) {
  const route = keys.length > 1 ? multiKeyRoute(family) : keyRoute(family, keys[0]);
  const request = { keys: namesId ? ['an id'] : keys, namesId };
  return { keys, family, submission: { request, route, urgent } };
}

test('an entry follows each earlier one that shares a key: in a later round, or in the same line', () => {
  const anyEntry = fc
    .tuple(
      fc.uniqueArray(fc.constantFrom(...'abcd'), { minLength: 1, maxLength: 3 }),
      fc.record({ urgent: fc.boolean(), namesId: fc.boolean() }),
    )
    .map(([keys, traits]) => entry(keys, traits));
  const lineOf = ({ submission: { route, urgent } }) => [route, urgent];
  const property = fc.property(fc.array(anyEntry, { maxLength: 12 }), (entries) => {
    const turns = planRounds(entries).flat();
    expect(turns).toHaveLength(entries.length);
    const places = entries.map((each) => turns.findIndex((turn) => turn.entry === each));
    entries.forEach((later, index) =>
      entries.slice(0, index).forEach((earlier, before) => {
        if (!earlier.keys.some((key) => later.keys.includes(key))) return;
        expect(places[before]).toBeLessThan(places[index]);
        if (turns[places[before]].round === turns[places[index]].round)
          expect(lineOf(earlier)).toEqual(lineOf(later));
      }),
    );
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test.each([
  ['purchases of one item', () => entry(['hot'])],
  ['purchases of many items', (n) => entry([`item-${n}`])],
  ['checkouts', (n) => entry(['hot', `item-${n}`])],
  ['confirms', (n) => entry([`item-${n % 7}`], { urgent: true, namesId: true })],
])('1,000 %s are one round', (_name, make) => {
  expect(planRounds(range(1000).map(make))).toHaveLength(1);
});
