import { z } from 'zod';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { wholeNumber } from '../../../platform/input/fields';
import { defineShopOperation } from '../ledger';
import { itemKey, sku, variant } from '../sales/lines';
import { MAX_SUPPLY } from '../sales/rules';
import { seatList } from '../seats/schemas';
import { viewOfStock } from './items';
import { seatsAtFault, stockView } from './schemas';
import { move, totalOf } from './stock';

export const adjustStock = defineShopOperation({
  name: 'item.adjust',
  summary: 'Add or remove stock, or take seats off sale and put them back',
  admin: true,
  schema: z
    .strictObject({
      sku,
      variant,
      delta: wholeNumber(-MAX_SUPPLY, MAX_SUPPLY)
        .refine((delta) => delta !== 0, 'must not be 0')
        .describe('Units to add; below 0, to remove.'),
      seats: seatList.optional().describe('Which seats those are, if the stock has named seats.'),
    })
    .refine(({ delta, seats }) => !seats || seats.length === Math.abs(delta), {
      path: ['delta'],
      error: 'must be the number of seats, or minus that number',
    }),
  result: stockView,
  refusals: [
    refusal(['unknown_item', 'unknown_variant', 'too_much_stock', 'seats_required']),
    refusal(['insufficient_stock'], {
      available: z.int().describe('The most that can be removed.'),
    }),
    refusal(['unknown_seat', 'seat_taken', 'not_off_sale'], { seats: seatsAtFault.seats }),
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { input: { sku, variant, delta, seats = [] }, decidedAt }) {
    const item = shop.items.get(sku);
    if (!item) return reject('unknown_item');
    const stock = item.stock.get(variant ?? '');
    if (!stock) return reject('unknown_variant');
    const { available, seats: map } = stock;
    if (map && seats.length === 0) return reject('seats_required');
    const unknown = seats.filter((seat) => !map?.has(seat));
    if (unknown.length > 0) return reject('unknown_seat', { seats: unknown });
    const [from, to] = delta < 0 ? (['free', 'gone'] as const) : (['gone', 'free'] as const);
    const elsewhere = seats.filter((seat) => !map?.isIn(from, seat));
    if (elsewhere.length > 0) {
      return reject(delta < 0 ? 'seat_taken' : 'not_off_sale', { seats: elsewhere });
    }
    if (available + delta < 0) return reject('insufficient_stock', { available });
    if (totalOf(stock) + delta > MAX_SUPPLY) return reject('too_much_stock');

    move(stock, decidedAt, { free: delta });
    map?.move(seats, [from, to]);
    const view = viewOfStock(item, stock);
    const data = { ...view, delta, seats: map && seats };
    return succeed(view, [{ type: 'stock.adjusted', data }]);
  },
});
