import { z } from 'zod';
import { refusal } from '../../../engine/operations/outcome';
import { issuedId, jsonObject, time } from '../../../platform/input/fields';
import { SPENDING_REASONS } from '../coupons/spending';
import { lineView, stockName } from '../sales/lines';
import { seatView } from '../seats/schemas';
import { itemRulesView } from './rules';

export const counts = z.object({
  total: z.int().describe('Always available + held + sold.'),
  available: z.int().describe('Units on sale.'),
  held: z.int().describe('Units in held orders.'),
  sold: z.int().describe('Units in confirmed orders, less returns.'),
  shortfall: z.int().optional().describe('Units that are held or sold, and that a count missed.'),
  beyondCapacity: z
    .int()
    .optional()
    .describe("Further units in stock, which the item's `capacity` keeps off sale."),
});

export const stockView = z.object({
  ...stockName,
  ...counts.shape,
});

const countedAt = time.optional().describe('Of the latest count.');

const waiting = z.int().optional().describe('People on the waiting list, if any.');

const seated = z.literal(true).optional().describe('Present if it has named seats.');

const variantView = z.object({
  name: z.string().describe('Of the variant.'),
  ...counts.shape,
  waiting,
  countedAt,
  seated,
});

export const itemView = z
  .object({
    sku: stockName.sku,
    ...counts.shape,
    waiting,
    countedAt,
    seated,
    ...itemRulesView.shape,
    variants: z
      .array(variantView)
      .optional()
      .describe("If it has any. The item's counts are their sums, up to its `capacity`."),
  })
  .meta({ title: 'Item' });

export const orderStatus = z
  .enum(['held', 'confirmed', 'cancelled', 'expired'], {
    error: 'must be held, confirmed, cancelled or expired',
  })
  .describe('Of the order.');

export const orderId = issuedId.describe('As the purchase, checkout or offer gave it.');

export const boughtLine = lineView.extend({
  seats: z.array(seatView).optional().describe('Its seats, if the stock has named seats.'),
});

const orderLine = boughtLine.extend({
  seats: z.array(seatView).optional().describe('Its seats, without those that were returned.'),
  returned: z.int().optional().describe('Units taken back since.'),
  returnedSeats: z.array(seatView).optional().describe('Seats taken back since.'),
});

const restock = z.boolean().describe('Whether the units went back on sale.');

const orderReturn = z
  .object({
    id: z.uuid().describe('Names the return.'),
    createdAt: time.describe('When it was made.'),
    reference: z.string().optional().describe("Your own id, such as the refund's."),
    lines: z.array(boughtLine.extend({ restock })).describe('What came back.'),
  })
  .meta({ title: 'Return' });

const orderReference = z.object({
  request: z.enum(['confirm', 'return', 'cancel']).describe('The request that gave it.'),
  reference: z.string().describe('Your own id.'),
});

export const orderView = z
  .object({
    id: z.uuid().describe('Names the order.'),
    userId: z.string().describe('The buyer.'),
    lines: z.array(orderLine).describe('One for each SKU and variant.'),
    status: orderStatus,
    coupon: z.string().optional().describe('The code that was spent on it.'),
    createdAt: time.describe('When it was placed.'),
    expiresAt: time.optional().describe('When its hold runs out, or ran out.'),
    confirmedAt: time.optional().describe('When it became final.'),
    cancelledAt: time.optional().describe('When it was cancelled.'),
    expiredAt: time.optional().describe('When its units came back.'),
    importedAt: time.optional().describe('When it was brought in, if it is a past order.'),
    restock: z
      .literal(false)
      .optional()
      .describe('Present if it was cancelled and its units did not go back on sale.'),
    returns: z.array(orderReturn).optional().describe('Its returns, oldest first.'),
    metadata: jsonObject.optional().describe('Your own data.'),
    reference: z
      .string()
      .optional()
      .describe("The reference of the order's confirm. If that had none, its first reference."),
    references: z.array(orderReference).optional().describe('All its references, oldest first.'),
  })
  .meta({ title: 'Order' });

export const orderReceipt = z.object({
  orderId: z.uuid().describe('Names the order.'),
  status: orderStatus,
  expiresAt: time.optional().describe('When the hold runs out.'),
});

export const changed = z.boolean().describe('False when the job did nothing.');

export const changeReceipt = orderReceipt.extend({ changed });

export const lineAtFault = { ...stockName, sku: z.string().describe('The item at fault.') };

const shortage = {
  ...lineAtFault,
  held: z.int().describe('Units in holds, which may yet come back.'),
  waiting,
  orderIds: z.array(z.uuid()).optional().describe("The buyer's own holds on it, if any."),
};

export const limitReached = refusal(['limit_reached'], {
  ...lineAtFault,
  orderIds: z.array(z.uuid()).describe("The buyer's orders that count against the limit."),
});

export const seatsAtFault = {
  ...lineAtFault,
  seats: z.array(seatView).describe('The seats at fault.'),
};

export const seatRefusals = [
  refusal(['unknown_seat', 'seat_taken'], seatsAtFault),
  refusal(['too_many_seats'], lineAtFault),
];

const notTogether = refusal(['not_together'], {
  ...lineAtFault,
  available: z.int().describe('Seats that could be bought with `together: false`.'),
  sideBySide: z.int().describe('The most free seats that stand side by side.'),
});

export const purchaseRefusals = [
  refusal(['unknown_item', 'unknown_variant', 'closed'], lineAtFault),
  refusal(['not_open'], {
    ...lineAtFault,
    opensAt: time.describe('When the sale opens.'),
    presale: z
      .enum(['not_open', ...SPENDING_REASONS])
      .optional()
      .describe("Why the presale's coupon did not help, if the request named it."),
  }),
  limitReached,
  refusal(['sold_out'], shortage),
  refusal(['insufficient_stock'], {
    ...shortage,
    available: z.int().describe('Units that could be bought.'),
  }),
  ...seatRefusals,
  notTogether,
  refusal(['unknown_coupon', ...SPENDING_REASONS], { coupon: z.string().describe('Its code.') }),
];

export type ItemView = z.output<typeof itemView>;
export type StockView = z.output<typeof stockView>;
export type OrderStatus = z.output<typeof orderStatus>;
export type OrderLine = z.output<typeof orderLine>;
export type OrderReturn = z.output<typeof orderReturn>;
export type SeatRefusal = z.output<(typeof seatRefusals)[number] | typeof notTogether>;
export type OrderReference = z.output<typeof orderReference>;
export type OrderView = z.output<typeof orderView>;
export type OrderReceipt = z.output<typeof orderReceipt>;
export type ChangeReceipt = z.output<typeof changeReceipt>;
export type PurchaseRefusal = z.output<(typeof purchaseRefusals)[number]>;
