-- Create the tables in ../wallets.sql first.
create table payouts (
  id uuid primary key,
  wallet text not null references wallets,
  cents bigint not null check (cents > 0),
  status text not null default 'pending' check (status in ('pending', 'paid', 'refunded'))
);

-- A row for each night. The three sums add up to all that was ever deposited.
create table closings (
  job_id uuid primary key,
  closed_at timestamptz not null,
  in_wallets bigint not null,
  pending bigint not null,
  paid bigint not null
);
