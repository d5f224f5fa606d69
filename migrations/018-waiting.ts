/** An id in the set of lanes that has the number 5, which is that of background jobs. */
const BACKGROUND_ID = `overlay(gen_random_uuid()::text placing '8500-800' from 15)::uuid`;

export const waiting = `
-- Processes of 0.2.0 and earlier need these functions and columns to do any work, so they stop here.
drop function keylane.begin_batch, keylane.end_batch, keylane.check_lanes, keylane.lane_lock,
  keylane.record_jobs, keylane.unpark, keylane.unpark_withdrawn, keylane.withdraw, keylane.withdraw_one,
  keylane.claim_tasks, keylane.begin_reports, keylane.add_timers, keylane.schedule;
alter table keylane.deployment rename lanes to lane_count;

alter table keylane.deployment
  -- While the lane count changes: the count that is coming, and then the count that is going.
  add next_lane_count integer,
  add last_lane_count integer,
  -- Rises with each change of the three counts.
  add layout_step integer not null default 0;
-- What keylane.lane_code gives for the routes that lead to the lane.
alter table keylane.lanes add code integer;

-- The waiting table. An entry holds jobs of one type that follow each other on the same keys.
create sequence keylane.positions;
create table keylane.waiting (
  -- On each key, entries run in the order of their positions.
  position bigint primary key,
  accepted_at timestamptz not null,
  -- When it became ready. Of one type and group, the entry that has been ready longest goes first.
  since timestamptz not null,
  -- When its claim lapses, or its rest ends.
  until timestamptz,
  claim uuid,
  route integer not null,
  jobs integer not null check (jobs > 0),
  -- The next five columns are about its first job. First: the attempts that have failed.
  tries integer not null default 0,
  -- How many claims in a row ran out with no word from their worker.
  lapses integer not null default 0,
  stuck boolean not null default false,
  error text,
  -- How a running task is to end, unless it gives an outcome first.
  stop_with json,
  state text collate "C" not null check (state in ('behind', 'ready', 'claimed', 'resting', 'retry')),
  family text collate "C" not null,
  type text collate "C" not null,
  tenant text collate "C" not null default '',
  keys text[] collate "C" not null,
  -- The versions of the schema that cannot read its first job.
  refused_by text[] not null default '{}',
  ids uuid[] not null,
  -- One JSON object a line, in the order of ids.
  requests text not null,
  constraint has_its_time check ((until is not null) = (state in ('claimed', 'resting')))
) with (autovacuum_vacuum_scale_factor = 0.02);
-- Compressing would cost a flood more time than writing does.
alter table keylane.waiting alter requests set storage external, alter ids set storage external;
create index waiting_by_turn on keylane.waiting (type, state, tenant, since, position)
  where state in ('ready', 'retry', 'claimed');
create index waiting_by_time on keylane.waiting (until) where until is not null;
create index waiting_stuck on keylane.waiting (position) where stuck;

-- Finds a job's entry.
create table keylane.waiting_jobs (
  id uuid primary key,
  position bigint not null,
  -- In milliseconds since 1970.
  accepted_at bigint not null,
  -- How many jobs were before it in its entry when that was made.
  place integer not null default 0,
  expires_at timestamptz,
  -- Only of a task, whose call must wait for an earlier task that has the same idempotency key.
  idempotency uuid
);
create index waiting_jobs_expiring on keylane.waiting_jobs (expires_at) where expires_at is not null;
create index waiting_jobs_by_idempotency on keylane.waiting_jobs (idempotency, position)
  where idempotency is not null;

-- A row for each key that has waiting jobs. Whoever adds or removes such a job locks the row first.
create table keylane.lines (
  jobs bigint not null,
  -- How many jobs have joined the line since it was last empty.
  joined bigint not null,
  family text collate "C" not null,
  key text collate "C" not null,
  primary key (family, key)
) with (fillfactor = 70);

create table keylane.line_entries (
  position bigint not null,
  -- How many jobs had joined the line before this entry.
  turn bigint not null,
  family text collate "C" not null,
  key text collate "C" not null,
  primary key (family, key, position)
);

-- Starts of tasks that count against a rate limit. With no number, nothing may start at all.
create table keylane.task_starts (
  until timestamptz not null,
  -- The limit as it was at the start.
  period_ms float8,
  most integer,
  claim uuid,
  starts integer,
  type text collate "C" not null,
  tenant text collate "C" not null
);
alter table keylane.task_starts replica identity full;
create index task_starts_by_tenant on keylane.task_starts (type, tenant, until);
create index task_starts_holds on keylane.task_starts (type, tenant, until) where starts is null;
create index task_starts_by_time on keylane.task_starts (until);
create index task_starts_by_claim on keylane.task_starts (claim);

create table keylane.schedules (
  type text collate "C" primary key,
  cron text not null,
  time_zone text not null,
  background boolean not null,
  -- Every time up to this one has had its run, or has been passed over.
  through timestamptz not null,
  last_run_at timestamptz,
  last_job_id uuid
);

alter table keylane.jobs
  add tenant text,
  -- Of a failed job: its input before the schema, where that differs from the input.
  add as_sent json,
  -- It was withdrawn while it was in its lane, so only its note was known.
  add incomplete boolean,
  -- Its onFailure is yet to be called, or has enqueued jobs.
  add compensated boolean;
update keylane.jobs set incomplete = true where withdrawn and idempotency is null;

-- While no worker can run a timer's job, run_at is moved out of the way, and its time is kept here.
alter table keylane.timers add set_aside_from timestamptz;
create index timers_set_aside on keylane.timers (family) where set_aside_from is not null;
create index timers_by_position on keylane.timers (position);

insert into keylane.waiting (position, accepted_at, since, until, claim, route, jobs, tries, lapses,
  stuck, error, stop_with, state, family, type, keys, ids, requests)
select position, accepted_at, accepted_at, case when state in ('claimed', 'resting') then due end,
  case when state = 'claimed' then claim end,
  ('x' || substr(id::text, 16, 3) || substr(id::text, 21, 2))::bit(20)::integer, 1, tries,
  greatest(cardinality(started_by) - (claim is not null)::integer, 0),
  error is not null and not_before is null, error, stop_with, state, family, type, keys, array[id],
  request::text
from keylane.parked p,
  lateral (select min(family) as family, 
             array_agg(key order by key is distinct from p.request->'keys'->>0, key) as keys, bool_or(exists (
             select from keylane.parked_keys e
             where (e.family, e.key) = (k.family, k.key) and e.position < k.position)) as behind
           from keylane.parked_keys k where k.position = p.position) k,
  lateral (select coalesce(not_before, retry_at) as due) d,
  lateral (select case when behind then 'behind' when claim is not null then 'claimed'
                       when due is not null then 'resting' else 'ready' end as state) s;
insert into keylane.waiting_jobs
select id, position, extract(epoch from accepted_at) * 1000, 0, expires_at, idempotency from keylane.parked;
insert into keylane.line_entries
select position, row_number() over (partition by family, key order by position) - 1, family, key
from keylane.parked_keys;
insert into keylane.lines select count(*), count(*), family, key from keylane.parked_keys group by 3, 4;
select setval('keylane.positions', coalesce(max(position), 1)) from keylane.parked;
drop table keylane.parked, keylane.parked_keys;

-- The task that sends a queued delivery. Any other task for it is out of date, and does nothing.
alter table keylane.outbox add task_id uuid, add tracestate text;
update keylane.outbox set task_id = ${BACKGROUND_ID} where status = 'queued';

with tasks as materialized (
  select nextval('keylane.positions') as position, * from (
    select task_id as id, 'deliver.' || queue as type, json_build_object('id', id) as input,
      attempts as tries, due_at, expires_at
    from keylane.outbox where status = 'queued'
    union all
    -- Each step of an erasure may be run twice, so one that is under way starts again.
    select ${BACKGROUND_ID}, 'erasure.step', json_build_object('id', id), 0, now(), null
    from keylane.erasures where finished_at is null
    order by due_at) due
), indexed as (
  insert into keylane.waiting_jobs (id, position, accepted_at, expires_at)
  select id, position, extract(epoch from now()) * 1000, expires_at from tasks
)
insert into keylane.waiting (position, accepted_at, since, until, route, jobs, tries, state, family,
  type, keys, ids, requests)
select position, now(), due_at, case when tries > 0 then due_at end, 5 << 16, 1, tries,
  case when tries > 0 then 'resting' else 'ready' end, 'background', type, '{}', array[id],
  json_build_object('id', id, 'type', type, 'keys', '[]'::json, 'input', input,
    'task', true, 'internal', true,
    'acceptedAt', floor(extract(epoch from now()) * 1000))::text
from tasks;

alter table keylane.outbox drop claims, drop due_at;
alter table keylane.erasures drop marks, drop step, drop cursor, drop due_at;
alter table keylane.webhooks drop busy_until;
drop table keylane.delivery_queues, keylane.sms_minutes, keylane.operation_versions;
`;
