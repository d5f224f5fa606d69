import { KEPT_PLANS } from './kept-plans';

/** A holding remembers this many of its buyer's latest orders, so that a refusal can name them. */
const ORDERS_KEPT = 20;
/** In a larger group it is quicker to go through what a buyer has than to ask for each item. */
const SMALL_GROUP = 16;

/** Locks the stock of these items, and gives it together with the items' rules. */
const readStock = `
create or replace function keylane.read_stock(skus text[]) returns table (
  sku text, variant text, "position" integer, available integer, held integer, sold integer,
  shortfall integer, counted integer, counted_at timestamptz, per_user_limit integer,
  opens_at timestamptz, closes_at timestamptz, limit_group text, archived boolean,
  waiting integer, wanted bigint, fallback_waiting integer, fallback_wanted bigint, capacity integer,
  presale_coupon text, presale_opens_at timestamptz, entries_close_at timestamptz,
  seat_rows json, seat_map text
) ${KEPT_PLANS} as $$
#variable_conflict use_column
begin
  return query select sku, variant, position, available, held, sold, shortfall, counted, counted_at,
    per_user_limit, opens_at, closes_at, limit_group, archived, waiting, wanted, fallback_waiting,
    fallback_wanted, capacity, presale_coupon, presale_opens_at, entries_close_at, seat_rows, seat_map
  from keylane.stock join keylane.items using (sku) where sku = any(skus) for no key update of stock;
end $$;`;

/**
 * Gives what each buyer has of the item at the same index in `skus`, and of that item's limit group.
 * It reads only the holdings that can decide or explain a refusal. The batch itself may give items a
 * limit (`newly_limited`) or a group (`new_groups`), and it takes at most `taken` units off sale.
 */
const readHoldings = `
create or replace function keylane.read_holdings(
  buyers text[], skus text[], newly_limited text[], new_groups text[], taken bigint
) returns table (
  "userId" text, sku text, variant text, "limitGroup" text, units integer, orders json
) ${KEPT_PLANS} as $$
#variable_conflict use_column
declare
  named text[] := array(select distinct unnest(skus));
  groups text[];
  watched text[];
  grouped text[];
  found_rows keylane.holdings[];
begin
  select new_groups || array_agg(limit_group) filter (where limit_group is not null),
         newly_limited || array_agg(sku) filter (where per_user_limit is not null or exists (
           select from keylane.stock s where s.sku = i.sku and held > 0 and (capped or available - wanted < taken)))
  into groups, watched from keylane.items i where sku = any(named);

  -- OFFSET 0 pins each plan to one look-up a buyer.
  if cardinality(watched) > 0 then
    found_rows := array(select h from unnest(buyers, skus) asked(buyer, item), lateral (
      select h from keylane.holdings h where user_id = buyer and sku = item offset 0) h
      where item = any(watched));
  end if;

  if cardinality(groups) > 0 then
    -- Items of a group share no key, so their batches take turns here, buyer by buyer. Each
    -- statement below then takes a new snapshot, and sees what the other batch sold.
    insert into keylane.limit_locks (limit_group, buyer)
    select distinct g, hashtext(b) & 65535 from unnest(groups) g, unnest(buyers) b order by 1, 2
    on conflict (limit_group, buyer) do update set buyer = excluded.buyer where false;
    grouped := newly_limited || array(select sku from keylane.items where limit_group = any(groups));
    if cardinality(grouped) <= ${SMALL_GROUP} then
      found_rows := found_rows || array(select h from (select distinct unnest(buyers)) b(buyer), lateral (
        select h from keylane.holdings h where user_id = buyer and sku = any(grouped) offset 0) h);
    else
      found_rows := found_rows || array(select h from (select distinct unnest(buyers)) b(buyer), lateral (
        select h from keylane.holdings h where user_id = buyer offset 0) h
        where (h).sku in (select unnest(grouped)));
    end if;
  end if;
  if coalesce(cardinality(found_rows), 0) = 0 then return; end if;

  return query
  select user_id::text, sku::text, variant::text,
    (select i.limit_group::text from keylane.items i where i.sku = h.sku), units,
    (select coalesce(json_agg(json_build_array(id, status) order by status desc, id), '[]')
     from keylane.orders where id = any(order_ids))
  from (select distinct * from unnest(found_rows)) h;
end $$;`;

/**
 * Writes a batch's new orders and its changes to stock. Stock changes by differences, so the checks
 * on the table refuse an oversell even after a stale read. A line has a `holder` unless its order
 * has already ended.
 */
const sell = `
create or replace function keylane.sell(movements json, moves json, orders json, lines json) returns void
${KEPT_PLANS} as $$
declare
  d keylane.stock;
begin
  for d in select * from json_populate_recordset(null::keylane.stock, movements) loop
    update keylane.stock s
    set total = s.total + d.available + d.held + d.sold, available = s.available + d.available,
        held = s.held + d.held, sold = s.sold + d.sold, shortfall = s.shortfall + d.shortfall
    where s.sku = d.sku and s.variant = d.variant;
  end loop;

  with noted as (
    insert into keylane.stock_moves (sku, variant, moved_at, units)
    select sku, variant, moved_at, units from json_populate_recordset(null::keylane.stock_moves, moves)
  ), placed as (
    insert into keylane.orders (id, job_id, created_at, expires_at, user_id, status, cart_version, metadata, coupon)
    select * from json_to_recordset(orders) as o(id uuid, job_id uuid, created_at timestamptz,
      expires_at timestamptz, user_id text, status text, cart_version text, metadata jsonb, coupon text)
  ), line as (
    select * from json_to_recordset(lines) as l(order_id uuid, position integer, quantity integer,
      sku text collate "C", variant text collate "C", holder text collate "C", seats json)
  ), listed as (
    insert into keylane.order_lines (order_id, position, quantity, sku, variant, seats)
    select order_id, position, quantity, sku, variant, seats from line
  )
  insert into keylane.holdings as h (user_id, sku, variant, units, order_ids)
  select holder, sku, variant, sum(quantity), (array_agg(order_id))[:${ORDERS_KEPT}]
  from line where holder is not null group by 1, 2, 3
  on conflict (user_id, sku, variant) do update set units = h.units + excluded.units,
    order_ids = (excluded.order_ids || h.order_ids)[:${ORDERS_KEPT}];
end $$;`;

/**
 * Adds `moved` units of one order line to the buyer's holding, or takes them away if it is negative.
 * `in_order` is how many units of the line the buyer has afterwards.
 */
const moveHolding = `
create or replace function keylane.move_holding(
  buyer text, line keylane.order_lines, moved integer, in_order integer
) returns void ${KEPT_PLANS} as $$
declare
  named uuid[] := case when in_order > 0 then array[line.order_id] else '{}' end;
  remaining integer;
begin
  if moved = 0 then return; end if;
  insert into keylane.holdings as h (user_id, sku, variant, units, order_ids)
  values (buyer, line.sku, line.variant, moved, named)
  on conflict (user_id, sku, variant) do update set units = h.units + moved,
    order_ids = (named || array_remove(h.order_ids, line.order_id))[:${ORDERS_KEPT}]
  returning units into remaining;
  if remaining = 0 then
    delete from keylane.holdings where (user_id, sku, variant) = (buyer, line.sku, line.variant);
  end if;
end $$;`;

/** The trigger on `orders`. It updates the holdings when an order ends or gets another buyer. */
const followOrder = `
create or replace function keylane.follow_order() returns trigger ${KEPT_PLANS} as $$
declare
  line keylane.order_lines;
  kept integer;
begin
  for line in select * from keylane.order_lines where order_id = new.id loop
    kept := line.quantity - line.returned;
    if old.status in ('held', 'confirmed') then perform keylane.move_holding(old.user_id, line, -kept, 0); end if;
    if new.status in ('held', 'confirmed') then perform keylane.move_holding(new.user_id, line, kept, kept); end if;
  end loop;
  return null;
end $$;`;

/** The trigger on `order_lines`. It updates the buyer's holding when units are returned. */
const followReturn = `
create or replace function keylane.follow_return() returns trigger ${KEPT_PLANS} as $$
begin
  perform keylane.move_holding(user_id, new, old.returned - new.returned, new.quantity - new.returned)
  from keylane.orders where id = new.order_id and status in ('held', 'confirmed');
  return null;
end $$;`;

/**
 * The trigger on `waitlist_entries`. It keeps the counts of waiting people in `waitlist_buckets` and
 * in `stock`. Entries are only inserted and deleted, so it need not handle an update.
 */
const countWaiting = `
create or replace function keylane.count_waiting() returns trigger language plpgsql
set enable_seqscan = off set jit = off
as $$
declare
  sign integer := case tg_op when 'INSERT' then 1 else -1 end;
  moved record;
begin
  insert into keylane.waitlist_buckets as b (sku, variant, bucket, waiting)
  select sku, variant, bucket, sign * count(*) from entries where offered_at is null group by 1, 2, 3
  on conflict (sku, variant, bucket) do update set waiting = b.waiting + excluded.waiting;

  for moved in select sku, variant, count(*) as people, sum(quantity) as units,
                 sum(fallback::integer) as fallback_people, sum(fallback::integer * quantity) as fallback_units,
                 array_agg(distinct bucket) as buckets
               from entries where offered_at is null group by 1, 2 loop
    update keylane.stock set waiting = waiting + sign * moved.people, wanted = wanted + sign * moved.units,
      fallback_waiting = fallback_waiting + sign * moved.fallback_people,
      fallback_wanted = fallback_wanted + sign * moved.fallback_units
    where sku = moved.sku and variant = moved.variant;
    continue when sign > 0;
    delete from keylane.waitlist_buckets
    where sku = moved.sku and variant = moved.variant and bucket = any(moved.buckets) and waiting = 0;
  end loop;
  return null;
end $$;`;

/** The trigger on `items`. Its update also has the item's stock checked against the new capacity. */
const followCapacity = `
create or replace function keylane.follow_capacity() returns trigger ${KEPT_PLANS} as $$
begin
  update keylane.stock set capped = new.capacity is not null where sku = new.sku;
  return null;
end $$;`;

/**
 * The trigger on `stock`, which runs at the commit. It locks the item before it adds up, so two
 * transactions that sold different variants cannot both pass.
 */
const checkCapacity = `
create or replace function keylane.check_capacity() returns trigger ${KEPT_PLANS} as $$
declare
  most integer;
begin
  select capacity into most from keylane.items where sku = new.sku for no key update;
  if (select sum(held + sold) from keylane.stock where sku = new.sku) > most then
    raise check_violation using constraint = 'within_capacity',
      message = format('%s would be held or sold beyond its capacity of %s', to_json(new.sku), most);
  end if;
  return null;
end $$;`;

export const shopFunctions = [
  readStock,
  readHoldings,
  sell,
  moveHolding,
  followOrder,
  followReturn,
  countWaiting,
  followCapacity,
  checkCapacity,
].join('\n');
