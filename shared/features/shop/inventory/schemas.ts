import { z } from 'zod';
import { refusal } from '../../../engine/operations/outcome';
import { issuedId, jsonObject, time } from '../../../platform/input/fields';
import { SPENDING_REASONS } from '../coupons/spending';
import { lineView, stockName } from '../sales/lines';
import { rulesView } from '../sales/rules';

export const counts = z.object({
  total: z.int().describe('Always available + held + sold.'),
  available: z.int().describe('Units on sale.'),
  held: z.int().describe('Units in held orders.'),
  sold: z.int().describe('Units in confirmed orders, less returns.'),
  shortfall: z.int().optional().describe('Units that are held or sold, and that a count missed.'),
});

export const stockView = z.object({
  ...stockName,
  ...counts.shape,
});

const countedAt = time.optional().describe('Of the latest count.');

const waiting = z.int().optional().describe('People on the waiting list, if any.');

const variantView = z.object({
  name: z.string().describe('Of the variant.'),
  ...counts.shape,
  waiting,
  countedAt,
});

export const itemView = z
  .object({
    sku: stockName.sku,
    ...counts.shape,
    waiting,
    countedAt,
    ...rulesView.shape,
    limitGroup: z
      .string()
      .nullable()
      .describe("Items of one group count a buyer's units together."),
    archived: z.boolean().describe('An archived item is not on sale.'),
    variants: z
      .array(variantView)
      .optional()
      .describe("If it has any. The item's counts are their sums."),
  })
  .meta({ title: 'Item' });

export const orderStatus = z
  .enum(['held', 'confirmed', 'cancelled', 'expired'], {
    error: 'must be held, confirmed, cancelled or expired',
  })
  .describe('Of the order.');

export const orderId = issuedId.describe('As the purchase, checkout or offer gave it.');

const orderLine = lineView.extend({
  returned: z.int().optional().describe('Units taken back since.'),
});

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

export const purchaseRefusals = [
  refusal(['unknown_item', 'unknown_variant', 'closed'], lineAtFault),
  refusal(['not_open'], { ...lineAtFault, opensAt: time.describe('When the sale opens.') }),
  limitReached,
  refusal(['sold_out'], shortage),
  refusal(['insufficient_stock'], {
    ...shortage,
    available: z.int().describe('Units that could be bought.'),
  }),
  refusal(['unknown_coupon', ...SPENDING_REASONS], { coupon: z.string().describe('Its code.') }),
];

export type ItemView = z.output<typeof itemView>;
export type StockView = z.output<typeof stockView>;
export type OrderStatus = z.output<typeof orderStatus>;
export type OrderLine = z.output<typeof orderLine>;
export type OrderReference = z.output<typeof orderReference>;
export type OrderView = z.output<typeof orderView>;
export type OrderReceipt = z.output<typeof orderReceipt>;
export type ChangeReceipt = z.output<typeof changeReceipt>;
export type PurchaseRefusal = z.output<(typeof purchaseRefusals)[number]>;
