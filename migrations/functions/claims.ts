import { KEPT_PLANS } from './kept-plans';
import { LOCK_CLASS } from './locks';

/** From this many lapses an entry is a suspect. A worker runs only one suspect at a time. */
export const SUSPECT_AFTER_LAPSES = 3;
/** One claim looks at no more groups of a type than this, however many of them are held back. */
const MAX_GROUPS_VISITED = 500;
const MAX_WOKEN = 2000;
const MAX_FOLLOWERS_PER_KEY = 256;
const MAX_FOLLOWED_KEYS = 1000;
const MAX_BYTES_PER_TYPE = 3 * 1024 * 1024;

const MAY_RUN = `(paused = '{}' or keylane.lane_code(route, lanes) <> all(paused))
  and version <> all(refused_by)`;

/**
 * Why the task in the row `own` must not be called: it has ended or expired, or another job has its
 * idempotency key. Null if the task may be called.
 */
const KNOWN_OF_TASK = `case
    when exists (select from keylane.jobs where id = own.id offset 0) then 'ended'
    when own.expires_at <= now() then 'expired'
    when own.idempotency is null then null
    when exists (select from keylane.jobs where idempotency = own.idempotency offset 0) then 'key-used'
    when exists (select from keylane.waiting_jobs where idempotency = own.idempotency
                   and (position, place) < (own.position, own.place) offset 0) then 'key-in-use' end`;

const MUST_NOT_RUN = `case when want->'latestOnly' = 'true' then array(
  select id from keylane.waiting_jobs own where id = any(ids) and ${KNOWN_OF_TASK} is not null) end`;

/** How workers take entries from the waiting table, and give them back. */
export const claimFunctions = `
-- How many more tasks may start under a limit of "most" starts in "per_ms". Null if there is no limit. A
-- deploy may have shortened the period. A start from before that deploy then counts only for the new period.
create or replace function keylane.allowance(of_type text, of_tenant text, most integer, per_ms float8)
returns integer strict ${KEPT_PLANS} as $$
begin
  return most - (
    select coalesce(sum(starts), 0) from keylane.task_starts
    where type = of_type and tenant = of_tenant and until > now()
      and until - greatest(period_ms - per_ms, 0) * interval '1 millisecond' > clock_timestamp());
end $$;

-- Ends the rests that are over, and the claims that have lapsed. An entry keeps the token of a lapsed claim,
-- so the old worker can still report on the entry until another worker claims it. A transaction that is still
-- open under a lapsed claim is ended.
create or replace function keylane.wake_entries() returns void ${KEPT_PLANS} as $$
declare
  lapsed uuid[];
begin
  with woken as (
    update keylane.waiting set since = until, until = null, lapses = lapses + (state = 'claimed')::integer,
      state = case state when 'resting' then 'retry' else 'ready' end
    where position = any(array(select position from keylane.waiting where until <= now()
                               order by until limit ${MAX_WOKEN} for update skip locked))
    returning claim)
  select array_agg(distinct claim) filter (where claim is not null) into lapsed from woken;
  perform keylane.end_holders(keylane.lock_named('claim ' || token), false) from unnest(lapsed) token;
end $$;

-- Finds up to "most" groups that may start something. The search begins after the group "cursor" and goes
-- round in a circle. "room" is how many entries the group may start. If the search stops at its limit of
-- groups, the last row may have no room. That row only says where the next search should go on.
create or replace function keylane.next_groups(
  want jsonb, of_state text, cursor text, most integer, paused integer[], lanes integer
) returns table (name text, room integer, is_probe boolean) ${KEPT_PLANS} as $$
declare
  of_type text := want->>'type';
  version text := want->>'version';
  most_at_once integer := (want->'room')::integer;
  first text;
begin
  name := cursor;
  for visited in 1..${MAX_GROUPS_VISITED} loop
    name := coalesce(
      (select tenant from keylane.waiting where type = of_type and state = of_state
         and state in ('ready', 'retry', 'claimed') and tenant > name and ${MAY_RUN} order by tenant limit 1),
      (select tenant from keylane.waiting where type = of_type and state = of_state
         and state in ('ready', 'retry', 'claimed') and ${MAY_RUN} order by tenant limit 1));
    exit when name is null or name = first;
    first := coalesce(first, name);
    -- A breaker that is not closed allows nothing, or one attempt as its probe. A retry may fail for reasons
    -- of its own, so it is not used as the probe while the group has a ready task.
    room := (want->'breakers'->name)::integer;
    is_probe := room is not null;
    if is_probe and of_state = 'retry' and exists (
      select from keylane.waiting where type = of_type and state = 'ready' and tenant = name and ${MAY_RUN}
    ) then room := 0; end if;
    room := least(room, most_at_once,
                  keylane.allowance(of_type, name, (want->'groupRate')::integer, (want->'perMs')::float8));
    if exists (select from keylane.task_starts
               where type = of_type and tenant = name and starts is null and until > now()) then room := 0; end if;
    if want->'groupConcurrency' is not null then
      room := least(room, (want->'groupConcurrency')::integer - (
        select count(*) from keylane.waiting where type = of_type and state = 'claimed' and tenant = name));
    end if;
    if room > 0 or visited = ${MAX_GROUPS_VISITED} then return next; end if;
    most := most - (room > 0)::integer;
    exit when most = 0;
  end loop;
end $$;

-- Finds the followers of the claimed entries in "leaders": the entries next in line, which may run under the
-- same claim. Followers stay "behind", so no other worker takes them. "after" names the entries just before a
-- follower. The worker runs a follower only if it also has all of those entries.
create or replace function keylane.followers(leaders bigint[], want jsonb, paused integer[], lanes integer)
returns table (entry bigint, after bigint[]) ${KEPT_PLANS} as $$
declare
  version text := want->>'version';
  types text[] := array(select jsonb_array_elements_text(want->'followerTypes'));
  of_family text := (select family from keylane.waiting where position = leaders[1]);
  followed text[];
  found_entries bigint[] := leaders;
begin
  -- The second round also follows the other keys of the entries that the first round found.
  for round in 1..2 loop
    followed := array(select distinct unnest(keys) from keylane.waiting
                      where position = any(found_entries) limit ${MAX_FOLLOWED_KEYS});
    found_entries := array(
      select distinct position from unnest(followed) named, lateral (
        select position from keylane.line_entries where family = of_family and key = named
        order by position limit least(2 + (want->'followers')::integer / greatest(cardinality(followed), 1),
                                      ${MAX_FOLLOWERS_PER_KEY})) e);
    exit when not exists (
      select from keylane.waiting where position = any(found_entries) and cardinality(keys) > 1);
  end loop;
  return query
  select position, keylane.entries_before(family, keys, position) from (
    select position, family, keys, sum(octet_length(requests)) over before as bytes, sum(jobs) over before as jobs
    from keylane.waiting
    where position = any(found_entries) and state = 'behind' and type = any(types) and ${MAY_RUN}
    window before as (order by position rows between unbounded preceding and 1 preceding)) w
  where coalesce(bytes < ${MAX_BYTES_PER_TYPE} and jobs < (want->'followers')::integer, true);
end $$;

-- Claims entries for each want. The groups of a type take turns, and within a group the entry that has been
-- ready longest goes first. The result has a row for each entry. Its last row has only a body, which says
-- where each search stopped and when to ask again.
create or replace function keylane.claim(
  of_queues uuid, wants jsonb, token uuid, lease_ms integer, suspects integer
) returns table (
  wanted text, entry float8, was text, tries integer, lapses integer, error text, stop_with json,
  waited_ms float8, sequence float8, known text, must_not_run uuid[], after float8[], body text
) ${KEPT_PLANS} as $$
#variable_conflict use_column
declare
  paused integer[] := array(select code from keylane.lanes l where l.paused);
  lanes integer := (select lane_count from keylane.deployment);
  cursors jsonb := '{}';
  ask_again timestamptz;
  of_type text;
  of_state text;
  version text;
  want jsonb;
  turn record;
  room integer;
  share integer;
  bytes bigint;
  leaders bigint[];
  taken record;
begin
  perform keylane.begin_durably(of_queues);
  if exists (select from keylane.waiting where until <= now()) then perform keylane.wake_entries(); end if;

  for of_type in
    with recursive present(type) as (
      select min(type) from keylane.waiting where state in ('ready', 'retry', 'claimed')
      union all
      select (select min(type) from keylane.waiting
              where state in ('ready', 'retry', 'claimed') and type > present.type)
      from present where type is not null)
    select type from present where wants->type is not null
  loop
    want := wants->of_type;
    version := want->>'version';
    -- Only one worker at a time may claim a type that has a limit. Otherwise two workers could both see room
    -- for five more tasks, and together start ten.
    if want->'isLimited' = 'true' and not pg_try_advisory_xact_lock(${LOCK_CLASS}, keylane.lock_named('limit ' || of_type)) then
      ask_again := now();
      continue;
    end if;
    room := least((want->'room')::integer,
                  keylane.allowance(of_type, '', (want->'typeRate')::integer, (want->'perMs')::float8));
    leaders := '{}';
    bytes := 0;

    for of_state, share in select value->>0, least((value->1)::integer, room) from jsonb_array_elements(want->'states') loop
      share := least(share, room);
      continue when share <= 0;
      for turn in
        select g.*, count(*) filter (where g.room > 0) over () as groups
        from keylane.next_groups(want, of_state, want->'cursors'->>of_state, share, paused, lanes) g
      loop
        exit when bytes >= ${MAX_BYTES_PER_TYPE};
        cursors := cursors || jsonb_build_object(of_type || ' ' || of_state, turn.name);
        if turn.room <= 0 then
          -- The search stopped at its limit of groups. It goes on after three times as long as this claim has
          -- taken, so that searching through groups that are held back takes at most a quarter of the time.
          ask_again := least(ask_again, clock_timestamp() + 3 * (clock_timestamp() - statement_timestamp()));
          continue;
        end if;
        with first as materialized (
          select position, lapses >= ${SUSPECT_AFTER_LAPSES} as suspect, octet_length(requests) as size
          from keylane.waiting
          where type = of_type and state = of_state and state in ('ready', 'retry', 'claimed') and tenant = turn.name
            -- A probe is the newest entry. The oldest entries may be on keys that always fail, and each of
            -- them would use up a probe and keep the breaker open, although the service is well again.
            and since >= case when not turn.is_probe then '-infinity' else (
              select max(since) from keylane.waiting
              where type = of_type and state = of_state and state in ('ready', 'retry', 'claimed')
                and tenant = turn.name and ${MAY_RUN}) end
            and ${MAY_RUN} and (lapses < ${SUSPECT_AFTER_LAPSES} or suspects > 0)
          order by since, position limit least(turn.room, share / turn.groups) for update skip locked
        ), claimed as (
          update keylane.waiting set state = 'claimed', claim = token,
            until = clock_timestamp() + lease_ms * interval '1 millisecond'
          where position = any(array(
            select position from (
              select *, sum(size) over so_far - size as before, count(*) filter (where suspect) over so_far as nth
              from first window so_far as (rows unbounded preceding)) f
            where bytes + before < ${MAX_BYTES_PER_TYPE} and (not suspect or nth = 1)))
          returning position, lapses, octet_length(requests) as size)
        select array_agg(position) as positions, count(*) as count, sum(size) as size,
          count(*) filter (where lapses >= ${SUSPECT_AFTER_LAPSES}) as suspects into taken from claimed;
        continue when taken.count = 0;

        leaders := leaders || taken.positions;
        room := room - taken.count;
        bytes := bytes + taken.size;
        suspects := suspects - taken.suspects;
        if want->'perMs' is not null then
          insert into keylane.task_starts (until, period_ms, most, claim, starts, type, tenant)
          values (clock_timestamp() + (want->'perMs')::float8 * interval '1 millisecond', (want->'perMs')::float8,
                  coalesce(want->'groupRate', want->'typeRate')::integer, token, taken.count,
                  of_type, case when want->'groupRate' is null then '' else turn.name end);
        end if;
        return query
        select of_type, position::float8, of_state, tries, lapses, error, stop_with,
          date_part('epoch', clock_timestamp() - since) * 1000,
          case when want->'isTask' = 'true' then nextval('keylane.decisions')::float8 end,
          case when want->'isTask' = 'true' then (
                 select ${KNOWN_OF_TASK} from keylane.waiting_jobs own where own.id = ids[1])
               -- The first job was withdrawn during its last try. The worker must only remove that job, so that
               -- the next job is not blamed for the lock or the lapse of that try.
               when (stuck or lapses > 0) and (select withdrawn from keylane.jobs where id = ids[1]) then 'ended' end,
          ${MUST_NOT_RUN}, null::float8[], requests
        from keylane.waiting where position = any(taken.positions) order by since, position;
      end loop;
    end loop;

    if bytes >= ${MAX_BYTES_PER_TYPE} then ask_again := now(); end if;
    if leaders <> '{}' and want->'followers' is not null and bytes < ${MAX_BYTES_PER_TYPE} then
      return query
      select of_type, entry::float8, 'behind', 0, 0, null, null::json, null::float8, null::float8, null,
        ${MUST_NOT_RUN}, after::float8[], requests
      from keylane.followers(leaders, want, paused, lanes),
        lateral (select ids, requests from keylane.waiting where position = entry offset 0) w order by 2;
    end if;
  end loop;

  ask_again := least(ask_again, (select min(until) from keylane.waiting),
                     (select min(until) from keylane.task_starts where until > now()));
  body := json_build_object('cursors', cursors,
    'askAgainInMs', extract(epoch from ask_again - clock_timestamp()) * 1000);
  return next;
end $$;

-- Renews claims, and gives those that still hold. To save writes, a lease is extended only after a fifth of
-- it has passed.
create or replace function keylane.renew(positions bigint[], tokens uuid[], lease_ms integer)
returns json ${KEPT_PLANS} as $$
declare
  lease interval := lease_ms * interval '1 millisecond';
begin
  update keylane.waiting set until = clock_timestamp() + lease where position = any(array(
    select position from unnest(positions, tokens) mine(entry, token), lateral (
      select position from keylane.waiting where position = entry and claim = token
        -- Written this way, the condition cannot be served by the index of states or by that of times.
        and (state = 'claimed' and until < now() + lease * 0.8) is true for update skip locked) w));
  return (
    select coalesce(json_agg(json_build_object('position', entry, 'stopWith', stop_with,
      'leftMs', extract(epoch from until - now()) * 1000)), '[]')
    from unnest(positions, tokens) mine(entry, token), lateral (
      select stop_with, until, claim, state from keylane.waiting where position = entry offset 0) w
    where claim = token and state = 'claimed');
end $$;

-- Gives back the entries at "positions", removes the jobs in "done" from them, and says whether there may be
-- more to claim now. "given" has the details of each entry, but may leave out an entry that leaves after its
-- task was called. "tokens" has the claim of each entry for which the worker brings an outcome. If such a claim
-- is lost, the function fails and names those entries.
create or replace function keylane.release(
  of_queues uuid, positions bigint[], tokens uuid[], done uuid[], given json
) returns boolean ${KEPT_PLANS} as $$
declare
  lost json;
  freed boolean;
  back record;
begin
  perform keylane.begin_durably(of_queues), keylane.lock_entries(positions);
  select json_agg(entry) into lost from unnest(positions, tokens) mine(entry, token)
  where token is not null and token is distinct from (select claim from keylane.waiting where position = entry);
  if lost is not null then raise sqlstate 'KL003' using message = 'lost', detail = lost::text; end if;

  -- A claim counts one start against the rate limit for each task. For a task that was never called, such as
  -- a superseded task, a row with -1 starts undoes that.
  insert into keylane.task_starts (until, period_ms, most, claim, starts, type, tenant)
  select s.until, s.period_ms, s.most, s.claim, -1, s.type, s.tenant
  from json_to_recordset(given) as g(position bigint, claim uuid, started boolean),
    lateral (select type, tenant from keylane.waiting where position = g.position and claim = g.claim offset 0) w,
    lateral (select * from keylane.task_starts
             where claim = g.claim and type = w.type and tenant in ('', w.tenant) and until > now() limit 1) s
  where not started and exists (select from keylane.task_starts);
  freed := found;
  freed := keylane.leave(positions, done) or freed;

  for back in
    select g.*, w.claim is not distinct from g.claim and (g.claim is not null or w.state = 'ready') as holds,
      case when w.stop_with is null then g.state else 'ready' end as next, w.type, w.tenant
    from json_to_recordset(given) as g(position bigint, claim uuid, state text, "restMs" float8,
      "restsAll" boolean, error text, stuck boolean, failed boolean, "refusedBy" text, tried boolean,
      stalled boolean, excused boolean),
      lateral (select claim, state, stop_with, type, tenant from keylane.waiting where position = g.position offset 0) w
  loop
    if back.holds and back.next is not null then
      update keylane.waiting set state = back.next, claim = null,
        until = case when back.next = 'resting' then clock_timestamp() + back."restMs" * interval '1 millisecond' end,
        tries = tries + coalesce(back.failed::integer, 0),
        -- A try that ended clears the lapses, unless the schema refused the job, which then never ran. Otherwise
        -- the worker's own report decides. The worker is alive, so the lapse that wake_entries may have counted
        -- is taken back. One lapse is added if the worker says that it stalled, even if wake_entries never noticed.
        lapses = case when back.tried and back."refusedBy" is null then 0
                      else greatest(lapses - (state <> 'claimed')::integer, 0) + coalesce(back.stalled::integer, 0) end,
        error = case when back.tried then back.error else error end,
        stuck = case when back.tried then coalesce(back.stuck, false) else stuck end,
        refused_by = array_remove(refused_by || back."refusedBy", null)
      where position = back.position;
      freed := freed or back.next <> 'resting';
    elsif back.excused then
      -- The worker is alive and only could not reach the database, so the job did not kill it.
      update keylane.waiting set lapses = lapses - 1 where position = back.position and lapses > 0;
    end if;
    if back."restsAll" then
      insert into keylane.task_starts (until, type, tenant)
      values (clock_timestamp() + back."restMs" * interval '1 millisecond', back.type, back.tenant);
    end if;
  end loop;
  return freed;
end $$;
`;
