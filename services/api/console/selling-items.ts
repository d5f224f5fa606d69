import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { findItems, viewOfItem } from '../../../shared/features/shop/inventory/items';
import type { ItemView } from '../../../shared/features/shop/inventory/schemas';
import { itemView } from '../../../shared/features/shop/inventory/schemas';
import type { Page, PageQuery } from '../../../shared/platform/input/paging';
import { pageAmong, pageOf, pageQuery } from '../../../shared/platform/input/paging';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';

const ORDERS_READ = 1000;
const MAX_LINES_READ = 10_000;

async function listSelling(db: Database, page: PageQuery): Promise<Page<ItemView>> {
  const rows = await query<{ sku: string }>(
    db,
    `select sku from (
       select sku from (select id from keylane.orders order by id desc limit ${ORDERS_READ}) latest,
         lateral (select sku from keylane.order_lines where order_id = latest.id offset 0) line
       limit ${MAX_LINES_READ}) lines
     group by sku order by count(*) desc, sku`,
  );
  const { data: skus, nextCursor } = pageAmong(
    rows.map(({ sku }) => sku),
    page,
  );
  const items = (await findItems(db, skus)).map(viewOfItem);
  return { data: items.sort((a, b) => skus.indexOf(a.sku) - skus.indexOf(b.sku)), nextCursor };
}

export function sellingItemsEndpoint(db: Database): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/selling-items',
    summary: `List the items of the latest ${ORDERS_READ} orders, the most ordered first`,
    admin: true,
    query: pageQuery,
    reply: pageOf(itemView),
    handle: ({ query }) => listSelling(db, query),
  });
}
