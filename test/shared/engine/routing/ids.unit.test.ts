import fc from 'fast-check';
import {
  derivedId,
  freshId,
  idempotencyDigest,
  idInLaneOf,
  routeOfId,
} from '../../../../shared/engine/routing/ids';
import { keyRoute, LaneMap, stripesOf } from '../../../../shared/engine/routing/lanes';
import { families } from '../../../../shared/features';
import { salesFamily } from '../../../../shared/features/shop/sales/family';
import { range } from '../../../support/until';

const route = fc.record({ set: fc.nat(15), keyHash: fc.nat(0xffff) });

test('every id gives back its route', () => {
  fc.assert(
    fc.property(route, fc.string(), (where, content) => {
      for (const id of [freshId(where), derivedId(where, content), idInLaneOf(freshId(where))]) {
        expect(routeOfId(id)).toEqual({ ...where });
      }
    }),
    { seed: 1 },
  );
});

test('at the usual lane counts, keys that share a PostgreSQL lock share a lane', () => {
  fc.assert(
    fc.property(fc.constantFrom(1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64), (lanes) => {
      const map = new LaneMap(families, lanes);
      const laneOfStripe = new Map();
      for (let n = 0; n < 1000; n += 1) {
        const [stripe] = stripesOf(salesFamily, [`item:${n}`]);
        const lane = map.ofKey(salesFamily, `item:${n}`).name;
        if (!laneOfStripe.has(stripe)) laneOfStripe.set(stripe, lane);
        else if (laneOfStripe.get(stripe) !== lane) return false;
      }
      return true;
    }),
    { seed: 1, numRuns: 30 },
  );
});

// Stored ids and keys depend on these. The values are those of `sha1sum` and `sha256sum`.
test('routes and digests are fixed', () => {
  expect(keyRoute(salesFamily, 'abc')).toEqual({ set: 0, keyHash: 0xa999 });
  expect(idempotencyDigest('abc')).toBe('ba7816bf-8f01-cfea-4141-40de5dae2223');
  expect(derivedId({ set: 1, keyHash: 0x2345 }, 'abc')).toBe(
    'ba7816bf-8f01-8123-845c-fea414140de5',
  );
  expect(
    range(5)
      .map((set) => new LaneMap(families, 1).of({ set, keyHash: 0 }).name.replace('-0', ''))
      .join(),
  ).toBe('sales,checkouts,verifications,operations,operations-multi');
});
