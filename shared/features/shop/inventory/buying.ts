import { z } from 'zod';
import type { Job, Operation } from '../../../engine/operations/operation';
import type { Outcome, RefusalFor } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { MAX_KEYS_PER_JOB } from '../../../engine/operations/submission';
import { idInLaneOf } from '../../../engine/routing/ids';
import { metadata, wholeNumber } from '../../../platform/input/fields';
import type { Carts } from '../carts/carts';
import { unbought } from '../carts/unbought';
import { couponCode } from '../coupons/code';
import { claimToSpend, spend } from '../coupons/spending';
import { defineShopOperation } from '../ledger';
import type { Line } from '../sales/lines';
import { itemKey, line, lineView, mergeWithinLimit, userId } from '../sales/lines';
import { windowRefusal } from '../sales/rules';
import type { Shop } from '../state';
import { orderIdsIn, unitsIn } from './holdings';
import type { Order } from './orders';
import { keysOfSale, orderEvent, receiptOf } from './orders';
import type { OrderReceipt, PurchaseRefusal } from './schemas';
import { orderReceipt, purchaseRefusals } from './schemas';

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
  lines: z
    .array(line)
    .min(1, 'must not be empty; leave it out to buy the cart')
    .max(MAX_KEYS_PER_JOB, `may have at most ${MAX_KEYS_PER_JOB} entries`)
    .transform(mergeWithinLimit)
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
  lines: z.array(lineView).describe('What was bought.'),
  cartVersion: z.string().optional().describe('Present when the cart was bought.'),
});

const emptyCart = refusal(['empty_cart'], {
  orderId: z.uuid().optional().describe('The order that bought what the cart had.'),
});

/** `asked` is this line and those before it, which count against its limit too. */
function lineRefusal(
  shop: Shop,
  { input, acceptedAt }: Job<Terms>,
  { sku, variant, quantity }: Line,
  asked: Line[],
): RefusalFor<PurchaseRefusal> | undefined {
  const fault = { sku, variant };
  const item = shop.items.get(sku);
  if (!item) return reject('unknown_item', fault);
  const stock = item.stock.get(variant ?? '');
  if (!stock) return reject('unknown_variant', fault);
  if (item.rules.archived) return reject('closed', fault);
  const outside = windowRefusal(item.rules, acceptedAt, fault);
  if (outside) return outside;

  if (item.rules.perUserLimit !== null) {
    const counted = shop.countedAgainst(item, input.userId);
    let units = unitsIn(counted);
    for (const each of asked) if (shop.sharesLimit(item, each)) units += each.quantity;
    if (units > item.rules.perUserLimit) {
      return reject('limit_reached', { sku, variant, orderIds: orderIdsIn(counted) });
    }
  }

  // Free units are owed to those who wait, also while the offers are still being made.
  const available = Math.max(stock.available - stock.wanted, 0);
  if (available >= quantity) return undefined;
  const { held } = stock;
  const waiting = stock.waiting || undefined;
  const holdings = shop.holdings.get(input.userId) ?? [];
  const own = holdings.filter((each) => each.sku === sku && each.variant === stock.variant);
  const ownHolds = orderIdsIn(own, 'held');
  const orderIds = ownHolds.length > 0 ? ownHolds : undefined;
  return available === 0
    ? reject('sold_out', { sku, variant, held, waiting, orderIds })
    : reject('insufficient_stock', { sku, variant, available, held, waiting, orderIds });
}

/** Every line and the coupon, or nothing. */
function buy(shop: Shop, job: Job<Terms>, lines: Line[]): Outcome<OrderReceipt, PurchaseRefusal> {
  const asked: Line[] = [];
  for (const line of lines) {
    asked.push(line);
    const refused = lineRefusal(shop, job, line, asked);
    if (refused) return refused;
  }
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
  return succeed(receiptOf(order), events);
}

export const purchase = defineShopOperation({
  name: 'purchase',
  summary: 'Buy or hold units of one item',
  schema: line.extend(terms),
  result: orderReceipt,
  refusals: purchaseRefusals,
  keys: ({ sku, coupon }) => (coupon ? keysOfSale([{ sku }], coupon) : itemKey(sku)),
  decide(shop, job) {
    const { sku, variant, quantity } = job.input;
    return buy(shop, job, [{ sku, variant, quantity }]);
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
      const outcome = buy(shop, job, lines);
      if (outcome.status === 'rejected') return outcome;
      return succeed({ ...outcome.result, userId, lines, cartVersion }, outcome.events);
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
