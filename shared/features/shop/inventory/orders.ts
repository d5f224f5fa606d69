import { isoTime } from '../../../engine/jobs/times';
import type { JobEvent } from '../../../engine/operations/outcome';
import type { Sql } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import { couponKey } from '../coupons/code';
import type { Line } from '../sales/lines';
import { itemKey } from '../sales/lines';
import { confirmReference } from './references';
import type {
  OrderLine,
  OrderReceipt,
  OrderReference,
  OrderReturn,
  OrderStatus,
  OrderView,
} from './schemas';

export interface Order {
  id: string;
  /** The job that placed it. An offer to a waiting buyer has none, and repeats its own id. */
  jobId: string;
  userId: string;
  lines: OrderLine[];
  status: OrderStatus;
  createdAt: Date;
  expiresAt?: Date | null;
  /** Set when a hold is confirmed. */
  confirmedAt?: Date | null;
  /** Set when it is cancelled or expires. */
  endedAt?: Date | null;
  /** Set on a past order. */
  importedAt?: Date | null;
  /** False if it was cancelled and its units did not go back on sale. */
  restocked?: boolean | null;
  returns?: OrderReturn[] | null;
  metadata?: Record<string, unknown> | null;
  references?: OrderReference[] | null;
  cartVersion?: string | null;
  coupon?: string | null;
}

/** The ids of orders whose confirm or extend came in time and has failed within the last hour. */
export const AWAITING_RESUBMIT = `
  select o.id::text from keylane.jobs j, lateral (
    select id, expires_at from keylane.orders where id = case
      when j.input->>'orderId' ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' then (j.input->>'orderId')::uuid end
    offset 0) o
  where j.status = 'failed' and j.type in ('order.confirm', 'order.extend')
    and j.finished_at > now() - interval '1 hour' and j.accepted_at <= o.expires_at`;

/** An erasure gives each of the buyer's orders an alias that starts with this prefix. */
export const ERASED_BUYER_PREFIX = 'erased:';

/** With its reference, the key on which the import of a past order takes its turn. */
export const PAST_ORDER_PREFIX = 'past-order:';

export function unitsKept({ quantity, returned = 0 }: OrderLine): number {
  return quantity - returned;
}

export function keysOfSale(lines: Pick<Line, 'sku'>[], coupon?: string | null): string[] {
  const items = new Set(lines.map(({ sku }) => itemKey(sku)));
  return coupon ? [...items, couponKey({ code: coupon })] : [...items];
}

function deadlineOf({ status, expiresAt }: Order): string | undefined {
  return expiresAt && (status === 'held' || status === 'expired') ? isoTime(expiresAt) : undefined;
}

export function receiptOf(order: Order): OrderReceipt {
  return { orderId: order.id, status: order.status, expiresAt: deadlineOf(order) };
}

export function viewOfOrder(order: Order): OrderView {
  const { id, userId, lines, status } = order;
  const createdAt = isoTime(order.createdAt);
  const endedAt = order.endedAt?.toISOString();
  return {
    id,
    userId,
    lines,
    status,
    coupon: order.coupon ?? undefined,
    createdAt,
    expiresAt: deadlineOf(order),
    confirmedAt: order.expiresAt ? order.confirmedAt?.toISOString() : createdAt,
    cancelledAt: status === 'cancelled' ? endedAt : undefined,
    expiredAt: status === 'expired' ? endedAt : undefined,
    importedAt: order.importedAt?.toISOString(),
    restock: order.restocked === false ? false : undefined,
    returns: order.returns ?? undefined,
    metadata: order.metadata ?? undefined,
    reference: order.references
      ? (confirmReference(order) ?? order.references[0]?.reference)
      : undefined,
    references: order.references ?? undefined,
  };
}

export function orderEvent(order: Order, what: string = order.status): JobEvent {
  return { type: `order.${what}`, data: viewOfOrder(order) };
}

async function selectOrders(db: Sql, where: string, values: string[]): Promise<Order[]> {
  if (values.length === 0) return [];
  return query<Order>(
    db,
    `select id, job_id as "jobId", user_id as "userId", status, created_at as "createdAt",
       expires_at as "expiresAt", confirmed_at as "confirmedAt", ended_at as "endedAt", metadata,
       request_references as "references", coupon, cart_version as "cartVersion",
       imported_at as "importedAt", restocked, returns,
       (select json_strip_nulls(json_agg(json_build_object('sku', sku, 'variant', nullif(variant, ''),
          'quantity', quantity, 'seats', seats, 'returned', nullif(returned, 0),
          'returnedSeats', returned_seats) order by position))
        from keylane.order_lines where order_id = o.id) as lines
     from keylane.orders o where ${where} order by id`,
    [values],
  );
}

export function findOrders(db: Sql, ids: string[]): Promise<Order[]> {
  return selectOrders(db, 'id = any(?::uuid[])', ids);
}

export function findHeldOrders(db: Sql, ids: string[]): Promise<Order[]> {
  return selectOrders(db, `id = any(?::uuid[]) and status = 'held'`, ids);
}

export function findOrdersOfCarts(db: Sql, generations: string[]): Promise<Order[]> {
  const where = `cart_version is not null and split_part(cart_version, '.', 1) = any(?::text[])`;
  return selectOrders(db, where, generations);
}

/** By reference, the ids of the past orders that have one of these. */
export async function findPastOrderIds(db: Sql, references: string[]): Promise<[string, string][]> {
  if (references.length === 0) return [];
  const rows = await query<{ reference: string; id: string }>(
    db,
    `select request_references->0->>'reference' as reference, id from keylane.orders
     where imported_at is not null and request_references->0->>'reference' = any(?::text[])`,
    [references],
  );
  return rows.map(({ reference, id }) => [reference, id]);
}
