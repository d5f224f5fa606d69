import { KEPT_PLANS } from './functions/kept-plans';

export const parking = `
-- Jobs that wait outside their lane: for a stuck key, for a worker that knows them, or for a
-- transaction of their own. On each key they run in order of position.
create table keylane.parked (
  position bigint generated always as identity primary key,
  id uuid not null unique,
  lane text not null,
  type text not null,
  accepted_at timestamptz not null,
  bytes integer not null,
  request json not null,
  -- Why it cannot end. With retry_at, it was tried and is stuck.
  error text,
  retry_at timestamptz,
  tries integer not null default 0,
  -- Workers that started it alone and have not been heard of since.
  started_by text[] not null default '{}'
);
create index parked_by_lane on keylane.parked (lane, position);
create index parked_stuck on keylane.parked (retry_at) where retry_at is not null;
create index parked_with_error on keylane.parked (lane, position) where error is not null;

create table keylane.parked_keys (
  family text collate "C" not null,
  key text collate "C" not null,
  position bigint not null,
  -- Counts up on each key, so that a job's place in line is one subtraction.
  turn bigint not null,
  primary key (family, key, position)
);
create index parked_keys_by_position on keylane.parked_keys (position);

-- Takeovers since the lane's work was last run without a crash.
alter table keylane.lanes add column takeovers integer not null default 0;

-- A lane has two advisory locks. Batches share the first while they commit, and whoever takes or
-- pauses the lane waits for it. Batches hold the second (this less one) throughout, so that the
-- next owner can find them.
create function keylane.lane_lock(lane text) returns integer language sql immutable
return -16 - 2 * (hashtext(lane) & 16777215);

-- Workers of 0.1.0 know nothing of parked jobs and would overtake them. This stops their batches.
drop function keylane.open_batch;

-- All that precedes a ledger's reads. Every setting is local to the transaction, so that poolers
-- accept it.
create function keylane.begin_batch(
  held json, deciding text[], stripes integer[], of_family text, keys text[],
  ids uuid[], idempotencies uuid[], from_parking boolean, sequences integer,
  idle_ms integer, lock_ms integer, statement_ms integer
) returns json ${KEPT_PLANS} as $$
declare
  parked_ids uuid[] := '{}';
  parked_keys text[] := '{}';
begin
  perform set_config('idle_in_transaction_session_timeout', idle_ms::text, true),
          set_config('lock_timeout', '2s', true);
  perform pg_advisory_xact_lock_shared(1801812332, keylane.lane_lock(lane) - 1)
  from json_object_keys(held) lane;
  perform keylane.check_lanes(held, deciding);
  perform pg_advisory_xact_lock(1801812332, stripe) from unnest(stripes) stripe;

  if from_parking then
    parked_ids := array(select id from keylane.parked where id = any(ids) for update skip locked);
    if cardinality(parked_ids) < (select count(*) from keylane.parked where id = any(ids)) then
      raise sqlstate 'KL003' using message = 'busy';
    end if;
  elsif exists (select from keylane.parked_keys where family = of_family) then
    -- Before jobs is read, since a job moves from here to there.
    parked_ids := array(select id from keylane.parked where id = any(ids));
    parked_keys := array(select wanted from unnest(keys) wanted, lateral (
      select from keylane.parked_keys where family = of_family and key = wanted limit 1) any_job);
  end if;

  perform set_config('lock_timeout', lock_ms::text, true),
          set_config('statement_timeout', statement_ms::text, true);
  return json_build_object(
    'backend', pg_backend_pid(),
    'parkedIds', parked_ids,
    'parkedKeys', parked_keys,
    'sequences', array(select nextval('keylane.decisions') from generate_series(1, sequences)),
    'known', keylane.find_jobs(ids, idempotencies));
end $$;

-- The fence. It is checked last, so that a slow batch keeps nobody from taking or pausing a lane.
create function keylane.end_batch(held json, deciding text[]) returns void ${KEPT_PLANS} as $$
begin
  perform set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  perform pg_advisory_xact_lock_shared(1801812332, keylane.lane_lock(lane))
  from (select json_object_keys(held) union select unnest(deciding) order by 1) lanes(lane);
  perform keylane.check_lanes(held, deciding);
end $$;
`;
