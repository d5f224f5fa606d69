import { KEPT_PLANS } from './functions/kept-plans';

export const timers = `
-- Jobs that have yet to join their line. A row goes in the transaction that settles or parks its job.
create table keylane.timers (
  -- It carries the job's route, so the row does not depend on the lane count.
  id uuid primary key,
  family text collate "C" not null,
  run_at timestamptz not null,
  position bigint generated always as identity,
  idempotency uuid,
  request json not null
);
create index timers_due on keylane.timers (family, run_at, position);
create unique index timers_idempotency on keylane.timers (idempotency) where idempotency is not null;

-- A time that has passed counts as now, so that no job is put before one that is already due.
create function keylane.add_timers(given json) returns void ${KEPT_PLANS} as $$
begin
  insert into keylane.timers (id, family, run_at, idempotency, request)
  select id, family, greatest("runAt", statement_timestamp()), idempotency, request
  from json_to_recordset(given)
    as timer(id uuid, family text, "runAt" timestamptz, idempotency uuid, request json)
  where not exists (select from keylane.parked p where p.id = timer.id offset 0)
    and not exists (select from keylane.jobs j where j.id = timer.id offset 0)
  on conflict do nothing;
end $$;

-- For a transaction of one statement whose commit a caller is told of.
create function keylane.begin_durably(of_queues uuid) returns void language plpgsql as $$
begin
  perform keylane.check_binding(of_queues), set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
end $$;

-- Adds a caller's timers, and gives the timers that hold their idempotency keys. Null if it is full.
create function keylane.schedule(given json, of_deployment uuid, most float8) returns text ${KEPT_PLANS} as $$
begin
  if not exists (select from keylane.deployment where id = of_deployment) then
    raise exception 'This transaction is not in the database that Keylane was given';
  end if;
  if (select reltuples from pg_class where oid = 'keylane.timers'::regclass) >= most then
    return null;
  end if;
  perform keylane.add_timers(given);
  return (select coalesce(json_agg(json_build_object('runAt', run_at, 'request', request)), '[]')
          from keylane.timers where idempotency = any(array(
            select idempotency from json_to_recordset(given) as timer(idempotency uuid))));
end $$;

-- Cancelled or expired: none of its operation's code has a say in it.
alter table keylane.jobs add column withdrawn boolean;

alter table keylane.parked
  add column expires_at timestamptz,
  -- The rest are for tasks. One that repeats the key of an earlier one waits for that one's end.
  add column idempotency uuid,
  -- Names the attempt that is under way.
  add column claim uuid,
  -- No attempt starts before this: the end of the claim's lease, or of the rest after a failure.
  add column not_before timestamptz,
  -- How it is to end, unless the attempt that is under way gives an outcome.
  add column stop_with json;
create index parked_expiring on keylane.parked (expires_at) where expires_at is not null;
create index parked_idempotency on keylane.parked (idempotency, position) where idempotency is not null;

-- Leaves the row of a job that a worker is trying. That try cannot commit, and the worker drops it.
create function keylane.unpark_withdrawn(wanted uuid) returns void ${KEPT_PLANS} as $$
begin
  with gone as (
    delete from keylane.parked where position = (
      select position from keylane.parked
      where id = wanted and exists (select from keylane.jobs where id = wanted and withdrawn)
      for update skip locked)
    returning position)
  delete from keylane.parked_keys where position = (select position from gone);
end $$;

-- Ends a job ahead of its turn, and gives its record if this call did. The primary key of jobs
-- decides a race with a batch. noted is what Redis knows of the job, in case it is in its lane.
create function keylane.withdraw_one(wanted uuid, noted json, ending json) returns json ${KEPT_PLANS} as $$
declare
  job json;
  task keylane.parked;
  key_to_use uuid;
  made keylane.jobs;
  failed boolean := ending->>'status' = 'failed';
begin
  -- In the order in which a job moves.
  job := coalesce((select request from keylane.timers where id = wanted),
                  (select request from keylane.parked where id = wanted), noted);
  -- One of Keylane's own is failed only by a batch, whose feature can then schedule it again.
  if job is null or (failed and job->>'internal' is not null) then return null; end if;
  if job->>'internal' is not null then raise sqlstate 'KL005' using message = 'internal'; end if;

  select * into task from keylane.parked
  where id = wanted and (claim is not null or request->>'task' is not null) for update;
  if task.claim is not null and task.not_before > clock_timestamp() then
    update keylane.parked set stop_with = coalesce(stop_with, ending) where id = wanted;
    return null;
  end if;

  -- Without its idempotency key if another job has that.
  foreach key_to_use in array array[(job->>'idempotency')::uuid, null] loop
    insert into keylane.jobs (id, sequence, accepted_at, finished_at, idempotency, meaning, type,
      key, keys, status, outcome, input, version, withdrawn)
    values (wanted, nextval('keylane.decisions'), 
      coalesce(to_timestamp((job->>'acceptedAt')::float8 / 1000), now()),
      clock_timestamp(), key_to_use, (job->>'meaning')::uuid, job->>'type', job->'keys'->>0,
      case when json_array_length(job->'keys') > 1 then job->'keys' end,
      ending->>'status', ending->'outcome',
      case when failed then job->'input' end, case when failed then job->>'version' end, true)
    on conflict do nothing returning * into made;
    if found then
      delete from keylane.timers where id = wanted;
      perform keylane.unpark_withdrawn(wanted);
      return to_json(made);
    end if;
  end loop;
  return null;
end $$;

create function keylane.withdraw(of_queues uuid, stripes integer[], ids uuid[], noted json, ending json)
returns setof json language plpgsql as $$
begin
  perform keylane.begin_durably(of_queues);
  perform pg_advisory_xact_lock(1801812332, stripe) from unnest(stripes) stripe;
  return query select keylane.withdraw_one(id, noted, ending) from unnest(ids) id;
end $$;

-- Takes those of the tasks that may start. Each is known to be the first on all its keys.
-- Of those that suspect_after workers have died in, it takes no more than suspects.
create function keylane.claim_tasks(
  of_queues uuid, ids uuid[], worker text, token uuid, lease_ms integer,
  suspect_after integer, suspects integer
) returns json ${KEPT_PLANS} as $$
declare
  claimed json;
begin
  perform keylane.begin_durably(of_queues);
  with free as materialized (
    select position, cardinality(array_remove(started_by, worker)) >= suspect_after as suspect
    from keylane.parked p
    where id = any(ids) and (not_before is null or not_before <= now())
      and lane <> all(array(select name from keylane.lanes where paused))
      and (idempotency is null or position = (
        select min(position) from (
          select position from keylane.parked where idempotency = p.idempotency offset 0) same))
    for update skip locked
  ), taken as (
    update keylane.parked p set claim = token, error = null, retry_at = null,
      not_before = clock_timestamp() + lease_ms * interval '1 millisecond',
      started_by = array_remove(started_by, worker) || worker
    where position = any(array(select position from free where not suspect union all
                               (select position from free where suspect limit suspects)))
    returning request, lane, tries, cardinality(started_by) - 1 as deaths,
      -- OFFSET 0 keeps the planner from reading all of jobs into a hash table.
      stop_with is not null or coalesce(expires_at <= now(), false)
        or exists (select from keylane.jobs j where j.id = p.id offset 0)
        or exists (select from keylane.jobs j where j.idempotency = p.idempotency offset 0) as "mustNotRun")
  select coalesce(json_agg(taken), '[]') into claimed from taken;
  return claimed;
end $$;

-- Begins the transaction that records attempts. It gives those whose claims still hold.
create function keylane.begin_reports(of_queues uuid, ids uuid[], idempotencies uuid[], idle_ms integer)
returns json ${KEPT_PLANS} as $$
declare
  held json;
begin
  perform keylane.begin_durably(of_queues),
          set_config('idle_in_transaction_session_timeout', idle_ms::text, true);
  select coalesce(json_agg(json_build_object('id', id, 'claim', claim, 'stopWith', stop_with,
           'expired', expires_at <= now(), 'sequence', nextval('keylane.decisions'))), '[]')
  into held
  from (select id, claim, stop_with, expires_at from keylane.parked
        where id = any(ids) order by id for update) locked;
  return json_build_object('held', held, 'known', keylane.find_jobs(ids, idempotencies));
end $$;
`;
