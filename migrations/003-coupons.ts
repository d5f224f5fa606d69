export const coupons = `
create table keylane.coupons (
  code text collate "C" primary key,
  quantity integer not null,
  claimed integer not null default 0,
  redeemed integer not null default 0,
  per_user_limit integer not null check (per_user_limit > 0),
  opens_at timestamptz,
  closes_at timestamptz check (closes_at > opens_at),
  constraint never_overclaimed check (0 <= redeemed and redeemed <= claimed and claimed <= quantity)
);

create table keylane.claims (
  code text collate "C" not null,
  rank integer not null check (rank > 0),
  user_id text collate "C" not null,
  job_id uuid not null,
  claimed_at timestamptz not null,
  redeemed_at timestamptz,
  primary key (code, rank)
);
create index claims_by_user on keylane.claims (user_id, code);
`;
