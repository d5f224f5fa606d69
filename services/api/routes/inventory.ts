import { z } from 'zod';
import { identifier, issuedId } from '../../../shared/input/fields';
import { pageQuery } from '../../../shared/input/paging';
import { purchase } from '../../../shared/inventory/buying';
import { cancelOrder, confirmOrder, extendOrder } from '../../../shared/inventory/holds';
import { findItem, listItems } from '../../../shared/inventory/items';
import { findOrders, listOrders, orderView } from '../../../shared/inventory/orders';
import { adjustStock, changeItem, createItem } from '../../../shared/inventory/stocking';
import { isId } from '../../../shared/jobs/ids';
import type { Operation } from '../../../shared/operations/operation';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { endpoint, found, jobEndpoint } from '../http/endpoint';
import { itemView, orderReply, pageOf } from './views';

export function inventoryEndpoints(api: ApiContext): Endpoint[] {
  const { db, operations } = api;
  return [
    // Express tries routes in order, and this is the one that a crowd calls.
    jobEndpoint(api, 'post', '/v1/purchases', purchase),
    jobEndpoint(api, 'post', '/v1/checkouts', operations.get('checkout') as Operation),
    jobEndpoint(api, 'post', '/v1/orders/:orderId/confirm', confirmOrder),
    jobEndpoint(api, 'post', '/v1/orders/:orderId/cancel', cancelOrder),
    jobEndpoint(api, 'post', '/v1/orders/:orderId/extend', extendOrder),
    jobEndpoint(api, 'post', '/v1/items', createItem),
    jobEndpoint(api, 'patch', '/v1/items/:sku', changeItem),
    jobEndpoint(api, 'post', '/v1/items/:sku/adjustments', adjustStock),
    endpoint({
      method: 'get',
      path: '/v1/items',
      summary: 'List items',
      reply: pageOf(itemView),
      query: pageQuery,
      handle: ({ query }) => listItems(db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku',
      summary: "Read an item's stock and rules",
      reply: itemView,
      params: z.strictObject({ sku: identifier }),
      handle: async ({ params }) => found(await findItem(db, params.sku), 'item'),
    }),
    endpoint({
      method: 'get',
      path: '/v1/orders',
      summary: 'List orders, oldest first',
      reply: pageOf(orderReply),
      query: pageQuery.extend({ sku: identifier.optional(), userId: identifier.optional() }),
      handle: ({ query }) => listOrders(db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/orders/:orderId',
      summary: 'Read an order',
      reply: orderReply,
      params: z.strictObject({ orderId: issuedId }),
      async handle({ params }) {
        const [order] = await findOrders(db, [params.orderId].filter(isId));
        return orderView(found(order, 'order'));
      },
    }),
  ];
}
