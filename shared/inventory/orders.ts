import type { Knex } from 'knex';
import { z } from 'zod';
import { isId } from '../jobs/ids';
import type { Page, PageQuery } from '../input/paging';
import { readCursor, toPage } from '../input/paging';
import type { JobEvent } from '../operations/outcome';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import type { Line } from './lines';
import type { Order, OrderStatus } from './state';

export interface OrderReceipt {
  orderId: string;
  status: OrderStatus;
  expiresAt?: string;
}

export interface OrderView {
  id: string;
  userId: string;
  lines: Line[];
  status: OrderStatus;
  createdAt: Date;
  expiresAt?: Date;
  metadata?: Record<string, unknown>;
}

function deadlineOf({ status, expiresAt }: Order): Date | undefined {
  return status === 'held' || status === 'expired' ? (expiresAt ?? undefined) : undefined;
}

export function receiptOf(order: Order): OrderReceipt {
  return { orderId: order.id, status: order.status, expiresAt: deadlineOf(order)?.toISOString() };
}

export function orderView(order: Order): OrderView {
  const { id, userId, lines, status, createdAt } = order;
  const metadata = order.metadata ?? undefined;
  return { id, userId, lines, status, createdAt, expiresAt: deadlineOf(order), metadata };
}

export function orderEvent(order: Order, what: string = order.status): JobEvent {
  return { type: `order.${what}`, data: { ...orderView(order) } };
}

export async function findOrders(db: Database, ids: string[]): Promise<Order[]> {
  if (ids.length === 0) return [];
  return query<Order>(
    db,
    `select id, job_id as "jobId", user_id as "userId", status, created_at as "createdAt",
       expires_at as "expiresAt", metadata,
       (select json_strip_nulls(json_agg(json_build_object(
          'sku', sku, 'variant', nullif(variant, ''), 'quantity', quantity) order by position))
        from keylane.order_lines where order_id = o.id) as lines
     from keylane.orders o where id = any(?::uuid[]) order by id`,
    [ids],
  );
}

export interface OrderFilter extends PageQuery {
  sku?: string;
  userId?: string;
}

/** Oldest first, to the millisecond. */
export async function listOrders(db: Database, filter: OrderFilter): Promise<Page<OrderView>> {
  const { sku, userId, limit } = filter;
  const after = readCursor(filter, z.string().refine(isId));
  const bySkuAlone = sku !== undefined && userId === undefined;
  const id = bySkuAlone ? 'order_id' : 'id';
  const matches: Knex.QueryBuilder = bySkuAlone
    ? db('keylane.order_lines').distinct().where({ sku })
    : db('keylane.orders as o').where(userId === undefined ? {} : { user_id: userId });
  if (sku !== undefined && !bySkuAlone) {
    matches.whereRaw('exists (select from keylane.order_lines where order_id = o.id and sku = ?)', [
      sku,
    ]);
  }
  if (after) matches.where(id, '>', after);
  const ids = (await matches
    .orderBy(id)
    .limit(limit + 1)
    .pluck(id)) as string[];
  return toPage((await findOrders(db, ids)).map(orderView), filter, (order) => order.id);
}
