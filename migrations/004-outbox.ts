export const outbox = `
create table keylane.outbox (
  id uuid primary key,
  job_id uuid not null,
  verification_id uuid,
  created_at timestamptz not null,
  expires_at timestamptz not null,
  -- When it may next be tried. A claim moves this past the longest that a try can take.
  due_at timestamptz not null default now(),
  finished_at timestamptz,
  claims integer not null default 0,
  attempts integer not null default 0,
  kind text not null check (kind in ('email', 'sms', 'webhook')),
  status text not null check (status in ('queued', 'sent', 'failed', 'expired')),
  queue text collate "C" not null,
  target text not null,
  payload text not null,
  error text,
  constraint finished_unless_queued check ((status = 'queued') = (finished_at is null))
);
create index outbox_due on keylane.outbox (queue, due_at) where status = 'queued';
create index outbox_expiring on keylane.outbox (expires_at) where status = 'queued';
create index outbox_finished on keylane.outbox (finished_at) where finished_at is not null;
create index outbox_by_status on keylane.outbox (status, id);
create index outbox_by_verification on keylane.outbox (verification_id)
  where verification_id is not null;
`;
