export const inventory = `
create table keylane.items (
  sku text collate "C" primary key,
  per_user_limit integer check (per_user_limit > 0),
  opens_at timestamptz,
  closes_at timestamptz check (closes_at > opens_at),
  -- Orders from before a limit was changed may rightly exceed it.
  limit_changed_at timestamptz
);

-- An item without variants has one row, whose variant is ''.
create table keylane.stock (
  sku text collate "C" not null references keylane.items,
  variant text collate "C" not null,
  position integer not null,
  total integer not null,
  available integer not null,
  held integer not null default 0,
  sold integer not null default 0,
  primary key (sku, variant),
  constraint never_oversold check (available >= 0 and held >= 0 and sold >= 0),
  constraint stock_conserved check (total = available + held + sold)
) with (fillfactor = 70);

create table keylane.orders (
  id uuid primary key,
  job_id uuid not null,
  created_at timestamptz not null,
  expires_at timestamptz,
  expiry_queued_at timestamptz,
  user_id text collate "C" not null,
  status text not null check (status in ('held', 'confirmed', 'cancelled', 'expired')),
  cart_version text,
  metadata jsonb,
  constraint hold_has_deadline check (status <> 'held' or expires_at is not null)
);
create index orders_by_user on keylane.orders (user_id, id);
create index orders_due on keylane.orders (expires_at) where status = 'held';
create unique index orders_cart_bought_once on keylane.orders (cart_version)
  where cart_version is not null;

create table keylane.order_lines (
  order_id uuid not null,
  position integer not null,
  quantity integer not null check (quantity > 0),
  sku text collate "C" not null,
  variant text collate "C" not null,
  primary key (order_id, position)
);
create index order_lines_by_sku on keylane.order_lines (sku, order_id);
`;
