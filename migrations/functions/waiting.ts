import { KEPT_PLANS } from './kept-plans';
import { LOCK_CLASS } from './locks';

// `offset 0` keeps PostgreSQL from merging a subquery into a join, so each row is looked up through an index.
// The planner cannot be left to choose, because these tables grow from empty to huge faster than their
// statistics are updated.

/** How jobs enter and leave the waiting table. To avoid deadlocks, lines are always locked before entries. */
export const waitingFunctions = `
create or replace function keylane.lane_code(route integer, lanes integer) returns integer
language sql immutable return route - (route & 65535) + (route & 65535) % lanes;

-- Gives the position of the entry just before this entry, for each of its keys that has an earlier entry.
create or replace function keylane.entries_before(of_family text, keys text[], entry bigint)
returns bigint[] ${KEPT_PLANS} as $$
begin
  return array(select position from unnest(keys) named, lateral (
    select position from keylane.line_entries
    where family = of_family and key = named and position < entry order by position desc limit 1) e);
end $$;

-- Adds entries at the back of their lines. "bodies" holds their requests, with the character chr(30) between
-- entries. "job_ids" and "times" have the id and the time of acceptance of every job, entry after entry.
-- "extras" maps a job's id to its expiry and its idempotency key, if the job has either. The result says
-- whether any of the entries is ready.
create or replace function keylane.park(
  of_family text, entries json, bodies text, job_ids uuid[], times bigint[], extras jsonb
) returns boolean ${KEPT_PLANS} as $$
declare
  is_ready boolean;
begin
  insert into keylane.lines as l (family, key, jobs, joined)
  select of_family, key collate "C", sum(jobs), sum(jobs)
  from json_to_recordset(entries) as e(keys text[], jobs integer), unnest(keys) key group by 2 order by 2
  on conflict (family, key) do update set jobs = l.jobs + excluded.jobs, joined = l.joined + excluded.jobs;

  with given as materialized (
    select nextval('keylane.positions') as position, e.*, job_ids[first : first + jobs - 1] as ids,
      times[first : first + jobs - 1] as accepted
    from rows from (
      json_to_recordset(entries) as (type text, tenant text, route integer, keys text[], jobs integer,
        first integer, "acceptedAt" timestamptz, error text, lapses integer),
      string_to_table(bodies, chr(30))
    ) e(type, tenant, route, keys, jobs, first, accepted_at, error, lapses, requests)
  ), placed as materialized (
    select position, key, joined - from_here as turn, l.jobs > from_here as behind
    from (select position, key, sum(jobs) over (partition by key collate "C" order by position desc) as from_here
          from given, unnest(keys) key) g,
      lateral (select jobs, joined from keylane.lines where family = of_family and key = g.key offset 0) l
  ), linked as (
    insert into keylane.line_entries (position, turn, family, key)
    select position, turn, of_family, key from placed
  ), indexed as (
    insert into keylane.waiting_jobs (id, position, accepted_at, place, expires_at, idempotency)
    select id, position, time, n - 1, (extra->>0)::timestamptz, (extra->>1)::uuid
    from given, unnest(ids, accepted) with ordinality job(id, time, n),
      lateral (select case when extras <> '{}' then extras->id::text end as extra) e
  ), added as (
    insert into keylane.waiting (position, accepted_at, since, route, jobs, lapses, stuck, error, state,
      family, type, tenant, keys, ids, requests)
    select position, accepted_at, clock_timestamp(), route, jobs, lapses, error is not null, error,
      case when position in (select position from placed where behind) then 'behind' else 'ready' end,
      of_family, type, tenant, keys, ids, requests
    from given returning state
  )
  select bool_or(state = 'ready') into is_ready from added;
  return is_ready;
end $$;

create or replace function keylane.lock_entries(positions bigint[]) returns void ${KEPT_PLANS} as $$
begin
  perform from (select distinct family, unnest(keys) as key from keylane.waiting
                where position = any(positions) order by 1, 2) k,
    lateral (select from keylane.lines where family = k.family and key = k.key for update) l;
  perform from keylane.waiting where position = any(positions) order by position for update;
end $$;

-- Takes jobs out of entries that the caller has locked. Each entry that is then first on all its keys becomes
-- ready. The result says whether any entry became ready.
create or replace function keylane.leave(positions bigint[], job_ids uuid[]) returns boolean
${KEPT_PLANS} as $$
declare
  part record;
  parts bigint[];
  counts integer[];
  moved keylane.lines[];
  next bigint[];
begin
  with gone as (delete from keylane.waiting_jobs where id = any(job_ids) returning position)
  select array_agg(position), array_agg(jobs) into parts, counts
  from (select position, count(*) as jobs from gone group by 1) g;
  if parts is null then return false; end if;

  moved := array(
    select (sum(gone), 0, family, key)::keylane.lines
    from unnest(parts, counts) p(entry, gone),
      lateral (select family, unnest(keys) as key from keylane.waiting where position = entry) w
    group by family, key);

  for part in select w.* from unnest(parts, counts) p(entry, gone), lateral (
    select position, ids[1] = any(job_ids) as lost_first from keylane.waiting
    where position = entry and jobs > gone offset 0) w
  loop
    update keylane.waiting w set (ids, requests, jobs) = (
      select array_agg(id order by n), string_agg(request, chr(10) order by n), count(*)
      from unnest(w.ids, string_to_array(w.requests, chr(10))) with ordinality job(id, request, n)
      where id not in (select unnest(job_ids)))
    where position = part.position;
    update keylane.waiting set tries = 0, lapses = 0, stuck = false, error = null, stop_with = null,
      refused_by = '{}', since = clock_timestamp(), until = case when state = 'claimed' then until end,
      state = case when state in ('behind', 'claimed') then state else 'ready' end
    where position = part.position and part.lost_first;
    parts := array_remove(parts, part.position);
  end loop;

  with emptied as (delete from keylane.waiting where position = any(parts) returning position, family, keys)
  delete from keylane.line_entries where ctid = any(array(
    select e.ctid from emptied, unnest(keys) named, lateral (
      select ctid from keylane.line_entries
      where family = emptied.family and key = named and position = emptied.position offset 0) e));

  -- The caller has locked these rows of keylane.lines, so their addresses (ctid) cannot change meanwhile.
  with line as materialized (
    select address, remaining, m.family, m.key from unnest(moved) m, lateral (
      select ctid as address, jobs - m.jobs as remaining from keylane.lines
      where family = m.family and key = m.key offset 0) l
  ), emptied as (
    delete from keylane.lines where ctid = any(array(select address from line where remaining = 0))
  ), shortened as (
    update keylane.lines set jobs = remaining from line where ctid = address and remaining > 0
  )
  select array_agg((select position from keylane.line_entries
                    where family = line.family and key = line.key order by position limit 1))
  into next from line where remaining > 0;
  if next is null then return false; end if;

  -- Two transactions may each free one key of the same entry. If each still saw the other key as taken, the
  -- entry would never become ready. They take turns at this row lock, so the second sees what the first did.
  next := array(select position from keylane.waiting
                where position = any(next) and state = 'behind' order by position for update);
  update keylane.waiting set state = 'ready', since = clock_timestamp()
  where position = any(next)
    and (cardinality(keys) = 1 or keylane.entries_before(family, keys, position) = '{}');
  return found;
end $$;

-- Begins the transaction that ends jobs ahead of their turn, and says where each job is.
create or replace function keylane.begin_withdrawal(of_queues uuid, stripes integer[], job_ids uuid[])
returns json ${KEPT_PLANS} as $$
begin
  perform keylane.begin_durably(of_queues), set_config('idle_in_transaction_session_timeout', '2s', true);
  perform pg_advisory_xact_lock(${LOCK_CLASS}, stripe) from unnest(stripes) stripe;
  perform keylane.lock_entries(array(select position from keylane.waiting_jobs where id = any(job_ids)));
  return (
    select json_agg(json_build_object(
      'id', wanted, 'position', position, 'error', error, 'running', running,
      'request', coalesce(request::json, (select t.request from keylane.timers t where id = wanted)),
      'record', (select j from keylane.jobs j where id = wanted),
      'sequence', nextval('keylane.decisions')))
    from unnest(job_ids) wanted left join lateral (
      select position, split_part(requests, chr(10), array_position(ids, wanted)) as request,
        case when ids[1] = wanted then error end as error,
        ids[1] = wanted and state = 'claimed' and until > clock_timestamp() as running
      from keylane.waiting where position = (select position from keylane.waiting_jobs where id = wanted)
      offset 0) w on true);
end $$;
`;
