import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { Job, LaneChoice } from '../../../engine/operations/operation';
import type { JobEvent, Refusal, Success } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { isId } from '../../../engine/routing/ids';
import { jsonBytes, metadata } from '../../../platform/input/fields';
import type { Database } from '../../../platform/postgres/connect';
import { restore } from '../coupons/spending';
import { defineShopOperation } from '../ledger';
import type { Shop } from '../state';
import { holdSeconds } from './buying';
import { expiryDueAt, expiryJob, RETRY_MS } from './expiry';
import type { Order } from './orders';
import { ERASED_BUYER_PREFIX, findOrders, keysOfSale, orderEvent, receiptOf } from './orders';
import { confirmReference, keepReference, reference } from './references';
import type { ChangeReceipt, OrderStatus } from './schemas';
import { changeReceipt, orderId, orderStatus } from './schemas';

/** Only extends can repeat with effect, and each may add metadata. */
const MAX_ORDER_METADATA_BYTES = 32 * 1024;

export const orderRequest = z.strictObject({
  orderId,
  metadata: metadata
    .optional()
    .describe("Merged into the order's, if the request changes the order."),
});

type OrderRequest = z.output<typeof orderRequest>;
type Gone = Refusal<'unknown_order' | 'expired', object>;

/** An order's id names its lane, so these are accepted even while PostgreSQL is down. */
export const onOrder = {
  urgent: true,
  result: changeReceipt,
  keys: ({ orderId }: OrderRequest): string => `order:${orderId}`,
  lane: ({ orderId }: OrderRequest): LaneChoice => ({ ofId: orderId }),
  async resolveKeys(db: Database, inputs: OrderRequest[]): Promise<(string[] | undefined)[]> {
    const orders = await findOrders(db, inputs.map(({ orderId }) => orderId).filter(isId));
    const keys = new Map(orders.map(({ id, lines, coupon }) => [id, keysOfSale(lines, coupon)]));
    return inputs.map(({ orderId }) => keys.get(orderId));
  },
};

/** Metadata may name the buyer, so a request that runs after their erasure must not store any. */
function mergedMetadata(order: Order, { input }: Job<OrderRequest>): Order['metadata'] {
  if (!input.metadata || order.userId.startsWith(ERASED_BUYER_PREFIX)) return order.metadata;
  return { ...order.metadata, ...input.metadata };
}

function unchanged(order: Order): Success<ChangeReceipt> {
  return succeed({ ...receiptOf(order), changed: false });
}

function setStatus(shop: Shop, order: Order, status: OrderStatus, at: Date): JobEvent[] {
  shop.setStatus(order, status, at);
  const { id, coupon: code, userId, endedAt } = order;
  const restored = code && endedAt ? [restore(shop.coupons, { code, userId }, id)] : [];
  return [orderEvent(order), ...restored];
}

function moveTo(
  status: OrderStatus,
  shop: Shop,
  order: Order,
  job: Job<OrderRequest>,
): Success<ChangeReceipt> {
  order.metadata = mergedMetadata(order, job);
  const events = setStatus(shop, order, status, job.decidedAt);
  return succeed({ ...receiptOf(order), changed: true }, events);
}

function hasRunOut({ status, expiresAt }: Order, acceptedAt: Date): boolean {
  return status === 'held' && acceptedAt > (expiresAt as Date);
}

/** Gives up a held order for its buyer. */
export function endHold(shop: Shop, order: Order, job: Job): JobEvent[] {
  const status = hasRunOut(order, job.acceptedAt) ? 'expired' : 'cancelled';
  return setStatus(shop, order, status, job.decidedAt);
}

/** Applies `act` unless the order is unknown or its hold ran out before the job was accepted. */
function unlessExpired<Out>(
  shop: Shop,
  { input, acceptedAt, decidedAt }: Job<OrderRequest>,
  act: (order: Order) => Out,
): Out | Gone {
  const order = shop.orders.get(input.orderId);
  if (!order) return reject('unknown_order');
  if (hasRunOut(order, acceptedAt)) {
    // Whoever is told "expired" must never see the order confirmed afterwards.
    return reject('expired', undefined, setStatus(shop, order, 'expired', decidedAt));
  }
  return order.status === 'expired' ? reject('expired') : act(order);
}

const finalRequest = orderRequest.extend({ reference });

/**
 * An order that was bought without a hold, or confirmed without a reference, takes the first
 * reference that a confirm brings. The shop can then tell that payment from a second payment.
 */
function confirmAgain(
  shop: Shop,
  order: Order,
  job: Job<z.output<typeof finalRequest>>,
): Success<ChangeReceipt> | Refusal<'reference_differs', object> {
  const [given, kept] = [job.input.reference, confirmReference(order)];
  if (given === undefined || given === kept) return unchanged(order);
  if (kept !== undefined) return reject('reference_differs');
  keepReference(order, 'confirm', given);
  order.metadata = mergedMetadata(order, job);
  shop.changedOrders.add(order);
  // A second `order.confirmed` could make a reader of the log ship the order twice.
  return succeed({ ...receiptOf(order), changed: true }, [orderEvent(order, 'referenced')]);
}

export const confirmOrder = defineShopOperation({
  ...onOrder,
  name: 'order.confirm',
  summary: 'Make a held order final',
  schema: finalRequest,
  refusals: [refusal(['unknown_order', 'expired', 'cancelled', 'reference_differs'])],
  decide: (shop, job) =>
    unlessExpired(shop, job, (order) => {
      if (order.status === 'cancelled') return reject('cancelled');
      if (order.status === 'confirmed') return confirmAgain(shop, order, job);
      keepReference(order, 'confirm', job.input.reference);
      return moveTo('confirmed', shop, order, job);
    }),
});

export const cancelOrder = defineShopOperation({
  ...onOrder,
  name: 'order.cancel',
  summary: 'Cancel an order and give back its stock and coupon',
  schema: finalRequest.extend({
    ifStatus: z
      .enum(['held', 'confirmed'], { error: 'must be held or confirmed' })
      .optional()
      .describe('Cancel only if the order has this status.'),
    restock: z.boolean().optional().describe('False keeps its units from going back on sale.'),
  }),
  refusals: [refusal(['unknown_order', 'expired']), refusal(['status_differs'], { orderStatus })],
  decide: (shop, job) =>
    unlessExpired(shop, job, (order) => {
      if (job.input.ifStatus && job.input.ifStatus !== order.status) {
        return reject('status_differs', { orderStatus: order.status });
      }
      if (order.status === 'cancelled') return unchanged(order);
      keepReference(order, 'cancel', job.input.reference);
      if (job.input.restock === false) order.restocked = false;
      return moveTo('cancelled', shop, order, job);
    }),
});

const extension = orderRequest.extend({ holdSeconds: holdSeconds.describe('Counted from now.') });

export const extendOrder = defineShopOperation({
  ...onOrder,
  name: 'order.extend',
  summary: 'Keep a hold for holdSeconds from now; it is never shortened',
  schema: extension,
  refusals: [refusal(['unknown_order', 'expired', 'cancelled', 'metadata_full'])],
  decide: (shop, job) =>
    unlessExpired(shop, job, (order) => {
      if (order.status === 'cancelled') return reject('cancelled');
      if (order.status !== 'held') return unchanged(order);
      const merged = mergedMetadata(order, job);
      if (merged && jsonBytes(merged) > MAX_ORDER_METADATA_BYTES) return reject('metadata_full');
      const asked = job.decidedAt.getTime() + job.input.holdSeconds * 1000;
      if (asked <= Number(order.expiresAt) && isDeepStrictEqual(merged, order.metadata))
        return unchanged(order);
      order.expiresAt = new Date(Math.max(asked, Number(order.expiresAt)));
      order.metadata = merged;
      shop.changedOrders.add(order);
      return succeed({ ...receiptOf(order), changed: true }, [orderEvent(order, 'extended')]);
    }),
});

function isDue({ awaitingResubmit }: Shop, order: Order, { acceptedAt }: Job): boolean {
  return acceptedAt.getTime() >= expiryDueAt(order) && !awaitingResubmit.has(order.id);
}

/** A timer's job. */
export const expireHolds = defineShopOperation({
  ...expiryJob,
  urgent: true,
  schema: z.strictObject({ keys: z.array(z.string()), orderIds: z.array(z.uuid()) }),
  decide(shop, job) {
    const orderIds: string[] = [];
    const events: JobEvent[] = [];
    for (const id of job.input.orderIds) {
      const order = shop.orders.get(id);
      if (order?.status !== 'held') continue;
      if (isDue(shop, order, job)) {
        orderIds.push(id);
        events.push(...setStatus(shop, order, 'expired', job.decidedAt));
      } else {
        const dueAt = expiryDueAt(order);
        const now = job.acceptedAt.getTime();
        shop.laterExpiries.set(order, dueAt > now ? dueAt : now + RETRY_MS);
      }
    }
    return succeed({ orderIds, changed: orderIds.length > 0 }, events);
  },
});

/** Release 0.1.0 queued these, and some may still be in line. */
export const expireOrder = defineShopOperation({
  ...onOrder,
  name: 'order.expire',
  schema: orderRequest,
  refusals: [refusal(['unknown_order', 'not_due'])],
  decide(shop, job) {
    const order = shop.orders.get(job.input.orderId);
    if (!order) return reject('unknown_order');
    if (order.status !== 'held' || !isDue(shop, order, job)) return reject('not_due');
    return moveTo('expired', shop, order, job);
  },
});
