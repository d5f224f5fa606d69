import type { Check } from '../../../engine/audit/check';
import { parkedRequests, PRUNED_THROUGH } from '../../../engine/audit/check';
import { eventsCheck } from '../../events/audit';

const ACTIVE = `o.status in ('held', 'confirmed')`;
const ORDER_JOB = `j.status = 'succeeded' and j.type in ('purchase', 'checkout', 'order.import')`;

export const inventoryChecks: Check[] = [
  {
    name: 'stock is conserved against orders',
    sql: `
      select format('%s %s: total %s, available %s, held %s, sold %s; orders hold %s and bought %s',
        to_json(sku), variant, total, available, s.held, s.sold, u.held, u.sold) as finding
      from keylane.stock s full join (
        select sku, variant, coalesce(sum(quantity) filter (where status = 'held'), 0) as held,
          coalesce(sum(quantity - returned) filter (where status = 'confirmed'), 0) as sold
        from keylane.orders o join keylane.order_lines on order_id = o.id group by 1, 2
      ) u using (sku, variant)
      where total is null or available < 0 or total <> available + s.held + s.sold
        or available > 0 and shortfall > 0
        or s.held <> coalesce(u.held, 0) or s.sold <> coalesce(u.sold, 0)`,
  },
  {
    name: 'no item is held or sold beyond its capacity',
    sql: `
      select format('%s has %s held or sold, and a capacity of %s', to_json(sku), sum(held + sold), capacity) as finding
      from keylane.items join keylane.stock using (sku) group by sku, capacity having sum(held + sold) > capacity
      union all
      select format('%s %s is not guarded as its capacity needs', to_json(sku), variant)
      from keylane.items join keylane.stock using (sku) where capped <> (capacity is not null)`,
  },
  {
    name: "each return is counted on its order's lines",
    // Returns from before they were recorded are counted on the lines alone.
    sql: `
      select format('the returns of order %s have %s of %s, and its line counts %s', order_id, units,
        to_json(sku), coalesce(returned, 0)) as finding
      from (
        select id as order_id, sku, coalesce(variant, '') as variant, sum(quantity) as units
        from keylane.orders, json_array_elements(returns) r,
          json_to_recordset(r->'lines') as l(sku text collate "C", variant text collate "C", quantity integer)
        group by 1, 2, 3) recorded
      left join keylane.order_lines using (order_id, sku, variant) where units > coalesce(returned, 0)`,
  },
  {
    name: 'each order is among the order changes',
    sql: `
      select format('order %s would never be listed as changed', id) as finding from (
        select id from keylane.orders except select unnest(order_ids) from keylane.order_changes) missing`,
  },
  {
    name: "buyers' counts match their orders",
    sql: `
      select format('%s has %s of %s %s by count and %s by orders', to_json(user_id),
        coalesce(h.units, 0), to_json(sku), variant, coalesce(u.units, 0)) as finding
      from keylane.holdings h full join (
        select user_id, sku, variant, sum(quantity - returned) as units
        from keylane.orders o join keylane.order_lines on order_id = o.id where ${ACTIVE} group by 1, 2, 3
      ) u using (user_id, sku, variant)
      where coalesce(h.units, 0) <> coalesce(u.units, 0)`,
  },
  {
    name: 'per-user limits are respected',
    // The second of grace covers the difference between two workers' clocks. In a group, a buyer's
    // last order was held to one of the limits, and so to the highest. A past order is held to none.
    sql: `
      select format('%s has %s of %s, whose limit is %s', to_json(user_id), sum(quantity - returned),
        to_json(coalesce(limit_group, i.sku)), max(per_user_limit)) as finding
      from keylane.items i join keylane.order_lines using (sku) join keylane.orders o on o.id = order_id
      where ${ACTIVE} and per_user_limit is not null and imported_at is null
      group by limit_group is null, coalesce(limit_group, i.sku), user_id
      having sum(quantity - returned) > max(per_user_limit)
        and max(created_at) > coalesce(max(limit_changed_at) + interval '1 second', '-infinity')`,
  },
  {
    name: 'each order has lines and one succeeded job',
    sql: `
      select format('order %s has no succeeded job that names it', o.id) as finding
      from keylane.orders o
      where created_at > ${PRUNED_THROUGH} and job_id <> id and not exists (select from keylane.jobs j
        where j.id = o.job_id and ${ORDER_JOB} and j.outcome #>> '{result,orderId}' = o.id::text)
      union all
      select format('order %s has no lines', o.id) from keylane.orders o
      where not exists (select from keylane.order_lines where order_id = o.id)`,
  },
  {
    name: 'each hold has its expiry',
    sql: `
      select format('order %s is held and would never expire', id) as finding from (
        select id::text from keylane.orders where status = 'held'
        except
        select json_array_elements_text(request->'input'->'orderIds') from (
          select request from keylane.timers where family = 'sales'
          union all ${parkedRequests('holds.expire')}) expiries) held`,
  },
  {
    name: 'each succeeded purchase has its order',
    sql: `
      select format('job %s succeeded but its order is missing', j.id) as finding
      from keylane.jobs j where ${ORDER_JOB} and not exists (select from keylane.orders o
        where o.job_id = j.id and o.id::text = j.outcome #>> '{result,orderId}')`,
  },
  {
    name: 'each live order with a coupon has spent one claim, and the reverse',
    sql: `
      select format('order %s and the claims of %s do not match',
        coalesce(o.id, order_id), to_json(coalesce(coupon, code))) as finding
      from (select * from keylane.orders o where coupon is not null and ${ACTIVE}) o
      full join (select * from keylane.claims where order_id is not null) c
        on order_id = o.id and code = coupon and c.user_id = o.user_id
      where o.id is null or redeemed_at is null`,
  },
  eventsCheck('item and order', [
    ...['item.create', 'item.change', 'item.add-variant', 'item.adjust', 'item.count'],
    ...['purchase', 'checkout', 'order.confirm', 'order.cancel', 'order.extend'],
    ...['holds.expire', 'order.expire', 'order.return', 'order.import'],
  ]),
];
