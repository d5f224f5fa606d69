import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint, found, jobEndpoint } from '../../../engine/endpoints/endpoint';
import { isId } from '../../../engine/routing/ids';
import { hasAdminRights } from '../../../platform/http/rights';
import { pageOf } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import type { Carts } from '../carts/carts';
import { sku } from '../sales/lines';
import { seatMapEndpoint } from '../seats/routes';
import { adjustStock } from './adjusting';
import { checkout, purchase } from './buying';
import { countStock } from './counting';
import { cancelOrder, confirmOrder, extendOrder } from './holds';
import { findItem, itemQuery, listItems, withoutPresaleCode } from './items';
import { orderChangesEndpoint } from './order-changes';
import { listOrders, orderQuery } from './order-list';
import { findOrders, viewOfOrder } from './orders';
import { importOrder } from './past-orders';
import { returnUnits } from './returns';
import { itemView, orderId, orderView } from './schemas';
import { addVariant, changeItem, createItem } from './stocking';

export function inventoryEndpoints(db: Database, carts: Carts): Endpoint[] {
  return [
    // Express tries routes in order, and this is the one that a crowd calls.
    jobEndpoint('post', '/v1/purchases', purchase),
    jobEndpoint('post', '/v1/checkouts', checkout(carts)),
    jobEndpoint('post', '/v1/orders/:orderId/confirm', confirmOrder),
    jobEndpoint('post', '/v1/orders/:orderId/cancel', cancelOrder),
    jobEndpoint('post', '/v1/orders/:orderId/extend', extendOrder),
    jobEndpoint('post', '/v1/orders/:orderId/returns', returnUnits),
    jobEndpoint('post', '/v1/past-orders', importOrder),
    jobEndpoint('post', '/v1/items', createItem),
    jobEndpoint('patch', '/v1/items/:sku', changeItem),
    jobEndpoint('post', '/v1/items/:sku/adjustments', adjustStock),
    jobEndpoint('post', '/v1/items/:sku/variants', addVariant),
    jobEndpoint('put', '/v1/items/:sku/stock', countStock),
    endpoint({
      method: 'get',
      path: '/v1/items',
      summary: 'List or search items',
      reply: pageOf(itemView),
      query: itemQuery,
      async handle({ query, request }) {
        const page = await listItems(db, query);
        return hasAdminRights(request)
          ? page
          : { ...page, data: page.data.map(withoutPresaleCode) };
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku',
      summary: "Read an item's stock and rules",
      reply: itemView,
      params: z.strictObject({ sku }),
      async handle({ params, request }) {
        const item = found(await findItem(db, params.sku), 'item');
        return hasAdminRights(request) ? item : withoutPresaleCode(item);
      },
    }),
    seatMapEndpoint(db),
    endpoint({
      method: 'get',
      path: '/v1/orders',
      summary: 'List orders, oldest first',
      reply: pageOf(orderView),
      query: orderQuery,
      handle: ({ query }) => listOrders(db, query),
    }),
    // This comes before the next route, which would take `changes` for the id of an order.
    orderChangesEndpoint(db),
    endpoint({
      method: 'get',
      path: '/v1/orders/:orderId',
      summary: 'Read an order',
      reply: orderView,
      params: z.strictObject({ orderId }),
      async handle({ params }) {
        const [order] = await findOrders(db, [params.orderId].filter(isId));
        return viewOfOrder(found(order, 'order'));
      },
    }),
  ];
}
