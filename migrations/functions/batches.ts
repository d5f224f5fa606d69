import { KEPT_PLANS } from './kept-plans';
import { LOCK_CLASS } from './locks';

const JOB_COLUMNS = `id, sequence, accepted_at, finished_at, idempotency, type, key, keys, status,
  outcome, input, meaning, version, withdrawn, tenant, as_sent, incomplete, compensated`;

export const batchFunctions = `
create or replace function keylane.record_jobs(records json) returns void language plpgsql as $$
begin
  insert into keylane.jobs (${JOB_COLUMNS})
  select ${JOB_COLUMNS} from json_populate_recordset(null::keylane.jobs, records);
end $$;

-- Completes the record of a job that was withdrawn while in its lane, when its whole request was not at hand.
-- If another transaction has completed the record first, this one fails with a serialization failure.
create or replace function keylane.complete_record(given json) returns void ${KEPT_PLANS} as $$
declare
  whole keylane.jobs := json_populate_record(null::keylane.jobs, given);
begin
  update keylane.jobs set incomplete = null, meaning = whole.meaning,
    -- A caller has seen the job's outcome, and a repeat must read the same. An admin must still find a
    -- failed job by any of its keys and by its group.
    keys = case when status = 'failed' then whole.keys end,
    tenant = case when status = 'failed' then whole.tenant end,
    input = whole.input, version = whole.version, as_sent = whole.as_sent,
    compensated = whole.compensated,
    idempotency = case when not exists (select from keylane.jobs where idempotency = whole.idempotency)
                       then whole.idempotency end
  where id = whole.id and incomplete;
  if not found then raise serialization_failure; end if;
end $$;

create or replace function keylane.find_jobs(ids uuid[], idempotencies uuid[]) returns json
${KEPT_PLANS} as $$
begin
  return to_json(array(select j from keylane.jobs j where id = any(ids)
                       union all
                       select j from keylane.jobs j where idempotency = any(idempotencies)));
end $$;

-- Fails if the worker has lost a lane, or if a pause forbids the batch. The worker owns the lanes in "owned"
-- under "epochs". "deciding" names the lanes whose jobs are decided, and these must not be paused. While all
-- lanes are paused, not even parking is allowed. New jobs then stay in Redis, so the database can be dumped
-- and restored without losing an accepted job.
create or replace function keylane.check_lanes(owned text[], epochs bigint[], deciding text[]) returns void
language plpgsql as $$
declare
  lane text;
  is_paused boolean;
begin
  for n in 1..cardinality(owned) loop
    perform from keylane.lanes where name = owned[n] and epoch = epochs[n];
    if not found then raise sqlstate 'KL001' using message = 'fenced', detail = owned[n]; end if;
  end loop;
  foreach lane in array deciding loop
    select paused into is_paused from keylane.lanes where name = lane;
    if is_paused then raise sqlstate 'KL002' using message = 'paused', detail = lane; end if;
  end loop;
  if is_paused is null then
    perform from keylane.lanes where not paused limit 1;
    if not found then raise sqlstate 'KL002' using message = 'paused'; end if;
  end if;
end $$;

-- Does all that comes before a ledger's reads. A batch from a lane passes the stripes of all its keys, which
-- are locked, and the keys of the jobs that it wants to run. A batch from the waiting table passes its claim
-- instead. It needs no key locks, because later jobs on its keys are parked behind it. Every setting is local
-- to the transaction, so that poolers accept it.
create or replace function keylane.begin_batch(
  of_family text, owned text[], epochs bigint[], deciding text[], stripes integer[], keys text[],
  entry bigint, token uuid, ids uuid[], idempotencies uuid[], sequences integer,
  idle_ms integer, lock_ms integer, statement_ms integer
) returns json ${KEPT_PLANS} as $$
declare
  parked_ids uuid[] := '{}';
  parked_keys text[] := '{}';
begin
  -- The family's lock lets an erasure wait until no batch is open. The lock of a claim or a lane
  -- lets a successor find this connection and end it.
  perform set_config('idle_in_transaction_session_timeout', idle_ms::text, true),
          set_config('lock_timeout', '2s', true),
          pg_advisory_xact_lock_shared(${LOCK_CLASS}, keylane.lock_named('family ' || of_family));
  if token is not null then
    perform pg_advisory_xact_lock_shared(${LOCK_CLASS}, keylane.lock_named('claim ' || token))
    from (select claim, state from keylane.waiting where position = entry offset 0) w
    where claim = token and state = 'claimed';
    if not found then raise sqlstate 'KL003' using message = 'lost'; end if;
  else
    perform keylane.check_binding(null);
    perform pg_advisory_xact_lock_shared(${LOCK_CLASS}, keylane.lock_named('batch ' || lane))
    from unnest(owned) lane;
    perform keylane.check_lanes(owned, epochs, deciding);
    perform pg_advisory_xact_lock(${LOCK_CLASS}, stripe) from unnest(stripes) stripe;
    if exists (select from keylane.lines where family = of_family) then
      -- Read the parked jobs before keylane.jobs. A job is recorded in keylane.jobs before it leaves the
      -- waiting table, so in this order at least one of the two reads finds it.
      parked_ids := array(select id from keylane.waiting_jobs where id = any(ids));
      parked_keys := array(select named from unnest(keys) named, lateral (
        select from keylane.lines where family = of_family and key = named offset 0) l);
    end if;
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

-- The fence. It is checked last, so that a slow batch keeps nobody from taking or pausing a lane. The check
-- of the binding accepts any queues here. Binding the database to other queues raises every epoch, so
-- check_lanes turns such a batch away.
create or replace function keylane.end_batch(owned text[], epochs bigint[], deciding text[]) returns void
${KEPT_PLANS} as $$
begin
  perform keylane.begin_durably(null);
  perform pg_advisory_xact_lock_shared(${LOCK_CLASS}, keylane.lock_named('fence ' || lane))
  from unnest(owned || deciding) lane order by lane;
  perform keylane.check_lanes(owned, epochs, deciding);
end $$;

-- Clears what a user's code may have left on the connection, such as settings, temporary tables and locks, so
-- that neither Keylane nor the next job sees it.
create or replace function keylane.clean_up() returns void language plpgsql as $$
begin
  reset all;
  unlisten *;
  discard temp;
  discard sequences;
  deallocate all;
  execute 'close all';
  perform pg_advisory_unlock_all();
end $$;
`;
