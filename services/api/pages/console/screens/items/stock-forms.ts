import type { adjustStock } from '../../../../../../shared/features/shop/inventory/adjusting';
import type { countStock } from '../../../../../../shared/features/shop/inventory/counting';
import type { ItemView, StockView } from '../../../../../../shared/features/shop/inventory/schemas';
import { jobAttempt } from '../../changes/attempt';
import type { Field } from '../../changes/fields';
import { choice, time, whole } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { namedSeats } from '../../changes/seat-fields';
import { get, path } from '../../data/api';
import { now } from '../../data/clock';
import { count, plural, unitName } from '../../data/format';
import { seatsText } from '../../data/seats';
import type { BodyOf } from './forms';

/** Stock without seats, which is the only kind that can be restocked or counted by a number. */
export function hasPlainStock(item: ItemView): boolean {
  return (item.variants ?? [item]).some(({ seated }) => !seated);
}

function variantField({ variants }: ItemView): Field<string | undefined> {
  return choice(
    'Variant',
    variants?.flatMap(({ name, seated }) => (seated ? [] : name)),
  );
}

/** A job's result has the stock before any of it was offered to those who wait, so it is read again. */
async function stockText(before: StockView, item: ItemView): Promise<string> {
  const latest = await get<ItemView>(path`items/${before.sku}`);
  const stockIn = (
    each: ItemView,
  ): Pick<ItemView, 'available' | 'held' | 'waiting' | 'beyondCapacity'> =>
    each.variants?.find(({ name }) => name === before.variant) ?? each;
  const { available, held, waiting, beyondCapacity } = stockIn(latest);
  const offered = Math.min(before.available - available, held - before.held);
  const wasAwaited = Boolean(waiting ?? stockIn(item).waiting);
  return [
    wasAwaited && offered > 0 && `${count(offered)} offered to the waiting list.`,
    `${unitName(before)} now has ${count(available)} available.`,
    beyondCapacity && `The capacity keeps ${count(beyondCapacity)} more off sale.`,
    waiting && `${plural(waiting, 'person still waits', 'people still wait')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function openRestock(item: ItemView): void {
  const { sku } = item;
  openForm({
    title: `Restock ${sku}`,
    verb: 'Apply',
    fields: {
      variant: variantField(item),
      delta: whole('Units to add', undefined, { wide: true, hint: 'A negative number removes.' }),
    },
    prepare: (body) =>
      jobAttempt({
        route: path`items/${sku}/adjustments`,
        body: body satisfies BodyOf<typeof adjustStock>,
        subject: unitName({ sku, variant: body.variant }),
        done: () =>
          `${body.delta > 0 ? 'Added' : 'Removed'} ${plural(Math.abs(body.delta), 'unit')}.`,
        sequel: (stock: StockView) => stockText(stock, item),
      }),
  });
}

export function openCount(item: ItemView): void {
  const { sku } = item;
  openForm({
    title: `Record a count of ${sku}`,
    explanation: 'What has been sold or returned since the count is allowed for.',
    verb: 'Record',
    fields: {
      variant: variantField(item),
      unsold: whole('Unsold units', undefined, { hint: 'Held units included.' }),
      countedAt: time('Counted at', new Date(now()).toISOString()),
    },
    prepare: (body) =>
      jobAttempt({
        method: 'PUT',
        route: path`items/${sku}/stock`,
        body: body satisfies BodyOf<typeof countStock>,
        subject: unitName({ sku, variant: body.variant }),
        done: () => 'The count is recorded.',
        sequel: (stock: StockView) => stockText(stock, item),
      }),
  });
}

const SEAT_CHANGES = {
  off: { verb: 'Take off sale', done: 'Taken off sale', sign: -1 },
  on: { verb: 'Put back on sale', done: 'Back on sale', sign: 1 },
};

export function openSeatChange(
  item: ItemView,
  variant: string | undefined,
  to: 'off' | 'on',
): void {
  const { verb, done, sign } = SEAT_CHANGES[to];
  const subject = unitName({ sku: item.sku, variant });
  openForm({
    title: `${verb}: seats of ${subject}`,
    verb,
    fields: { seats: namedSeats('Seats', 'One row on each line, such as A 1-4, 9.') },
    prepare({ seats }) {
      if (!seats) return 'Say which seats.';
      return jobAttempt({
        route: path`items/${item.sku}/adjustments`,
        body: { variant, seats, delta: sign * seats.length } satisfies BodyOf<typeof adjustStock>,
        subject,
        done: () => `${done}: ${seatsText(seats)}.`,
        sequel: (stock: StockView) => stockText(stock, item),
      });
    },
  });
}
