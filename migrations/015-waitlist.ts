export const waitlist = `
-- Holds now expire by timers. A timer's id takes its route from that of its first order.
insert into keylane.timers (id, family, run_at, request)
select id, 'sales', expires_at + interval '1 second', json_build_object(
  'id', id, 'type', 'holds.expire', 'keys', keys, 'internal', true,
  'acceptedAt', floor(extract(epoch from now()) * 1000),
  'input', json_build_object('keys', keys, 'orderIds', order_ids))
from (
  select (left(min(id::text), 24) || right(gen_random_uuid()::text, 12))::uuid as id,
    expires_at, keys, array_agg(id order by id) as order_ids
  from (
    select id, expires_at, substr(id::text, 16, 1) as lanes,
      (row_number() over (partition by expires_at order by id) - 1) / 500 as part,
      array(select 'item:' || sku from keylane.order_lines where order_id = id group by sku order by min(position))
        || array_remove(array['coupon:' || coupon], null) as keys
    from keylane.orders where status = 'held') held
  group by expires_at, lanes, keys, part) expiries;

drop index keylane.orders_due;
alter table keylane.orders drop expiry_queued_at;

create table keylane.waitlists (
  sku text collate "C" primary key references keylane.items,
  -- The next place to give out. Places are grouped in buckets of 1,024.
  tail bigint not null,
  -- Whoever still waits in a lower bucket is being dropped.
  cleared_below integer not null,
  -- When a timer next moves the list on.
  wake_at timestamptz
);

create table keylane.waitlist_draws (
  sku text collate "C" not null references keylane.items,
  number integer not null,
  -- Its entrants are spread over 1,024 buckets from this one.
  first_bucket integer not null,
  -- A secret until drawn_at is set.
  seed text not null,
  drawn_at timestamptz,
  primary key (sku, number)
);

-- A variant's list is in the order of (bucket, ticket).
create table keylane.waitlist_entries (
  joined_at timestamptz not null,
  offered_at timestamptz,
  order_id uuid,
  bucket integer not null,
  draw integer,
  quantity integer not null check (quantity > 0),
  hold_seconds integer not null,
  user_id text collate "C" not null,
  sku text collate "C" not null,
  variant text collate "C" not null,
  ticket text collate "C" not null,
  primary key (user_id, sku),
  check ((offered_at is null) = (order_id is null))
);
create index waitlist_waiting on keylane.waitlist_entries (sku, variant, bucket, ticket)
  where offered_at is null;
-- Lists a draw's entrants in an order that tells nothing of their tickets.
create index waitlist_entrants on keylane.waitlist_entries (sku, draw, user_id)
  where offered_at is null and draw is not null;
create index waitlist_offered on keylane.waitlist_entries (sku, variant, bucket, ticket)
  where offered_at is not null;
create index waitlist_offers_by_age on keylane.waitlist_entries (offered_at)
  where offered_at is not null;

-- How many wait in each bucket, so that a position is a sum of these and a count within one.
create table keylane.waitlist_buckets (
  bucket integer not null,
  waiting integer not null,
  sku text collate "C" not null,
  variant text collate "C" not null,
  primary key (sku, variant, bucket)
) with (fillfactor = 50);

-- Keeps the counts of buckets and stock. Entries are only ever inserted and deleted.
create function keylane.count_waiting() returns trigger language plpgsql
set enable_seqscan = off set jit = off
as $$
declare
  sign integer := case tg_op when 'INSERT' then 1 else -1 end;
  moved record;
begin
  insert into keylane.waitlist_buckets as b (sku, variant, bucket, waiting)
  select sku, variant, bucket, sign * count(*) from entries where offered_at is null group by 1, 2, 3
  on conflict (sku, variant, bucket) do update set waiting = b.waiting + excluded.waiting;

  for moved in select sku, variant, count(*) as people, sum(quantity) as units, array_agg(distinct bucket) as buckets
               from entries where offered_at is null group by 1, 2 loop
    update keylane.stock set waiting = waiting + sign * moved.people, wanted = wanted + sign * moved.units
    where sku = moved.sku and variant = moved.variant;
    continue when sign > 0;
    delete from keylane.waitlist_buckets
    where sku = moved.sku and variant = moved.variant and bucket = any(moved.buckets) and waiting = 0;
  end loop;
  return null;
end $$;
create trigger joined after insert on keylane.waitlist_entries
  referencing new table as entries for each statement execute function keylane.count_waiting();
create trigger gone after delete on keylane.waitlist_entries
  referencing old table as entries for each statement execute function keylane.count_waiting();
`;
