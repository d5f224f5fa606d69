export const engine = `
create table keylane.deployment (
  id uuid not null default gen_random_uuid(),
  lanes integer not null check (lanes > 0),
  -- Jobs that finished up to this time may have been pruned.
  pruned_through timestamptz not null default '-infinity',
  only_row boolean primary key default true check (only_row)
);

create table keylane.lanes (
  name text primary key,
  epoch bigint not null default 0,
  paused boolean not null default false
);

create sequence keylane.decisions;

create table keylane.jobs (
  id uuid primary key,
  sequence bigint not null,
  accepted_at timestamptz not null,
  finished_at timestamptz not null,
  idempotency uuid,
  type text not null,
  key text not null,
  keys json,
  status text not null check (status in ('succeeded', 'rejected', 'failed')),
  outcome json not null,
  -- Kept only where it is needed, to submit a failed job again.
  input json check ((input is not null) <= (status = 'failed'))
);
create unique index jobs_idempotency on keylane.jobs (idempotency) where idempotency is not null;
create index jobs_finished on keylane.jobs (finished_at);
create index jobs_failed on keylane.jobs (sequence) where status = 'failed';

-- All that precedes an operation's own reads, in one round trip. Every setting is local to the
-- transaction, so that poolers accept it.
create function keylane.open_batch(
  lane text, held_epoch bigint, stripes integer[], ids uuid[], idempotencies uuid[],
  idle_ms integer, lock_ms integer, statement_ms integer
) returns json language plpgsql
-- Plans are kept per connection; one made while jobs was small must not scan it for ever.
set enable_seqscan = off set jit = off
as $$
declare
  fence keylane.lanes;
begin
  perform set_config('idle_in_transaction_session_timeout', idle_ms::text, true),
          set_config('lock_timeout', lock_ms::text, true),
          set_config('statement_timeout', statement_ms::text, true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;

  select * into fence from keylane.lanes where name = lane for no key update;
  if fence.epoch is distinct from held_epoch then return '{"state": "fenced"}'; end if;
  if fence.paused then return '{"state": "paused"}'; end if;

  perform pg_advisory_xact_lock(1801812332, stripe) from unnest(stripes) stripe;

  return json_build_object(
    'state', 'open',
    'sequences', array(select nextval('keylane.decisions') from unnest(ids)),
    'known', array(select j from keylane.jobs j where id = any(ids)
                   union all
                   select j from keylane.jobs j where idempotency = any(idempotencies)));
end $$;
`;
