import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint } from '../../../engine/endpoints/endpoint';
import { isId } from '../../../engine/routing/ids';
import { findOrders, viewOfOrder } from './orders';
import type { OrderView } from './schemas';
import { orderStatus, orderView } from './schemas';
import { identifier } from '../../../platform/input/fields';
import type { Page } from '../../../platform/input/paging';
import { pageOf, pageQuery, readCursor, toPage } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';

const orderFilter = pageQuery.extend({
  userId: identifier.optional().describe("Only this user's orders."),
  sku: identifier.optional().describe('Only orders with a line of this item.'),
  status: orderStatus.optional().describe('Only orders that have this status now.'),
});

/** For people to look through. An export needs `GET /v1/orders`, which misses no late commit. */
export async function latestOrders(
  db: Database,
  filter: z.output<typeof orderFilter>,
): Promise<Page<OrderView>> {
  const { userId, sku, status } = filter;
  const before = readCursor(filter, z.string().refine(isId));
  // The id of the table whose index leads the search.
  const id = sku !== undefined && userId === undefined ? 'l.order_id' : 'o.id';
  const ids = db('keylane.orders as o').distinct({ id }).orderBy(id, 'desc');
  if (sku !== undefined) ids.join('keylane.order_lines as l', 'order_id', 'o.id').where({ sku });
  if (userId !== undefined) ids.where({ user_id: userId });
  if (status) ids.where({ status });
  if (before) ids.where(id, '<', before);
  const { sql, bindings } = ids.limit(filter.limit + 1).toSQL();
  const rows = await query<{ id: string }>(db, sql, bindings);
  const orders = await findOrders(
    db,
    rows.map((row) => row.id),
  );
  return toPage(orders.reverse().map(viewOfOrder), filter, (order) => order.id);
}

export function latestOrdersEndpoint(db: Database): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/latest-orders',
    summary: 'List orders, newest first',
    admin: true,
    query: orderFilter,
    reply: pageOf(orderView),
    handle: ({ query }) => latestOrders(db, query),
  });
}
