import { z } from 'zod';
import { eventType } from '../../engine/operations/event-types';
import { time } from '../../platform/input/fields';
import { claimView, couponView, storedCode } from './coupons/schemas';
import { boughtLine, itemView, orderView, stockView } from './inventory/schemas';
import { stockName } from './sales/lines';
import { seatView } from './seats/schemas';
import { drawView, joinReceipt, wishView } from './waitlist/schemas';

/** The log may still hold events from before an item had these rules. */
const item = itemView.partial({ capacity: true, presale: true, entriesCloseAt: true });

const delta = z.int().describe('By how many units the stock changed.');

const returned = orderView.extend({
  returnId: z.uuid().optional().describe('Names this return among `returns`.'),
  returnedLines: z
    .array(boughtLine.extend({ restock: z.boolean().optional().describe('If the line gave it.') }))
    .describe('What came back, as the request gave it.'),
  restock: z.boolean().describe('For the lines that have no `restock` of their own.'),
});

const claim = z.object({
  code: storedCode,
  ...claimView.pick({ userId: true, rank: true, orderId: true }).shape,
});

const { orderId, offeredQuantity, seats, expiresAt, draw } = joinReceipt.shape;

export const shopEvents = {
  'order.held': eventType('Units were held for a buyer', orderView),
  'order.confirmed': eventType('An order became final', orderView),
  'order.extended': eventType('A hold was extended', orderView),
  'order.referenced': eventType('A confirmed order was given its reference', orderView),
  'order.cancelled': eventType('An order was cancelled', orderView),
  'order.expired': eventType('A hold ran out', orderView),
  'order.returned': eventType('Units of an order came back', returned),
  'order.imported': eventType('A past order was brought in', orderView),

  'item.created': eventType('An item was created', item),
  'item.changed': eventType("An item's rules or variants changed", item),
  'stock.adjusted': eventType(
    'Stock was added or removed',
    stockView.extend({
      delta,
      seats: z.array(seatView).optional().describe('The seats that were added or removed.'),
    }),
  ),
  'stock.counted': eventType(
    'A count from a warehouse was recorded',
    stockView.extend({
      delta,
      unsold: z.int().describe('What was counted.'),
      countedAt: time.describe('When it was counted.'),
    }),
  ),

  'waitlist.joined': eventType('A buyer joined a list', wishView.extend({ draw })),
  'waitlist.left': eventType('A buyer left a list', wishView),
  'waitlist.dropped': eventType(
    'A buyer was dropped from a list',
    wishView.extend({ reason: z.enum(['cleared', 'limit_reached']).describe('Why.') }),
  ),
  'waitlist.offered': eventType(
    'A buyer on a list was offered a hold',
    wishView
      .extend({ orderId, offeredQuantity, seats, expiresAt })
      .required({ orderId: true, offeredQuantity: true, expiresAt: true }),
  ),
  'waitlist.drawn': eventType(
    'A draw was made',
    drawView.extend({ sku: stockName.sku }).required({ seed: true, drawnAt: true }),
  ),

  'coupon.created': eventType('A coupon was created', couponView),
  'coupon.changed': eventType('A coupon was changed', couponView),
  'coupon.claimed': eventType('A user won a claim', claim),
  'coupon.redeemed': eventType('A claim was spent', claim),
  'coupon.restored': eventType('A claim can be spent again, since its order ended', claim),
};
