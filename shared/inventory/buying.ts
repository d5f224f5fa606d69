import { z } from 'zod';
import type { Carts } from '../carts/carts';
import { identifier, metadata, wholeNumber } from '../input/fields';
import { idInLaneOf } from '../jobs/ids';
import { MAX_KEYS_PER_JOB } from '../jobs/request';
import { crossingRoute } from '../lanes/lanes';
import { ruleRefusal, supplyRefusal } from '../offers/rules';
import type { Job, Operation } from '../operations/operation';
import { defineOperation } from '../operations/operation';
import type { Outcome, Refusal } from '../operations/outcome';
import { reject, succeed } from '../operations/outcome';
import { onInventory } from './ledger';
import type { Line } from './lines';
import { itemKey, line, mergeLines } from './lines';
import type { OrderReceipt } from './orders';
import { orderEvent, receiptOf } from './orders';
import type { Inventory, Order } from './state';

export const holdSeconds = wholeNumber(1, 7 * 24 * 3600);

const terms = {
  userId: identifier,
  holdSeconds: holdSeconds.optional(),
  metadata: metadata.optional(),
};

const checkoutSchema = z.strictObject({
  ...terms,
  lines: z
    .array(line)
    .min(1, 'must not be empty; leave it out to buy the cart')
    .max(MAX_KEYS_PER_JOB, `may have at most ${MAX_KEYS_PER_JOB} entries`)
    .transform(mergeLines)
    .optional(),
});

type Terms = z.output<z.ZodObject<typeof terms>> & { cartVersion?: string };
/** `fromCart` and `cartVersion` are added at intake, with the cart's lines. */
type Checkout = z.output<typeof checkoutSchema> & { fromCart?: true; cartVersion?: string };

export interface CheckoutReceipt extends OrderReceipt {
  userId: string;
  lines: Line[];
  cartVersion?: string;
}

function lineRefusal(
  inventory: Inventory,
  { input, acceptedAt }: Job<Terms>,
  { sku, variant, quantity }: Line,
  unitsOfItem: number,
): Refusal | undefined {
  const item = inventory.items.get(sku);
  if (!item) return reject('unknown_item');
  const stock = item.stock.get(variant ?? '');
  if (!stock) return reject('unknown_variant');
  const userTotal = inventory.takenBy(input.userId, sku) + unitsOfItem;
  const broken = ruleRefusal(item.rules, { acceptedAt, userTotal });
  if (broken) return broken;
  const short = supplyRefusal(stock.available, quantity);
  // Held units may yet come back, which a shop wants to tell those who lost.
  return short && reject(short.reason, { ...short.details, held: stock.held });
}

/** Every line or none. */
function buy(inventory: Inventory, job: Job<Terms>, lines: Line[]): Outcome<OrderReceipt> {
  const unitsBySku = new Map<string, number>();
  for (const line of lines) {
    const { sku, variant, quantity } = line;
    const units = (unitsBySku.get(sku) ?? 0) + quantity;
    unitsBySku.set(sku, units);
    const refusal = lineRefusal(inventory, job, line, units);
    if (refusal) return reject(refusal.reason, { sku, variant, ...refusal.details });
  }
  const { userId, holdSeconds, metadata, cartVersion } = job.input;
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
  };
  inventory.place(order);
  return succeed(receiptOf(order), [orderEvent(order)]);
}

export const purchase = defineOperation({
  ...onInventory,
  name: 'purchase',
  summary: 'Buy or hold units of one item',
  schema: line.extend(terms),
  keys: ({ sku }) => itemKey(sku),
  decide(inventory, job) {
    const { sku, variant, quantity } = job.input;
    return buy(inventory, job, [{ sku, variant, quantity }]);
  },
});

export function checkout(
  carts: Carts,
): Operation<Checkout, z.input<typeof checkoutSchema>, CheckoutReceipt> {
  return defineOperation<Checkout, z.input<typeof checkoutSchema>, CheckoutReceipt, Inventory>({
    ...onInventory,
    name: 'checkout',
    summary: 'Buy or hold several items, or the cart: every line or none',
    schema: checkoutSchema,
    async enrich(input) {
      if (input.lines) return input;
      const { lines, version } = await carts.snapshot(input.userId, MAX_KEYS_PER_JOB);
      return { ...input, lines, fromCart: true, cartVersion: version };
    },
    keys: ({ lines, userId }) =>
      lines?.length ? lines.map(({ sku }) => itemKey(sku)) : `cart:${userId}`,
    // Whatever the cart holds by then, a repeat must land behind the original.
    route: ({ fromCart }) => (fromCart ? crossingRoute('sales') : undefined),
    decide(inventory, job) {
      const { userId, lines = [], cartVersion } = job.input;
      const orderId = cartVersion && inventory.boughtCarts.get(cartVersion);
      if (orderId || lines.length === 0) return reject('empty_cart', { orderId });
      const outcome = buy(inventory, job, lines);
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
