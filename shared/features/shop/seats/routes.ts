import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint } from '../../../engine/endpoints/endpoint';
import { identifier } from '../../../platform/input/fields';
import { notFound } from '../../../platform/input/problem';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import { sku } from '../sales/lines';
import type { PlacedBlock } from './layout';
import type { Whereabouts } from './map';
import { MARKS } from './map';
import type { SeatMapView } from './schemas';
import { seatMapView } from './schemas';

interface StoredMap {
  variant: string;
  blocks: PlacedBlock[] | null;
  map: string;
}

function viewOfRows({ variant, blocks, map }: StoredMap): SeatMapView['rows'] {
  return (blocks ?? []).map(({ name, from, seats, start }) => {
    const numbersOf = (where: Whereabouts): number[] => {
      const numbers: number[] = [];
      for (let index = 0; index < seats; index += 1) {
        if (map[start + index] === MARKS[where]) numbers.push(from + index);
      }
      return numbers;
    };
    return {
      variant: variant || undefined,
      name,
      from,
      seats,
      free: numbersOf('free'),
      held: numbersOf('held'),
      sold: numbersOf('sold'),
      offSale: numbersOf('gone'),
    };
  });
}

export function seatMapEndpoint(db: Database): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/items/:sku/seats',
    summary: 'Read which seats are free, held and sold',
    reply: seatMapView,
    params: z.strictObject({ sku }),
    query: z.strictObject({
      variant: identifier.optional().describe('Only the seats of this variant.'),
    }),
    async handle({ params: { sku }, query: { variant } }): Promise<SeatMapView> {
      const maps = await query<StoredMap>(
        db,
        `select variant, seat_rows as blocks, seat_map as map from keylane.stock
         where sku = ? and variant = coalesce(?, variant) order by position`,
        [sku, variant ?? null],
      );
      if (maps.length === 0) throw notFound(variant === undefined ? 'item' : 'item or variant');
      return { sku, rows: maps.flatMap(viewOfRows) };
    },
  });
}
