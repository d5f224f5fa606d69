export const shop = `
alter table keylane.items
  add archived boolean not null default false,
  add limit_group text collate "C";
create index items_by_limit_group on keylane.items (limit_group) where limit_group is not null;

alter table keylane.stock
  -- Units that are promised to buyers, and that the last count did not find.
  add shortfall integer not null default 0 check (shortfall >= 0),
  -- Sales before this migration left no moves, so an earlier count cannot be brought up to date.
  add counted_at timestamptz default date_trunc('milliseconds', now()),
  add counted integer;
alter table keylane.stock alter counted_at drop default;

-- Changes to what is unsold, which a count that arrives late must allow for.
create table keylane.stock_moves (
  moved_at timestamptz not null,
  units integer not null,
  sku text collate "C" not null,
  variant text collate "C" not null
);
-- A primary key would cost each sale an index entry, and logical replication needs one or this.
alter table keylane.stock_moves replica identity full;
create index stock_moves_by_stock on keylane.stock_moves (sku, variant, moved_at);
create index stock_moves_by_age on keylane.stock_moves (moved_at);

alter table keylane.orders
  -- Null for an order that was confirmed at once.
  add confirmed_at timestamptz,
  -- When it was cancelled or expired.
  add ended_at timestamptz,
  add coupon text collate "C",
  -- The transaction that made it. Lists use it to find orders that committed late.
  add created_in xid8;
alter table keylane.orders alter created_in set default pg_current_xact_id();
create index orders_by_status on keylane.orders (status, id) where status <> 'confirmed';
create index orders_by_cart on keylane.orders (split_part(cart_version, '.', 1))
  where cart_version is not null;

alter table keylane.order_lines
  add returned integer not null default 0 check (returned between 0 and quantity);

-- Rows that exist only to be locked: one for each group and 16 bits of a buyer's hash.
create table keylane.limit_locks (
  limit_group text collate "C" not null,
  buyer integer not null,
  primary key (limit_group, buyer)
);

alter table keylane.coupons
  add disabled boolean not null default false,
  -- Claims from before a limit was changed may rightly exceed it.
  add limit_changed_at timestamptz;

-- The order that a claim was spent on, if it was.
alter table keylane.claims add order_id uuid;
create index claims_by_order on keylane.claims (order_id) where order_id is not null;

create table keylane.event_log (
  -- Events have the positions above "pruned", up to "head", with no gaps.
  head bigint not null default 0,
  pruned bigint not null default 0,
  -- Jobs that finished later than this have all their events in the log.
  complete_after timestamptz not null,
  only_row boolean primary key default true check (only_row)
);
insert into keylane.event_log (complete_after)
select greatest(now(), max(finished_at)) from keylane.jobs;

create table keylane.event_batches (
  id bigint generated always as identity,
  -- Of its last event. It is given after the commit, by number_events.
  position bigint,
  decided_at timestamptz not null,
  count integer not null check (count > 0),
  -- One JSON object a line.
  events text not null
);
-- Compressing would cost a batch more time than writing does.
alter table keylane.event_batches alter events set storage external, replica identity full;
create unique index event_batches_unnumbered on keylane.event_batches (id) where position is null;
create unique index event_batches_numbered on keylane.event_batches (position)
  where position is not null;

-- Gives positions to committed events, and says whether it left any for the next call. Only
-- readers take this lock, so a batch waits for nobody, and one that commits late is not skipped.
create function keylane.number_events(most integer) returns boolean language plpgsql
set enable_seqscan = off set jit = off
as $$
declare
  last bigint;
  numbered integer;
begin
  perform from keylane.event_batches where position is null limit 1;
  if not found then return false; end if;
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  select head into last from keylane.event_log for no key update;
  with due as (
    select id, last + sum(count) over (order by id) as position
    from (select id, count from keylane.event_batches where position is null order by id limit most) b
  ), done as (
    update keylane.event_batches b set position = due.position from due
    where b.id = due.id and b.position is null returning b.position
  )
  select count(*), coalesce(max(position), last) into numbered, last from done;
  update keylane.event_log set head = last;
  return numbered = most;
end $$;

-- How far each endpoint has read the log.
create table keylane.webhooks (
  name text collate "C" primary key,
  target text not null,
  position bigint not null,
  replayed_at timestamptz,
  -- Spares other workers the same reading. Nothing breaks if two do it.
  busy_until timestamptz not null default '-infinity'
);

drop index keylane.outbox_due;
create index outbox_due on keylane.outbox (queue, (attempts > 0), due_at) where status = 'queued';

create table keylane.admin_changes (
  id bigint generated always as identity primary key,
  at timestamptz not null,
  job_id uuid,
  actor text collate "C",
  action text collate "C" not null,
  key text collate "C",
  input json not null,
  status text not null check (status in ('started', 'succeeded', 'rejected', 'failed')),
  reason text
);
create index admin_changes_by_actor on keylane.admin_changes (actor, id);
create index admin_changes_by_key on keylane.admin_changes (key, id);
`;
