create table wallets (
  id text primary key,
  cents bigint not null check (cents between 0 and 9007199254740991)
);

create table transfers (
  job_id uuid primary key,
  payer text not null references wallets,
  payee text not null references wallets,
  cents bigint not null check (cents > 0)
);
