export const concerts = `
alter table keylane.items
  add capacity integer check (capacity >= 0),
  add presale_coupon text collate "C",
  add presale_opens_at timestamptz,
  add entries_close_at timestamptz,
  add check ((presale_coupon is null) = (presale_opens_at is null));

alter table keylane.stock
  -- Whether its item has a capacity. It is copied here so that other sales run no trigger.
  add capped boolean not null default false,
  -- Of "waiting" and "wanted", the part that would rather have another variant.
  add fallback_waiting integer not null default 0,
  add fallback_wanted bigint not null default 0,
  -- A list of { name, from, seats, start }. "start" is the offset of its first seat in the map.
  add seat_rows json,
  -- One character for each seat, so that a batch finds free seats without reading the table below.
  add seat_map text collate "C";

-- A seat has a row here unless it is free. The primary key is what refuses a seat sold twice.
create table keylane.taken_seats (
  -- Null for a seat that is off sale.
  order_id uuid,
  seat integer not null,
  sku text collate "C" not null,
  variant text collate "C" not null,
  row_name text collate "C" not null,
  primary key (sku, variant, row_name, seat)
);

-- Lists of { row, seat }. A seat that is returned moves from the first to the second.
alter table keylane.order_lines add seats json, add returned_seats json;

alter table keylane.orders
  -- A list of { id, createdAt, reference, lines }.
  add returns json,
  -- False if it was cancelled and its units did not go back on sale.
  add restocked boolean,
  -- Set on a past order. Its first reference is then the one that it was imported under.
  add imported_at timestamptz;
create unique index orders_imported_once on keylane.orders ((request_references->0->>'reference'))
  where imported_at is not null;
create index orders_by_import on keylane.orders (imported_at) where imported_at is not null;

-- The orders that one statement made or changed. These rows are kept for good.
create table keylane.order_changes (
  id bigint generated always as identity primary key,
  -- It is given after the commit, by number_order_changes.
  position bigint,
  count integer not null,
  order_ids uuid[] not null
);
-- Ids do not compress.
alter table keylane.order_changes alter order_ids set storage external;
insert into keylane.order_changes (count, order_ids)
select count(*), array_agg(id order by id)
from (select id, (row_number() over (order by id) - 1) / 1000 as part from keylane.orders) o
group by part order by part;
create index order_changes_in_order on keylane.order_changes (position, id);

-- Someone who waits for several variants has a row in the line of each, all with the same place.
alter table keylane.waitlist_entries
  add min_quantity integer not null default 1,
  add together boolean not null default true,
  -- In order of preference. Null for an entry that named one variant.
  add variants text[],
  -- True on each of a waiting entry's rows but that of its first choice.
  add fallback boolean not null default false,
  drop constraint waitlist_entries_pkey,
  add primary key (user_id, sku, variant);
-- Finds the first people whom a few free units can serve, however many larger wishes are ahead.
create index waitlist_wishes on keylane.waitlist_entries (sku, variant, together, min_quantity, bucket, ticket)
  where offered_at is null;

-- Why someone is no longer on a list, so that a watch link can tell them.
create table keylane.waitlist_exits (
  ended_at timestamptz not null,
  user_id text collate "C" not null,
  sku text collate "C" not null,
  reason text not null check (reason in ('left', 'cleared', 'limit_reached')),
  primary key (user_id, sku)
);
create index waitlist_exits_by_age on keylane.waitlist_exits (ended_at);

-- Each draw's entrants, kept for good. A rank is a place in the order of the tickets.
create table keylane.draw_entries (
  draw integer not null,
  sku text collate "C" not null,
  ticket text collate "C" not null,
  -- Null once the person has been erased.
  user_id text collate "C",
  primary key (sku, draw, ticket)
);
insert into keylane.draw_entries (draw, sku, ticket, user_id)
select draw, sku, ticket, user_id from keylane.waitlist_entries where draw is not null;
create index draw_entries_by_user on keylane.draw_entries (user_id);

-- A draw that was made before this migration may already have lost entrants.
alter table keylane.waitlist_draws add partial boolean not null default false;
update keylane.waitlist_draws set partial = true where drawn_at is not null;

-- Watch links are sealed with this key. It lives here so that every API has it, with no setting.
create table keylane.watch_key (
  key bytea not null,
  only_row boolean primary key default true check (only_row)
);
insert into keylane.watch_key (key)
values (sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));

drop function keylane.read_stock;

-- A trigger needs its function to exist. The bodies are in functions/, and are written next.
create function keylane.follow_capacity() returns trigger language plpgsql as 'begin end';
create function keylane.check_capacity() returns trigger language plpgsql as 'begin end';
create function keylane.note_order_changes() returns trigger language plpgsql as 'begin end';

create trigger capacity after update of capacity on keylane.items for each row
when (old.capacity is distinct from new.capacity) execute function keylane.follow_capacity();
-- It is deferred because one batch may sell one variant before it writes what another gave back.
create constraint trigger within_capacity after insert or update of held, sold, capped on keylane.stock
deferrable initially deferred for each row when (new.capped) execute function keylane.check_capacity();

create trigger placed after insert on keylane.orders
  referencing new table as changed for each statement execute function keylane.note_order_changes();
create trigger changed after update on keylane.orders
  referencing new table as changed for each statement execute function keylane.note_order_changes();
`;
