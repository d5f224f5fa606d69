export const verification = `
create table keylane.verifications (
  id uuid primary key,
  recipient text collate "C" not null,
  purpose text not null,
  status text not null check (status in ('pending', 'verified', 'consumed', 'cancelled')),
  -- The code, encrypted and as a keyed hash. Both are useless without KEYLANE_SECRET.
  code json not null,
  wrong_attempts integer not null,
  max_attempts integer not null,
  sends_per_hour integer not null,
  sent_at timestamptz[] not null,
  resend_at timestamptz,
  -- Of the code while it is pending, and of the right to consume once it is verified.
  expires_at timestamptz not null,
  verified_at timestamptz,
  consumed_at timestamptz,
  constraint attempts_bounded check (wrong_attempts between 0 and max_attempts),
  constraint consumed_after_verified check (consumed_at is null or verified_at is not null)
);
create index verifications_by_recipient on keylane.verifications (recipient, expires_at);
create index verifications_expiring on keylane.verifications (expires_at);
create unique index verifications_one_pending on keylane.verifications (recipient, purpose)
  where status = 'pending';

create table keylane.contacts (
  recipient text collate "C" primary key,
  registered_at timestamptz not null default now()
);

create table keylane.sms_minutes (
  minute timestamptz primary key,
  sent integer not null
);
`;
