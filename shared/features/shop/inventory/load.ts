import type { JobToRead } from '../../../engine/operations/operation';
import { isId } from '../../../engine/routing/ids';
import type { Sql } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import { generationOf } from '../carts/unbought';
import { COUPON_PREFIX } from '../coupons/code';
import { readCoupons } from '../coupons/ledger';
import type { Claimant } from '../coupons/schemas';
import type { Line } from '../sales/lines';
import { ITEM_PREFIX } from '../sales/lines';
import { MAX_SUPPLY } from '../sales/rules';
import type { Shop } from '../state';
import type { Holding } from './holdings';
import { lockItems } from './items';
import {
  AWAITING_RESUBMIT,
  findHeldOrders,
  findOrders,
  findOrdersOfCarts,
  findPastOrderIds,
  PAST_ORDER_PREFIX,
} from './orders';
import type { OrderStatus } from './schemas';

/** The fields of a job's input that say what its batch must read. */
export interface ShopInput {
  sku?: string;
  variant?: string;
  userId?: string;
  orderId?: string;
  orderIds?: string[];
  quantity?: number;
  lines?: Line[];
  delta?: number;
  /** Only a count has this field. */
  unsold?: number;
  coupon?: string;
  cartVersion?: string;
  perUserLimit?: number | null;
  limitGroup?: string | null;
  opensAt?: string | null;
}

export type Jobs = JobToRead<ShopInput>[];

/** At most how many units the job takes off sale. */
function unitsWanted({ quantity = 0, lines, delta = 0, unsold }: ShopInput): number {
  if (unsold !== undefined) return MAX_SUPPLY;
  return lines?.reduce((sum, line) => sum + line.quantity, 0) ?? quantity + Math.max(-delta, 0);
}

/** Holdings are kept for every item, so a limit that is set mid-sale sees earlier purchases. */
export async function loadHoldings(
  sql: Sql,
  shop: Shop,
  jobs: { input: ShopInput }[],
): Promise<void> {
  const buyers: string[] = [];
  const skus: string[] = [];
  const newlyLimited: string[] = [];
  const newGroups: string[] = [];
  let wanted = 0;
  for (const { input } of jobs) {
    for (const { sku } of input.lines ?? [input]) {
      if (!input.userId || !sku) continue;
      buyers.push(input.userId);
      skus.push(sku);
    }
    if (input.sku && (input.perUserLimit || input.limitGroup)) newlyLimited.push(input.sku);
    if (input.limitGroup) newGroups.push(input.limitGroup);
    wanted += unitsWanted(input);
  }
  if (buyers.length === 0) return;
  type Row = Omit<Holding, 'orders'> & { userId: string; orders: [string, OrderStatus][] };
  const rows = await query<Row>(
    sql,
    'select * from keylane.read_holdings(?::text[], ?::text[], ?::text[], ?::text[], ?)',
    [buyers, skus, newlyLimited, newGroups, wanted],
  );
  for (const { userId, orders, ...holding } of rows) {
    shop.holdingsOf(userId).push({ ...holding, orders: new Map(orders) });
  }
}

async function loadMovesSinceCounts(sql: Sql, shop: Shop, jobs: Jobs): Promise<void> {
  const counts = jobs.filter(({ input }) => input.unsold !== undefined);
  if (counts.length === 0) return;
  const rows = await query<{ id: string; units: number }>(
    sql,
    `select id, (select coalesce(sum(units), 0)::float8 from keylane.stock_moves m
       where m.sku = c.sku and m.variant = coalesce(c.variant, '') and moved_at > "countedAt") as units
     from json_to_recordset(?) as c(id uuid, sku text, variant text, "countedAt" timestamptz)`,
    [JSON.stringify(counts.map(({ id, input }) => ({ id, ...input })))],
  );
  for (const { id, units } of rows) shop.movedSinceCount.set(id, units);
}

async function loadAwaitingResubmit(sql: Sql, shop: Shop, jobs: Jobs): Promise<void> {
  if (!jobs.some(({ type, input }) => type === 'order.expire' || input.orderIds)) return;
  for (const { id } of await query<{ id: string }>(sql, AWAITING_RESUBMIT))
    shop.awaitingResubmit.add(id);
}

/** Reads the items, orders and coupons that the jobs name, in one round trip. */
export async function loadInventory(sql: Sql, shop: Shop, jobs: Jobs): Promise<void> {
  const skus = new Set<string>();
  const codes = new Set<string>();
  const orderIds: string[] = [];
  const dueIds: string[] = [];
  const carts: string[] = [];
  const references: string[] = [];
  const spenders: Claimant[] = [];
  for (const { keys, input } of jobs) {
    for (const key of keys) {
      if (key.startsWith(ITEM_PREFIX)) skus.add(key.slice(ITEM_PREFIX.length));
      else if (key.startsWith(COUPON_PREFIX)) codes.add(key.slice(COUPON_PREFIX.length));
      else if (key.startsWith(PAST_ORDER_PREFIX))
        references.push(key.slice(PAST_ORDER_PREFIX.length));
    }
    if (input.orderId && isId(input.orderId)) orderIds.push(input.orderId);
    if (input.orderIds) dueIds.push(...input.orderIds);
    if (input.cartVersion) carts.push(generationOf(input.cartVersion));
    if (input.coupon && input.userId) spenders.push({ code: input.coupon, userId: input.userId });
  }
  const [items, coupons, orders, due, cartOrders, pastOrderIds] = await Promise.all([
    lockItems(sql, [...skus]),
    readCoupons(sql, [...codes], spenders, [...orderIds, ...dueIds]),
    findOrders(sql, orderIds),
    findHeldOrders(sql, dueIds),
    findOrdersOfCarts(sql, carts),
    findPastOrderIds(sql, references),
    loadMovesSinceCounts(sql, shop, jobs),
    loadAwaitingResubmit(sql, shop, jobs),
    // Last, so that a batch never waits for a row while it has the locks of a limit group.
    loadHoldings(sql, shop, jobs),
  ]);
  for (const item of items) shop.items.set(item.sku, item);
  for (const order of [...orders, ...due]) shop.orders.set(order.id, order);
  for (const order of cartOrders) shop.cartOrders.push(order);
  for (const [reference, id] of pastOrderIds) shop.pastOrderIds.set(reference, id);
  shop.coupons = coupons;
}
