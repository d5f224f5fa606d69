import fc from 'fast-check';
import { bestSeatsOf, nameOf, seatsOf } from '../../../../../services/cli/drill/seat-model';
import { SeatMap } from '../../../../../shared/features/shop/seats/map';

/** Rows as pictures, in which `x` is a taken seat and a space is an aisle. */
function hall(...pictures) {
  const blocks = [];
  const taken = [];
  for (const [index, picture] of pictures.entries()) {
    const name = 'ABC'[index];
    let from = 1;
    for (const block of picture.split(' ')) {
      blocks.push({ name, from, seats: block.length });
      for (const mark of block) {
        if (mark === 'x') taken.push({ row: name, seat: from });
        from += 1;
      }
    }
  }
  const map = SeatMap.allFree(blocks);
  map.move(taken, ['free', 'sold'], 'order');
  return map;
}

test.each([
  ['the middle of an empty row', ['..........'], 4, 'A-4'],
  ['the lower numbers, where two places are as near', ['.........'], 4, 'A-3'],
  ['the end of the row, where the middle would leave single seats', ['......'], 4, 'A-1'],
  ['a place further out, where the nearest would leave a single seat', ['..x.....x...'], 3, 'A-6'],
  ['a gap that fits, and not a nearer one that leaves a seat', ['..x...xxxx'], 2, 'A-1'],
  ['a single seat left alone, rather than a later row', ['...', '..'], 2, 'A-1'],
  ['a later row, rather than across an aisle', ['.. ..', '...'], 3, 'B-1'],
  ['the seats beside a middle aisle', ['..... .....'], 2, 'A-4'],
  ['nothing, where no row has the group side by side', ['..x..', '.. ..'], 3, undefined],
])('best is %s', (_name, pictures, size, first) => {
  expect(
    hall(...pictures)
      .best(size)
      ?.map(nameOf)[0],
  ).toBe(first);
});

test('through any sales and returns, the best seats are those found by trying every place', () => {
  const block = fc.record({
    name: fc.constantFrom(...'ABC'),
    seats: fc.integer({ min: 1, max: 12 }),
  });
  const wish = fc.record({ size: fc.integer({ min: 1, max: 6 }), giveBack: fc.option(fc.nat()) });
  const property = fc.property(
    fc.array(block, { minLength: 1, maxLength: 6 }),
    fc.array(wish, { minLength: 10, maxLength: 30 }),
    (given, wishes) => {
      // The numbers fall, so that a row's blocks are not given in their order.
      const blocks = given.map((each, index) => ({ ...each, from: 100 - index * 15 }));
      const map = SeatMap.allFree(blocks);
      const all = seatsOf(blocks).flat();
      const taken = new Set();
      const isFree = (seat) => !taken.has(nameOf(seat));
      for (const { size, giveBack } of wishes) {
        const seats = map.best(size) ?? map.scattered(size);
        expect(seats?.map(nameOf)).toEqual(bestSeatsOf(blocks, isFree, size, false)?.map(nameOf));
        map.move(seats ?? [], ['free', 'sold'], 'order');
        for (const seat of seats ?? []) taken.add(nameOf(seat));
        const back = all[giveBack % all.length];
        if (taken.delete(nameOf(back))) map.move([back], ['sold', 'free'], 'order');
      }
      expect(new Set([...map.taken.values()].map(nameOf))).toEqual(taken);
    },
  );
  fc.assert(property, { seed: 26, numRuns: 300 });
});
