import { KEPT_PLANS } from './functions/kept-plans';

/** `withdrawn` comes with the next migration, before this is first called. */
const JOB_COLUMNS = `id, sequence, accepted_at, finished_at, idempotency, type, key, keys, status,
  outcome, input, meaning, version, withdrawn`;
/** Of a buyer's orders, for a refusal to name. */
const ORDERS_KEPT = 20;
/** In a larger group it is quicker to go through what a buyer has than to ask for each item. */
const SMALL_GROUP = 16;

export const batchCost = `
create function keylane.record_jobs(records json) returns void language plpgsql as $$
begin
  insert into keylane.jobs (${JOB_COLUMNS})
  select ${JOB_COLUMNS} from json_populate_recordset(null::keylane.jobs, records);
end $$;

create function keylane.find_jobs(ids uuid[], idempotencies uuid[]) returns json ${KEPT_PLANS} as $$
begin
  return to_json(array(select j from keylane.jobs j where id = any(ids)
                       union all
                       select j from keylane.jobs j where idempotency = any(idempotencies)));
end $$;

create function keylane.unpark(ids uuid[]) returns void ${KEPT_PLANS} as $$
begin
  with gone as (delete from keylane.parked where id = any(ids) returning position)
  delete from keylane.parked_keys where position = any(array(select position from gone));
end $$;

-- What each buyer holds or has bought, so that a limit costs the same however many orders they have.
create table keylane.holdings (
  units integer not null,
  user_id text collate "C" not null,
  sku text collate "C" not null,
  variant text collate "C" not null,
  -- The newest orders that the units are in.
  order_ids uuid[] not null
);
insert into keylane.holdings (user_id, sku, variant, units, order_ids)
select user_id, sku, variant, sum(quantity - returned), (array_agg(id order by id desc))[:${ORDERS_KEPT}]
from keylane.orders join keylane.order_lines on order_id = id
where status in ('held', 'confirmed') and returned < quantity group by 1, 2, 3;
alter table keylane.holdings add primary key (user_id, sku, variant);

-- Gives a buyer the units of one line, or takes them away. "in_order" is what the line then has.
create function keylane.move_holding(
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
end $$;

create function keylane.follow_order() returns trigger ${KEPT_PLANS} as $$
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
end $$;
create trigger holdings after update of status, user_id on keylane.orders for each row
when (old.user_id <> new.user_id
      or (old.status in ('held', 'confirmed')) <> (new.status in ('held', 'confirmed')))
execute function keylane.follow_order();

create function keylane.follow_return() returns trigger ${KEPT_PLANS} as $$
begin
  perform keylane.move_holding(user_id, new, old.returned - new.returned, new.quantity - new.returned)
  from keylane.orders where id = new.order_id and status in ('held', 'confirmed');
  return null;
end $$;
create trigger holdings after update of returned on keylane.order_lines for each row
execute function keylane.follow_return();

alter table keylane.stock
  -- People on its waiting list, and the units that they want. Here, they cost a sale no statement.
  add waiting integer not null default 0 check (waiting >= 0),
  add wanted bigint not null default 0 check (wanted >= 0);

-- Locks the items' stock, and gives it with their rules.
create function keylane.read_stock(skus text[]) returns table (
  sku text, variant text, "position" integer, available integer, held integer, sold integer,
  shortfall integer, counted integer, counted_at timestamptz, per_user_limit integer,
  opens_at timestamptz, closes_at timestamptz, limit_group text, archived boolean,
  waiting integer, wanted bigint
) ${KEPT_PLANS} as $$
#variable_conflict use_column
begin
  return query select sku, variant, position, available, held, sold, shortfall, counted, counted_at,
    per_user_limit, opens_at, closes_at, limit_group, archived, waiting, wanted
  from keylane.stock join keylane.items using (sku) where sku = any(skus) for no key update of stock;
end $$;

-- What each buyer has of the item beside them and of its group, where that can decide or explain a
-- refusal. The batch itself may give items a limit or a group, and takes at most "taken" units.
create function keylane.read_holdings(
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
           select from keylane.stock s where s.sku = i.sku and held > 0 and available < taken))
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
end $$;

-- Stock moves by differences, so the table's checks refuse an oversell even after a stale read.
-- A line names its "holder" unless its order has ended already.
create function keylane.sell(movements json, moves json, orders json, lines json) returns void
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
      sku text collate "C", variant text collate "C", holder text collate "C")
  ), listed as (
    insert into keylane.order_lines (order_id, position, quantity, sku, variant)
    select order_id, position, quantity, sku, variant from line
  )
  insert into keylane.holdings as h (user_id, sku, variant, units, order_ids)
  select holder, sku, variant, sum(quantity), (array_agg(order_id))[:${ORDERS_KEPT}]
  from line where holder is not null group by 1, 2, 3
  on conflict (user_id, sku, variant) do update set units = h.units + excluded.units,
    order_ids = (excluded.order_ids || h.order_ids)[:${ORDERS_KEPT}];
end $$;
`;
