import { z } from 'zod';
import { isoTime } from '../../../engine/jobs/times';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { pruneSweep } from '../../../engine/schedules/sweeps';
import { instant, time } from '../../../platform/input/fields';
import { pruning } from '../../../platform/postgres/prune';
import { defineShopOperation } from '../ledger';
import { itemKey, sku, variant } from '../sales/lines';
import { MAX_SUPPLY, supply } from '../sales/rules';
import { viewOfStock } from './items';
import { changed, stockView } from './schemas';
import { addFree, unsoldOf, wasSetAfter } from './stock';

const DAY_MS = 86_400_000;
/** An older count cannot be brought up to date, since the moves after it are not all kept. */
const MAX_COUNT_AGE_MS = 7 * DAY_MS;
/** A count from the future would make every true one stale. This allows for clock skew. */
const MAX_COUNT_LEAD_MS = 60_000;

export const pastTime = instant.refine(
  (at) => Date.parse(at) <= Date.now() + MAX_COUNT_LEAD_MS,
  'must not be in the future; check its offset',
);

export const countStock = defineShopOperation({
  name: 'item.count',
  summary: 'Record what a warehouse counted',
  admin: true,
  schema: z.strictObject({
    sku,
    variant,
    unsold: supply.describe('Units that were available or held at `countedAt`.'),
    countedAt: pastTime.describe('When it was counted, within the last 7 days.'),
  }),
  result: stockView.extend({ changed }),
  refusals: [
    refusal(['unknown_item', 'unknown_variant', 'too_much_stock', 'has_seats']),
    refusal(['stale_count'], {
      mustBeAfter: time.describe('`countedAt` must be later than this.'),
    }),
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { id, input: { sku, variant, unsold, countedAt }, decidedAt }) {
    const item = shop.items.get(sku);
    if (!item) return reject('unknown_item');
    const stock = item.stock.get(variant ?? '');
    if (!stock) return reject('unknown_variant');
    if (stock.seated) return reject('has_seats');
    const [at, lastAt] = [Date.parse(countedAt), Number(stock.countedAt)];
    if (at === lastAt && unsold === stock.counted) {
      return succeed({ ...viewOfStock(item, stock), changed: false });
    }
    const tooOld = decidedAt.getTime() - MAX_COUNT_AGE_MS;
    if (at <= tooOld || wasSetAfter(stock, at)) {
      return reject('stale_count', { mustBeAfter: isoTime(Math.max(lastAt, tooOld)) });
    }

    let unsoldNow = unsold + (shop.movedSinceCount.get(id) ?? 0);
    for (const [movedAt, units] of stock.moves ?? []) if (movedAt > at) unsoldNow += units;
    if (unsoldNow + stock.sold > MAX_SUPPLY) return reject('too_much_stock');
    const delta = unsoldNow - unsoldOf(stock);
    // No move is noted: a correction is not something that happened on the shelf.
    addFree(stock, delta);
    stock.counted = unsold;
    stock.countedAt = new Date(at);
    shop.countedStock.add(stock);
    const view = viewOfStock(item, stock);
    const data = { ...view, delta, unsold, countedAt };
    return succeed({ ...view, changed: true }, [{ type: 'stock.counted', data }]);
  },
});

const deleteMoves = pruning('keylane.stock_moves', 'moved_at');

/** By the age of counts and not by the retention, with a day to spare for clock skew. */
export const pruneMoves = pruneSweep('prune-stock-moves', (db, _before, limit) =>
  deleteMoves(db, new Date(Date.now() - MAX_COUNT_AGE_MS - DAY_MS), limit),
);
