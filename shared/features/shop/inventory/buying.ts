import { z } from 'zod';
import type { Job, Operation } from '../../../engine/operations/operation';
import type { JobEvent, RefusalFor } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { MAX_KEYS_PER_JOB } from '../../../engine/operations/submission';
import { idInLaneOf } from '../../../engine/routing/ids';
import { metadata, wholeNumber } from '../../../platform/input/fields';
import type { Carts } from '../carts/carts';
import { unbought } from '../carts/unbought';
import { couponCode } from '../coupons/code';
import { claimToSpend, spend } from '../coupons/spending';
import { defineShopOperation } from '../ledger';
import { itemKey, userId } from '../sales/lines';
import type { WantedLine } from '../sales/wanted';
import { completeLine, lineList, wantedLine } from '../sales/wanted';
import type { Shop } from '../state';
import type { Order } from './orders';
import { keysOfSale, orderEvent, receiptOf } from './orders';
import { pickLines } from './picking';
import type { PurchaseRefusal } from './schemas';
import { boughtLine, orderReceipt, purchaseRefusals } from './schemas';

export const holdSeconds = wholeNumber(1, 7 * 24 * 3600);

const terms = {
  userId,
  holdSeconds: holdSeconds
    .optional()
    .describe('Holds the units this long. Without it they are sold at once.'),
  coupon: couponCode.optional().describe('One that the buyer has claimed.'),
  metadata: metadata.optional().describe('Your own data, kept with the order.'),
};

const checkoutSchema = z.strictObject({
  ...terms,
  lines: lineList(
    wantedLine.transform(completeLine),
    'must not be empty; leave it out to buy the cart',
  )
    .optional()
    .describe("What to buy. Without it, the buyer's cart."),
});

type Terms = z.output<z.ZodObject<typeof terms>> & { cartVersion?: string };
/** These are added at intake, with the cart's lines. */
type Checkout = z.output<typeof checkoutSchema> & {
  fromCart?: true;
  cartVersion?: string;
  cartDeducted?: string[];
};

const checkoutReceipt = orderReceipt.extend({
  userId: z.string().describe('The buyer.'),
  lines: z.array(boughtLine).describe('What was bought.'),
  cartVersion: z.string().optional().describe('Present when the cart was bought.'),
});

const emptyCart = refusal(['empty_cart'], {
  orderId: z.uuid().optional().describe('The order that bought what the cart had.'),
});

interface Bought {
  order: Order;
  events: JobEvent[];
}

/** Every line and the coupon, or nothing. */
function buy(
  shop: Shop,
  job: Job<Terms>,
  wanted: WantedLine[],
): Bought | RefusalFor<PurchaseRefusal> {
  const lines = pickLines(shop, job, wanted);
  if (!Array.isArray(lines)) return lines;
  const { userId, holdSeconds, metadata, cartVersion, coupon } = job.input;
  const order: Order = {
    id: idInLaneOf(job.id),
    jobId: job.id,
    userId,
    lines,
    status: holdSeconds ? 'held' : 'confirmed',
    createdAt: job.decidedAt,
    expiresAt: holdSeconds ? new Date(job.decidedAt.getTime() + holdSeconds * 1000) : undefined,
    metadata,
    cartVersion,
    coupon,
  };
  const events = [orderEvent(order)];
  if (coupon) {
    const book = shop.coupons;
    if (!book.coupons.has(coupon)) return reject('unknown_coupon', { coupon });
    const claim = claimToSpend(book, { code: coupon, userId });
    if (typeof claim === 'string') return reject(claim, { coupon });
    events.push(spend(book, claim, job.decidedAt, order.id));
  }
  shop.place(order);
  return { order, events };
}

export const purchase = defineShopOperation({
  name: 'purchase',
  summary: 'Buy or hold units of one item',
  schema: wantedLine.extend(terms).transform(completeLine),
  result: orderReceipt.extend({
    lines: z
      .array(boughtLine)
      .optional()
      .describe('What was bought, if it has seats or the request gave `variants`.'),
  }),
  refusals: purchaseRefusals,
  keys: ({ sku, coupon }) => (coupon ? keysOfSale([{ sku }], coupon) : itemKey(sku)),
  decide(shop, job) {
    const bought = buy(shop, job, [job.input]);
    if (!('order' in bought)) return bought;
    const { order, events } = bought;
    const receipt = receiptOf(order);
    const wasChosen = job.input.variants ?? order.lines[0]?.seats;
    return succeed(wasChosen ? { ...receipt, lines: order.lines } : receipt, events);
  },
});

export function checkout(
  carts: Carts,
): Operation<
  Checkout,
  z.input<typeof checkoutSchema>,
  z.output<typeof checkoutReceipt>,
  PurchaseRefusal | z.output<typeof emptyCart>
> {
  const schema: z.ZodType<Checkout, z.input<typeof checkoutSchema>> = checkoutSchema;
  return defineShopOperation({
    name: 'checkout',
    summary: 'Buy or hold several items, or the cart: every line or none',
    schema,
    result: checkoutReceipt,
    refusals: [...purchaseRefusals, emptyCart],
    async enrich(input) {
      if (input.lines) return input;
      const { lines, version, deducted } = await carts.snapshot(input.userId, MAX_KEYS_PER_JOB);
      return {
        ...input,
        lines,
        fromCart: true as const,
        cartVersion: version,
        cartDeducted: deducted,
      };
    },
    keys: ({ lines, userId, coupon }) =>
      lines?.length ? keysOfSale(lines, coupon) : `cart:${userId}`,
    // Whatever the cart holds by then, a repeat must land behind the original.
    lane: ({ fromCart }) => (fromCart ? 'multi-key' : undefined),
    decide(shop, job) {
      const { userId, cartVersion } = job.input;
      const { lines, orderId } = unbought(job.input, shop.cartOrders);
      if (lines.length === 0) return reject('empty_cart', { orderId });
      const bought = buy(shop, job, lines);
      if (!('order' in bought)) return bought;
      const { order, events } = bought;
      return succeed({ ...receiptOf(order), userId, lines: order.lines, cartVersion }, events);
    },
    // From the stored result and not the request: a repeat carries a later snapshot.
    afterCommit: (jobs) =>
      Promise.all(
        jobs.flatMap((job) =>
          job.status === 'succeeded' && job.result.cartVersion
            ? [carts.removeBought(job.result.userId, job.result.cartVersion, job.result.lines)]
            : [],
        ),
      ),
  });
}
