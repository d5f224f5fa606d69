import { z } from 'zod';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { wholeNumber } from '../../../platform/input/fields';
import { holdSeconds } from '../inventory/buying';
import { orderIdsIn } from '../inventory/holdings';
import { endHold } from '../inventory/holds';
import type { Order } from '../inventory/orders';
import { limitReached, lineAtFault } from '../inventory/schemas';
import type { Item } from '../inventory/stock';
import { peopleWaiting } from '../inventory/stock';
import { defineShopOperation } from '../ledger';
import { itemKey, line, quantity, sku, userId } from '../sales/lines';
import { choicesOf, completeLine, together, variantList } from '../sales/wanted';
import { seatsIn } from '../seats/schemas';
import type { Shop } from '../state';
import type { Entry } from './entry';
import { MAX_MIN_QUANTITY } from './entry';
import { allowanceOf, entryEvent, moveLists, termsOfOffer } from './offers';
import { BUCKET_SIZE, bucketAfter, placeInDraw, placeInQueue, viewOfDraw } from './places';
import { joinReceipt } from './schemas';
import { advanceJob } from './waking';

/** For one variant. It keeps a position to about 10,000 rows. */
const MAX_WAITING = 5_000_000;
/** An entry has a row for each of its variants. */
const MAX_CHOICES = 20;

function heldOffer(shop: Shop, entry?: Entry): Order | undefined {
  const order = shop.orders.get(entry?.orderId ?? '');
  return order?.status === 'held' ? order : undefined;
}

/** The most that a variant could ever offer. Rows never change, but other stock can be added to. */
function largestOffer(item: Item, variant: string, together: boolean): number {
  const blocks = item.stock.get(variant)?.seats?.layout.blocks;
  if (!blocks) return Infinity;
  return together ? Math.max(...blocks.map(({ seats }) => seats)) : seatsIn(blocks);
}

export const joinWaitlist = defineShopOperation({
  name: 'waitlist.join',
  summary: "Join an item's waiting list, or its draw if the item has not opened",
  schema: line
    .extend({
      userId,
      variants: variantList(MAX_CHOICES).describe(
        'In place of `variant`: the buyer waits for all of these, and prefers the first.',
      ),
      quantity: quantity
        .default(1)
        .describe('The most units to be offered. An offer may have fewer.'),
      minQuantity: wholeNumber(1, MAX_MIN_QUANTITY)
        .optional()
        .describe('No offer has fewer. Smaller wishes behind the buyer are served meanwhile.'),
      together,
      holdSeconds: holdSeconds.describe('How long an offer is held for the buyer.'),
    })
    .refine(({ quantity, minQuantity = 1 }) => minQuantity <= quantity, {
      path: ['minQuantity'],
      error: 'must not be more than quantity, which is 1 unless it is given',
    })
    .transform(completeLine),
  result: joinReceipt,
  refusals: [
    refusal(
      ['unknown_item', 'unknown_variant', 'closed', 'entries_closed', 'list_full'],
      lineAtFault,
    ),
    refusal(['already_waiting'], {
      orderId: z.uuid().optional().describe('The offer that is held for the buyer, if any.'),
    }),
    refusal(['never_enough'], {
      ...lineAtFault,
      most: z.int().describe('The largest `minQuantity` that the rows could seat.'),
    }),
    limitReached,
  ],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const { sku, userId, quantity, minQuantity = 1, together = true, holdSeconds } = job.input;
    const fault = { sku, variant: job.input.variant };
    const list = shop.listOf(sku);
    if (!list) return reject('unknown_item', fault);
    const { item, pendingDraw } = list;
    const named = choicesOf(job.input);
    const unknown = named.find((name) => !item.stock.has(name));
    if (unknown !== undefined)
      return reject('unknown_variant', { sku, variant: unknown || undefined });
    const { archived, closesAt, entriesCloseAt } = item.rules;
    if (archived || (closesAt && job.acceptedAt >= closesAt)) return reject('closed', fault);
    const earlier = list.entries.get(userId);
    if (earlier && (!earlier.orderId || heldOffer(shop, earlier))) {
      return reject('already_waiting', { orderId: earlier.orderId ?? undefined });
    }
    if (entriesCloseAt && job.acceptedAt >= entriesCloseAt) return reject('entries_closed', fault);
    if (quantity > allowanceOf(shop, item, userId)) {
      const orderIds = orderIdsIn(shop.countedAgainst(item, userId));
      return reject('limit_reached', { ...fault, orderIds });
    }
    // Free units are kept for those who wait, so a wish that can never be met would keep them for ever.
    const largest = (name: string): number => largestOffer(item, name, together);
    const choices = minQuantity > 1 ? named.filter((name) => largest(name) >= minQuantity) : named;
    if (choices.length === 0) {
      return reject('never_enough', { ...fault, most: Math.max(...named.map(largest)) });
    }
    const isFull = choices.some((name) => Number(item.stock.get(name)?.waiting) >= MAX_WAITING);
    if (isFull) return reject('list_full', fault);

    const entry: Entry = {
      ...{ sku, userId, quantity, minQuantity, together, holdSeconds, joinedAt: job.decidedAt },
      variant: choices[0] as string,
      variants: job.input.variants ? choices : null,
      ...(pendingDraw ? placeInDraw(pendingDraw, userId) : placeInQueue(list.row.tail++)),
      ...{ draw: pendingDraw?.number ?? null, offeredAt: null, orderId: null },
    };
    list.add(entry);
    const draw = pendingDraw && viewOfDraw(pendingDraw);
    // Here, so that the result can name an offer that is made at once.
    const events = [entryEvent('joined', entry, { draw }), ...moveLists(shop, job)];
    const order = heldOffer(shop, entry);
    return order
      ? succeed({ status: 'offered' as const, ...termsOfOffer(order) }, events)
      : succeed({ status: 'waiting' as const, draw }, events);
  },
});

export const leaveWaitlist = defineShopOperation({
  name: 'waitlist.leave',
  summary: 'Leave a waiting list, and give up an offer that is still held',
  urgent: true,
  schema: z.strictObject({ sku, userId }),
  result: z.object({ orderId: z.uuid().optional().describe('The offer that was given up.') }),
  refusals: [refusal(['unknown_item', 'not_waiting'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, job) {
    const list = shop.listOf(job.input.sku);
    if (!list) return reject('unknown_item');
    const entry = list.entries.get(job.input.userId);
    if (!entry) return reject('not_waiting');
    const order = heldOffer(shop, entry);
    list.remove(entry, 'left', job.decidedAt);
    const ended = order ? endHold(shop, order, job) : [];
    return succeed({ orderId: order?.id }, [entryEvent('left', entry), ...ended]);
  },
});

export const clearWaitlist = defineShopOperation({
  name: 'waitlist.clear',
  summary: 'Drop all who wait for an item, but for entrants of a draw that is still to come',
  admin: true,
  schema: z.strictObject({ sku }),
  result: z.object({
    waiting: z.int().describe('People who waited just before, entrants of a draw included.'),
    keepsEntrants: z.boolean().describe('Whether a draw is still to come, whose entrants stay.'),
  }),
  refusals: [refusal(['unknown_item'])],
  keys: ({ sku }) => itemKey(sku),
  decide(shop, { input }) {
    const list = shop.listOf(input.sku);
    if (!list) return reject('unknown_item');
    const { row, pendingDraw } = list;
    // The order in which its entrants were dropped would give away a draw.
    row.clearedBelow = pendingDraw?.firstBucket ?? bucketAfter(row.tail);
    row.tail = Math.max(row.tail, row.clearedBelow * BUCKET_SIZE);
    return succeed({ waiting: peopleWaiting(list.item), keepsEntrants: Boolean(pendingDraw) });
  },
});

/** A timer's job. The list moves around it, as it does around any other. */
export const advanceWaitlist = defineShopOperation({
  ...advanceJob,
  urgent: true,
  schema: z.strictObject({ sku }),
  decide(shop, { input, acceptedAt }) {
    const row = shop.listOf(input.sku)?.row;
    if (row?.wakeAt && row.wakeAt <= acceptedAt) row.wakeAt = null;
    return succeed({});
  },
});
