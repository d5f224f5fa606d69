SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA keylane;

CREATE FUNCTION keylane.add_timers(given json) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  insert into keylane.timers (id, family, run_at, idempotency, request)
  select id, family, greatest("runAt", statement_timestamp()), idempotency, request
  from json_to_recordset(given)
    as timer(id uuid, family text, "runAt" timestamptz, idempotency uuid, request json)
  where not exists (select from keylane.parked p where p.id = timer.id offset 0)
    and not exists (select from keylane.jobs j where j.id = timer.id offset 0)
  on conflict do nothing;
end $$;

CREATE FUNCTION keylane.begin_batch(held json, deciding text[], stripes integer[], of_family text, keys text[], ids uuid[], idempotencies uuid[], from_parking boolean, sequences integer, idle_ms integer, lock_ms integer, statement_ms integer) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION keylane.begin_durably(of_queues uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform keylane.check_binding(of_queues), set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
end $$;

CREATE FUNCTION keylane.begin_reports(of_queues uuid, ids uuid[], idempotencies uuid[], idle_ms integer) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION keylane.check_binding(of_queues uuid) RETURNS void
    LANGUAGE plpgsql
    SET jit TO 'off'
    AS $$
begin
  perform from keylane.binding
  where run = keylane.current_run() and stamp = keylane.stamp(xmin)
    and queues = coalesce(of_queues, queues)
    -- pg_restore --clean drops indexes first. A job that was parked after that would be lost.
    and to_regclass('keylane.binding_only_row') is not null;
  if not found then
    raise sqlstate 'KL004' using message = 'The database is not known to belong to these queues';
  end if;
end $$;

CREATE FUNCTION keylane.check_lanes(held json, deciding text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
  lane text;
begin
  -- The epochs show which queues: they were given out after a check, and no two are the same.
  perform keylane.check_binding(null);
  select h.key into lane from json_each_text(held) h
  where h.value::bigint is distinct from (select epoch from keylane.lanes where name = h.key);
  if found then raise sqlstate 'KL001' using message = 'fenced', detail = lane; end if;
  select name into lane from keylane.lanes where paused and name = any(deciding);
  if found then raise sqlstate 'KL002' using message = 'paused', detail = lane; end if;
end $$;

CREATE FUNCTION keylane.claim_tasks(of_queues uuid, ids uuid[], worker text, token uuid, lease_ms integer, suspect_after integer, suspects integer) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION keylane.count_waiting() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
declare
  sign integer := case tg_op when 'INSERT' then 1 else -1 end;
  moved record;
begin
  insert into keylane.waitlist_buckets as b (sku, variant, bucket, waiting)
  select sku, variant, bucket, sign * count(*) from entries where offered_at is null group by 1, 2, 3
  on conflict (sku, variant, bucket) do update set waiting = b.waiting + excluded.waiting;

  for moved in select sku, variant, count(*) as people, sum(quantity) as units, array_agg(distinct bucket) as buckets
               from entries where offered_at is null group by 1, 2 loop
    update keylane.stock set waiting = waiting + sign * moved.people, wanted = wanted + sign * moved.units
    where sku = moved.sku and variant = moved.variant;
    continue when sign > 0;
    delete from keylane.waitlist_buckets
    where sku = moved.sku and variant = moved.variant and bucket = any(moved.buckets) and waiting = 0;
  end loop;
  return null;
end $$;

CREATE FUNCTION keylane.current_run() RETURNS text
    LANGUAGE sql STABLE
    RETURN (EXTRACT(epoch FROM pg_postmaster_start_time()))::text;

CREATE FUNCTION keylane.end_batch(held json, deciding text[]) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  perform set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  perform pg_advisory_xact_lock_shared(1801812332, keylane.lane_lock(lane))
  from (select json_object_keys(held) union select unnest(deciding) order by 1) lanes(lane);
  perform keylane.check_lanes(held, deciding);
end $$;

CREATE FUNCTION keylane.find_jobs(ids uuid[], idempotencies uuid[]) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  return to_json(array(select j from keylane.jobs j where id = any(ids)
                       union all
                       select j from keylane.jobs j where idempotency = any(idempotencies)));
end $$;

CREATE FUNCTION keylane.follow_order() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  line keylane.order_lines;
  kept integer;
begin
  for line in select * from keylane.order_lines where order_id = new.id loop
    kept := line.quantity - line.returned;
    if old.status in ('held', 'confirmed') then perform keylane.move_holding(old.user_id, line, -kept, 0); end if;
    if new.status in ('held', 'confirmed') then perform keylane.move_holding(new.user_id, line, kept, kept); end if;
  end loop;
  return null;
end $$;

CREATE FUNCTION keylane.follow_return() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  perform keylane.move_holding(user_id, new, old.returned - new.returned, new.quantity - new.returned)
  from keylane.orders where id = new.order_id and status in ('held', 'confirmed');
  return null;
end $$;

CREATE FUNCTION keylane.lane_lock(lane text) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN ('-16'::integer - (2 * (hashtext(lane) & 16777215)));

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE keylane.order_lines (
    order_id uuid NOT NULL,
    "position" integer NOT NULL,
    quantity integer NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    returned integer DEFAULT 0 NOT NULL,
    CONSTRAINT order_lines_check CHECK (((returned >= 0) AND (returned <= quantity))),
    CONSTRAINT order_lines_quantity_check CHECK ((quantity > 0))
);

CREATE FUNCTION keylane.move_holding(buyer text, line keylane.order_lines, moved integer, in_order integer) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  named uuid[] := case when in_order > 0 then array[line.order_id] else '{}' end;
  remaining integer;
begin
  if moved = 0 then return; end if;
  insert into keylane.holdings as h (user_id, sku, variant, units, order_ids)
  values (buyer, line.sku, line.variant, moved, named)
  on conflict (user_id, sku, variant) do update set units = h.units + moved,
    order_ids = (named || array_remove(h.order_ids, line.order_id))[:20]
  returning units into remaining;
  if remaining = 0 then
    delete from keylane.holdings where (user_id, sku, variant) = (buyer, line.sku, line.variant);
  end if;
end $$;

CREATE FUNCTION keylane.number_events(most integer) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
declare
  last bigint;
  numbered integer;
begin
  perform from keylane.event_batches where position is null limit 1;
  if not found then return false; end if;
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  select head into last from keylane.event_log for no key update;
  with due as (
    select id, last + sum(count) over (order by id) as position
    from (select id, count from keylane.event_batches where position is null order by id limit most) b
  ), done as (
    update keylane.event_batches b set position = due.position from due
    where b.id = due.id and b.position is null returning b.position
  )
  select count(*), coalesce(max(position), last) into numbered, last from done;
  update keylane.event_log set head = last;
  return numbered = most;
end $$;

CREATE FUNCTION keylane.read_holdings(buyers text[], skus text[], newly_limited text[], new_groups text[], taken bigint) RETURNS TABLE("userId" text, sku text, variant text, "limitGroup" text, units integer, orders json)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
declare
  named text[] := array(select distinct unnest(skus));
  groups text[];
  watched text[];
  grouped text[];
  found_rows keylane.holdings[];
begin
  select new_groups || array_agg(limit_group) filter (where limit_group is not null),
         newly_limited || array_agg(sku) filter (where per_user_limit is not null or exists (
           select from keylane.stock s where s.sku = i.sku and held > 0 and available < taken))
  into groups, watched from keylane.items i where sku = any(named);

  -- OFFSET 0 pins each plan to one look-up a buyer.
  if cardinality(watched) > 0 then
    found_rows := array(select h from unnest(buyers, skus) asked(buyer, item), lateral (
      select h from keylane.holdings h where user_id = buyer and sku = item offset 0) h
      where item = any(watched));
  end if;

  if cardinality(groups) > 0 then
    -- Items of a group share no key, so their batches take turns here, buyer by buyer. Each
    -- statement below then takes a new snapshot, and sees what the other batch sold.
    insert into keylane.limit_locks (limit_group, buyer)
    select distinct g, hashtext(b) & 65535 from unnest(groups) g, unnest(buyers) b order by 1, 2
    on conflict (limit_group, buyer) do update set buyer = excluded.buyer where false;
    grouped := newly_limited || array(select sku from keylane.items where limit_group = any(groups));
    if cardinality(grouped) <= 16 then
      found_rows := found_rows || array(select h from (select distinct unnest(buyers)) b(buyer), lateral (
        select h from keylane.holdings h where user_id = buyer and sku = any(grouped) offset 0) h);
    else
      found_rows := found_rows || array(select h from (select distinct unnest(buyers)) b(buyer), lateral (
        select h from keylane.holdings h where user_id = buyer offset 0) h
        where (h).sku in (select unnest(grouped)));
    end if;
  end if;
  if coalesce(cardinality(found_rows), 0) = 0 then return; end if;

  return query
  select user_id::text, sku::text, variant::text,
    (select i.limit_group::text from keylane.items i where i.sku = h.sku), units,
    (select coalesce(json_agg(json_build_array(id, status) order by status desc, id), '[]')
     from keylane.orders where id = any(order_ids))
  from (select distinct * from unnest(found_rows)) h;
end $$;

CREATE FUNCTION keylane.read_stock(skus text[]) RETURNS TABLE(sku text, variant text, "position" integer, available integer, held integer, sold integer, shortfall integer, counted integer, counted_at timestamp with time zone, per_user_limit integer, opens_at timestamp with time zone, closes_at timestamp with time zone, limit_group text, archived boolean, waiting integer, wanted bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
#variable_conflict use_column
begin
  return query select sku, variant, position, available, held, sold, shortfall, counted, counted_at,
    per_user_limit, opens_at, closes_at, limit_group, archived, waiting, wanted
  from keylane.stock join keylane.items using (sku) where sku = any(skus) for no key update of stock;
end $$;

CREATE FUNCTION keylane.record_jobs(records json) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  insert into keylane.jobs (id, sequence, accepted_at, finished_at, idempotency, type, key, keys, status,
  outcome, input, meaning, version, withdrawn)
  select id, sequence, accepted_at, finished_at, idempotency, type, key, keys, status,
  outcome, input, meaning, version, withdrawn from json_populate_recordset(null::keylane.jobs, records);
end $$;

CREATE FUNCTION keylane.schedule(given json, of_deployment uuid, most double precision) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE FUNCTION keylane.sell(movements json, moves json, orders json, lines json) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
  d keylane.stock;
begin
  for d in select * from json_populate_recordset(null::keylane.stock, movements) loop
    update keylane.stock s
    set total = s.total + d.available + d.held + d.sold, available = s.available + d.available,
        held = s.held + d.held, sold = s.sold + d.sold, shortfall = s.shortfall + d.shortfall
    where s.sku = d.sku and s.variant = d.variant;
  end loop;

  with noted as (
    insert into keylane.stock_moves (sku, variant, moved_at, units)
    select sku, variant, moved_at, units from json_populate_recordset(null::keylane.stock_moves, moves)
  ), placed as (
    insert into keylane.orders (id, job_id, created_at, expires_at, user_id, status, cart_version, metadata, coupon)
    select * from json_to_recordset(orders) as o(id uuid, job_id uuid, created_at timestamptz,
      expires_at timestamptz, user_id text, status text, cart_version text, metadata jsonb, coupon text)
  ), line as (
    select * from json_to_recordset(lines) as l(order_id uuid, position integer, quantity integer,
      sku text collate "C", variant text collate "C", holder text collate "C")
  ), listed as (
    insert into keylane.order_lines (order_id, position, quantity, sku, variant)
    select order_id, position, quantity, sku, variant from line
  )
  insert into keylane.holdings as h (user_id, sku, variant, units, order_ids)
  select holder, sku, variant, sum(quantity), (array_agg(order_id))[:20]
  from line where holder is not null group by 1, 2, 3
  on conflict (user_id, sku, variant) do update set units = h.units + excluded.units,
    order_ids = (excluded.order_ids || h.order_ids)[:20];
end $$;

CREATE FUNCTION keylane.stamp(written_by xid) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
begin
  return concat_ws('/', (select oid from pg_database where datname = current_database()),
                   to_regclass('keylane.deployment')::oid, written_by);
end $$;

CREATE FUNCTION keylane.unpark(ids uuid[]) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  with gone as (delete from keylane.parked where id = any(ids) returning position)
  delete from keylane.parked_keys where position = any(array(select position from gone));
end $$;

CREATE FUNCTION keylane.unpark_withdrawn(wanted uuid) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
begin
  with gone as (
    delete from keylane.parked where position = (
      select position from keylane.parked
      where id = wanted and exists (select from keylane.jobs where id = wanted and withdrawn)
      for update skip locked)
    returning position)
  delete from keylane.parked_keys where position = (select position from gone);
end $$;

CREATE FUNCTION keylane.withdraw(of_queues uuid, stripes integer[], ids uuid[], noted json, ending json) RETURNS SETOF json
    LANGUAGE plpgsql
    AS $$
begin
  perform keylane.begin_durably(of_queues);
  perform pg_advisory_xact_lock(1801812332, stripe) from unnest(stripes) stripe;
  return query select keylane.withdraw_one(id, noted, ending) from unnest(ids) id;
end $$;

CREATE FUNCTION keylane.withdraw_one(wanted uuid, noted json, ending json) RETURNS json
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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

CREATE TABLE keylane.admin_changes (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    job_id uuid,
    actor text COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    input json NOT NULL,
    status text NOT NULL,
    reason text,
    CONSTRAINT admin_changes_status_check CHECK ((status = ANY (ARRAY['started'::text, 'succeeded'::text, 'rejected'::text, 'failed'::text])))
);

ALTER TABLE keylane.admin_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keylane.admin_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE keylane.allowances (
    id text NOT NULL COLLATE pg_catalog."C",
    uses json DEFAULT '[]'::json NOT NULL,
    expires_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE keylane.binding (
    queues uuid,
    addresses text[] DEFAULT '{}'::text[] NOT NULL,
    run text,
    stamp text
);

ALTER TABLE ONLY keylane.binding REPLICA IDENTITY FULL;

CREATE TABLE keylane.claims (
    code text NOT NULL COLLATE pg_catalog."C",
    rank integer NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    job_id uuid NOT NULL,
    claimed_at timestamp with time zone NOT NULL,
    redeemed_at timestamp with time zone,
    order_id uuid,
    CONSTRAINT claims_rank_check CHECK ((rank > 0))
);

CREATE TABLE keylane.contacts (
    recipient text NOT NULL COLLATE pg_catalog."C",
    registered_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE keylane.coupons (
    code text NOT NULL COLLATE pg_catalog."C",
    quantity integer NOT NULL,
    claimed integer DEFAULT 0 NOT NULL,
    redeemed integer DEFAULT 0 NOT NULL,
    per_user_limit integer NOT NULL,
    opens_at timestamp with time zone,
    closes_at timestamp with time zone,
    disabled boolean DEFAULT false NOT NULL,
    limit_changed_at timestamp with time zone,
    CONSTRAINT coupons_check CHECK ((closes_at > opens_at)),
    CONSTRAINT coupons_per_user_limit_check CHECK ((per_user_limit > 0)),
    CONSTRAINT never_overclaimed CHECK (((0 <= redeemed) AND (redeemed <= claimed) AND (claimed <= quantity)))
);

CREATE SEQUENCE keylane.decisions
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE keylane.delivery_queues (
    name text NOT NULL COLLATE pg_catalog."C",
    served_until timestamp with time zone NOT NULL
);

CREATE TABLE keylane.deployment (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    lanes integer NOT NULL,
    pruned_through timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    only_row boolean DEFAULT true NOT NULL,
    alive_at bigint DEFAULT 0 NOT NULL,
    CONSTRAINT deployment_lanes_check CHECK ((lanes > 0)),
    CONSTRAINT deployment_only_row_check CHECK (only_row)
);

CREATE TABLE keylane.ended_sessions (
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE keylane.erasures (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    requested_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    subject json,
    marks json NOT NULL,
    step text NOT NULL,
    cursor text,
    waiting_for text,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT erasures_check CHECK (((subject IS NULL) = (finished_at IS NOT NULL)))
);

CREATE TABLE keylane.event_batches (
    id bigint NOT NULL,
    "position" bigint,
    decided_at timestamp with time zone NOT NULL,
    count bigint NOT NULL,
    events text NOT NULL,
    CONSTRAINT event_batches_count_check CHECK ((count > 0))
);
ALTER TABLE ONLY keylane.event_batches ALTER COLUMN events SET STORAGE EXTERNAL;

ALTER TABLE ONLY keylane.event_batches REPLICA IDENTITY FULL;

ALTER TABLE keylane.event_batches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keylane.event_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE keylane.event_log (
    head bigint DEFAULT 0 NOT NULL,
    pruned bigint DEFAULT 0 NOT NULL,
    complete_after timestamp with time zone NOT NULL,
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT event_log_only_row_check CHECK (only_row)
);

CREATE TABLE keylane.holdings (
    units integer NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    order_ids uuid[] NOT NULL
);

CREATE TABLE keylane.items (
    sku text NOT NULL COLLATE pg_catalog."C",
    per_user_limit integer,
    opens_at timestamp with time zone,
    closes_at timestamp with time zone,
    limit_changed_at timestamp with time zone,
    archived boolean DEFAULT false NOT NULL,
    limit_group text COLLATE pg_catalog."C",
    CONSTRAINT items_check CHECK ((closes_at > opens_at)),
    CONSTRAINT items_per_user_limit_check CHECK ((per_user_limit > 0))
);

CREATE TABLE keylane.jobs (
    id uuid NOT NULL,
    sequence bigint NOT NULL,
    accepted_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    idempotency uuid,
    type text NOT NULL,
    key text NOT NULL,
    keys json,
    status text NOT NULL,
    outcome json NOT NULL,
    input json,
    meaning uuid,
    version text,
    withdrawn boolean,
    CONSTRAINT jobs_check CHECK (((input IS NOT NULL) <= (status = 'failed'::text))),
    CONSTRAINT jobs_status_check CHECK ((status = ANY (ARRAY['succeeded'::text, 'rejected'::text, 'failed'::text])))
);

CREATE TABLE keylane.lanes (
    name text NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    takeovers integer DEFAULT 0 NOT NULL
);

CREATE TABLE keylane.limit_locks (
    limit_group text NOT NULL COLLATE pg_catalog."C",
    buyer integer NOT NULL
);

CREATE TABLE keylane.migrations (
    id integer NOT NULL,
    name character varying(255),
    batch integer,
    migration_time timestamp with time zone
);

CREATE SEQUENCE keylane.migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE keylane.migrations_id_seq OWNED BY keylane.migrations.id;

CREATE TABLE keylane.migrations_lock (
    index integer NOT NULL,
    is_locked integer
);

CREATE SEQUENCE keylane.migrations_lock_index_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE keylane.migrations_lock_index_seq OWNED BY keylane.migrations_lock.index;

CREATE TABLE keylane.operation_versions (
    name text NOT NULL,
    version text NOT NULL,
    "position" bigint NOT NULL
);

ALTER TABLE keylane.operation_versions ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keylane.operation_versions_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE keylane.orders (
    id uuid NOT NULL,
    job_id uuid NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone,
    user_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    cart_version text,
    metadata jsonb,
    confirmed_at timestamp with time zone,
    ended_at timestamp with time zone,
    coupon text COLLATE pg_catalog."C",
    created_in xid8 DEFAULT pg_current_xact_id(),
    CONSTRAINT hold_has_deadline CHECK (((status <> 'held'::text) OR (expires_at IS NOT NULL))),
    CONSTRAINT orders_status_check CHECK ((status = ANY (ARRAY['held'::text, 'confirmed'::text, 'cancelled'::text, 'expired'::text])))
);

CREATE TABLE keylane.outbox (
    id uuid NOT NULL,
    job_id uuid NOT NULL,
    subject_id uuid,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    claims integer DEFAULT 0 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL,
    payload text NOT NULL,
    error text,
    traceparent text,
    CONSTRAINT finished_unless_queued CHECK (((status = 'queued'::text) = (finished_at IS NULL))),
    CONSTRAINT outbox_kind_check CHECK ((kind = ANY (ARRAY['email'::text, 'sms'::text, 'webhook'::text]))),
    CONSTRAINT outbox_status_check CHECK ((status = ANY (ARRAY['queued'::text, 'sent'::text, 'failed'::text, 'expired'::text])))
);

CREATE TABLE keylane.parked (
    "position" bigint NOT NULL,
    id uuid NOT NULL,
    lane text NOT NULL,
    type text NOT NULL,
    accepted_at timestamp with time zone NOT NULL,
    bytes integer NOT NULL,
    request json NOT NULL,
    error text,
    retry_at timestamp with time zone,
    tries integer DEFAULT 0 NOT NULL,
    started_by text[] DEFAULT '{}'::text[] NOT NULL,
    expires_at timestamp with time zone,
    idempotency uuid,
    claim uuid,
    not_before timestamp with time zone,
    stop_with json
);

CREATE TABLE keylane.parked_keys (
    family text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    turn bigint NOT NULL
);

ALTER TABLE keylane.parked ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keylane.parked_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE keylane.sms_minutes (
    minute timestamp with time zone NOT NULL,
    sent integer NOT NULL
);

CREATE TABLE keylane.stock (
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    total integer NOT NULL,
    available integer NOT NULL,
    held integer DEFAULT 0 NOT NULL,
    sold integer DEFAULT 0 NOT NULL,
    shortfall integer DEFAULT 0 NOT NULL,
    counted_at timestamp with time zone,
    counted integer,
    waiting integer DEFAULT 0 NOT NULL,
    wanted bigint DEFAULT 0 NOT NULL,
    CONSTRAINT never_oversold CHECK (((available >= 0) AND (held >= 0) AND (sold >= 0))),
    CONSTRAINT stock_conserved CHECK ((total = ((available + held) + sold))),
    CONSTRAINT stock_shortfall_check CHECK ((shortfall >= 0)),
    CONSTRAINT stock_waiting_check CHECK ((waiting >= 0)),
    CONSTRAINT stock_wanted_check CHECK ((wanted >= 0))
)
WITH (fillfactor='70');

CREATE TABLE keylane.stock_moves (
    moved_at timestamp with time zone NOT NULL,
    units integer NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C"
);

ALTER TABLE ONLY keylane.stock_moves REPLICA IDENTITY FULL;

CREATE TABLE keylane.timers (
    id uuid NOT NULL,
    family text NOT NULL COLLATE pg_catalog."C",
    run_at timestamp with time zone NOT NULL,
    "position" bigint NOT NULL,
    idempotency uuid,
    request json NOT NULL
);

ALTER TABLE keylane.timers ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME keylane.timers_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE keylane.verifications (
    id uuid NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    purpose text NOT NULL,
    status text NOT NULL,
    code json NOT NULL,
    wrong_attempts integer NOT NULL,
    max_attempts integer NOT NULL,
    sends_per_hour integer NOT NULL,
    sent_at timestamp with time zone[] NOT NULL,
    resend_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL,
    verified_at timestamp with time zone,
    consumed_at timestamp with time zone,
    pass_id uuid,
    job_id uuid,
    CONSTRAINT attempts_bounded CHECK (((wrong_attempts >= 0) AND (wrong_attempts <= max_attempts))),
    CONSTRAINT consumed_after_verified CHECK (((consumed_at IS NULL) OR (verified_at IS NOT NULL))),
    CONSTRAINT verifications_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'verified'::text, 'consumed'::text, 'cancelled'::text])))
);

CREATE TABLE keylane.waitlist_buckets (
    bucket integer NOT NULL,
    waiting integer NOT NULL,
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='50');

CREATE TABLE keylane.waitlist_draws (
    sku text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    first_bucket integer NOT NULL,
    seed text NOT NULL,
    drawn_at timestamp with time zone
);

CREATE TABLE keylane.waitlist_entries (
    joined_at timestamp with time zone NOT NULL,
    offered_at timestamp with time zone,
    order_id uuid,
    bucket integer NOT NULL,
    draw integer,
    quantity integer NOT NULL,
    hold_seconds integer NOT NULL,
    user_id text NOT NULL COLLATE pg_catalog."C",
    sku text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL COLLATE pg_catalog."C",
    ticket text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT waitlist_entries_check CHECK (((offered_at IS NULL) = (order_id IS NULL))),
    CONSTRAINT waitlist_entries_quantity_check CHECK ((quantity > 0))
);

CREATE TABLE keylane.waitlists (
    sku text NOT NULL COLLATE pg_catalog."C",
    tail bigint NOT NULL,
    cleared_below integer NOT NULL,
    wake_at timestamp with time zone
);

CREATE TABLE keylane.webhooks (
    name text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL,
    "position" bigint NOT NULL,
    replayed_at timestamp with time zone,
    busy_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);

CREATE TABLE public.seat_bookings (
    show text NOT NULL,
    seat text NOT NULL,
    user_id text NOT NULL,
    job_id uuid NOT NULL
);

CREATE TABLE public.transfers (
    job_id uuid NOT NULL,
    payer text NOT NULL,
    payee text NOT NULL,
    cents bigint NOT NULL,
    CONSTRAINT transfers_cents_check CHECK ((cents > 0))
);

CREATE TABLE public.wallets (
    id text NOT NULL,
    cents bigint NOT NULL,
    CONSTRAINT wallets_cents_check CHECK (((cents >= 0) AND (cents <= '9007199254740991'::bigint)))
);

ALTER TABLE ONLY keylane.migrations ALTER COLUMN id SET DEFAULT nextval('keylane.migrations_id_seq'::regclass);

ALTER TABLE ONLY keylane.migrations_lock ALTER COLUMN index SET DEFAULT nextval('keylane.migrations_lock_index_seq'::regclass);

INSERT INTO keylane.admin_changes (id, at, job_id, actor, action, key, input, status, reason) OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-12-31 19:38:36.787+00', '01a2cd9c-81e7-8001-80ea-ad4a44203a99', 'admin-82007d29', 'item.create', 'item:cap', '{"sku":"cap","stock":50}', 'succeeded', NULL),
	(2, '2026-12-31 19:38:36.832+00', '01a2cd9c-8588-8020-8b14-2233eb7ab2b8', 'admin-82007d29', 'item.create', 'item:mug', '{"sku":"mug","stock":9}', 'succeeded', NULL),
	(3, '2026-12-31 19:38:36.845+00', '01a2cd9c-85aa-8002-85a2-a97cac911d56', 'admin-82007d29', 'item.create', 'item:pin', '{"sku":"pin","stock":9}', 'succeeded', NULL),
	(4, '2026-12-31 19:38:36.855+00', '01a2cd9c-85b3-805f-8196-7761540a1071', 'admin-82007d29', 'item.create', 'item:lamp', '{"sku":"lamp","stock":2}', 'succeeded', NULL),
	(5, '2026-12-31 19:38:36.865+00', '01a2cd9c-85be-8034-890a-bb3da42b4349', 'admin-82007d29', 'item.create', 'item:vase', '{"sku":"vase","stock":2}', 'succeeded', NULL),
	(6, '2026-12-31 19:38:36.876+00', '01a2cd9c-85c7-8006-8ce5-6de5703a1ed9', 'admin-82007d29', 'item.create', 'item:rare', '{"sku":"rare","stock":3}', 'succeeded', NULL),
	(7, '2026-12-31 19:38:36.888+00', '01a2cd9c-85d5-8014-8526-065c89d72bb8', 'admin-82007d29', 'item.create', 'item:scarce', '{"sku":"scarce","stock":3}', 'succeeded', NULL),
	(8, '2026-12-31 19:38:36.897+00', '01a2cd9c-85de-8028-84a8-8698312d1c35', 'admin-82007d29', 'item.create', 'item:tent', '{"sku":"tent","stock":3}', 'succeeded', NULL),
	(9, '2026-12-31 19:38:36.91+00', '01a2cd9c-85e8-800e-8ab0-f107add79316', 'admin-82007d29', 'item.create', 'item:seat', '{"sku":"seat","stock":1}', 'succeeded', NULL),
	(10, '2026-12-31 19:38:36.93+00', '01a2cd9c-85f8-80be-81c6-7a2b054f40be', 'admin-82007d29', 'item.create', 'item:tee', '{"sku":"tee","variants":[{"name":"M","stock":5},{"name":"L","stock":5}],"perUserLimit":2}', 'succeeded', NULL),
	(11, '2026-12-31 19:38:36.942+00', '01a2cd9c-860a-8082-8d07-9a01924ff37a', 'admin-82007d29', 'coupon.create', 'coupon:SAVE10', '{"code":"SAVE10","quantity":9,"perUserLimit":1}', 'succeeded', NULL),
	(12, '2026-12-31 19:38:37.048+00', '01a2cd9c-866e-80ef-801d-1cefcb1acd1e', 'admin-82007d29', 'item.create', 'item:desk', '{"sku":"desk","stock":1}', 'succeeded', NULL),
	(13, '2026-12-31 19:38:37.094+00', '01a2cd9c-86a2-80d0-84e8-16d3e0818fa1', 'admin-82007d29', 'item.create', 'item:drawn', '{"sku":"drawn","stock":1,"opensAt":"2027-01-01T19:38:37.089Z"}', 'succeeded', NULL),
	(14, '2026-12-31 19:38:37.165+00', '01a2cd9c-86e9-80d0-84ef-04c2b2b033e4', 'admin-82007d29', 'item.change', 'item:drawn', '{"sku":"drawn","opensAt":null}', 'succeeded', NULL),
	(15, '2026-12-31 19:38:37.181+00', '01a2cd9c-86f9-8045-8903-0001f926ce8d', 'admin-82007d29', 'item.create', 'item:raffle', '{"sku":"raffle","stock":1,"opensAt":"2027-01-01T19:38:37.175Z"}', 'succeeded', NULL),
	(16, '2026-12-31 19:38:37.688+00', '01a2cd9c-88f4-82b6-8643-10d0252fff6f', 'admin-82007d29', 'contact.register', 'email:zoe@example.com', '{"channel":"email","to":"zoe@example.com"}', 'succeeded', NULL),
	(17, '2026-12-31 19:38:37.760967+00', NULL, 'admin-82007d29', 'POST /v1/jobs/:id/resubmit', NULL, '{"id":"01a2cd9c-8928-8375-8d2f-03b8bc1de1ee"}', 'succeeded', NULL),
	(18, '2026-12-31 19:38:38.961748+00', NULL, 'admin-82007d29', 'POST /v1/erasures', NULL, '{}', 'succeeded', NULL),
	(19, '2026-12-31 19:38:39.915+00', '01a2cd9c-91a6-83e7-8a40-3a8d2013dbec', 'admin-82007d29', 'deposit', 'wallet:locked', '{"wallet":"locked","cents":10}', 'succeeded', NULL),
	(20, '2026-12-31 19:38:39.93+00', '01a2cd9c-91b4-831e-8766-415709fcc713', 'admin-82007d29', 'deposit', 'wallet:beside', '{"wallet":"beside","cents":10}', 'succeeded', NULL),
	(21, '2026-12-31 19:38:39.942+00', '01a2cd9c-91c2-8341-8667-3527c31a3b54', 'admin-82007d29', 'deposit', 'wallet:payer', '{"wallet":"payer","cents":10}', 'succeeded', NULL),
	(22, '2026-12-31 19:38:39.952+00', '01a2cd9c-91cb-8325-83f2-4dffa1d69eef', 'admin-82007d29', 'deposit', 'wallet:payee', '{"wallet":"payee","cents":10}', 'succeeded', NULL),
	(23, '2026-12-31 19:38:39.966+00', '01a2cd9c-91db-8313-8e8b-6bd5805f5ad2', 'admin-82007d29', 'deposit', 'wallet:handled', '{"wallet":"handled","cents":10}', 'succeeded', NULL),
	(24, '2026-12-31 19:38:40.852+00', '01a2cd9c-9550-83f7-818c-0300a4ea6f14', 'admin-82007d29', 'deposit', 'wallet:unknown', '{"wallet":"unknown","cents":10}', 'succeeded', NULL),
	(25, '2026-12-31 19:38:40.94+00', '01a2cd9c-95a6-8394-84ab-dff2b204a9f7', 'admin-82007d29', 'deposit', 'wallet:unknownToFail', '{"wallet":"unknownToFail","cents":10}', 'succeeded', NULL),
	(26, '2026-12-31 19:38:41.084669+00', NULL, 'admin-82007d29', 'POST /v1/jobs/:id/fail', NULL, '{"id":"01a2cd9c-960d-8002-85ae-4b6a8d0a9551"}', 'succeeded', NULL),
	(27, '2026-12-31 19:38:42.546+00', '01a2cd9c-9bef-80b6-8adc-478e9fa7c0c9', 'admin-82007d29', 'item.create', 'item:opening', '{"sku":"opening","stock":1,"opensAt":"2026-12-31T19:39:12.541Z"}', 'succeeded', NULL),
	(28, '2026-12-31 19:38:42.738953+00', NULL, 'admin-82007d29', 'POST /v1/lanes/pause', NULL, '{}', 'succeeded', NULL),
	(29, '2026-12-31 19:38:45.921467+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"sales-0"}', 'succeeded', NULL),
	(30, '2026-12-31 19:38:45.929483+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"sales-2"}', 'succeeded', NULL),
	(31, '2026-12-31 19:38:45.938481+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"sales-3"}', 'succeeded', NULL),
	(32, '2026-12-31 19:38:45.946667+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"checkouts"}', 'succeeded', NULL),
	(33, '2026-12-31 19:38:45.952068+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"verifications-0"}', 'succeeded', NULL),
	(34, '2026-12-31 19:38:45.957619+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"verifications-1"}', 'succeeded', NULL),
	(35, '2026-12-31 19:38:45.965643+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"verifications-2"}', 'succeeded', NULL),
	(36, '2026-12-31 19:38:45.97134+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"verifications-3"}', 'succeeded', NULL),
	(37, '2026-12-31 19:38:45.975377+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"operations-0"}', 'succeeded', NULL),
	(38, '2026-12-31 19:38:45.980523+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"operations-1"}', 'succeeded', NULL),
	(39, '2026-12-31 19:38:45.985887+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"operations-2"}', 'succeeded', NULL),
	(40, '2026-12-31 19:38:45.989197+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"operations-3"}', 'succeeded', NULL),
	(41, '2026-12-31 19:38:45.992671+00', NULL, 'admin-82007d29', 'POST /v1/lanes/:lane/resume', NULL, '{"lane":"operations-multi"}', 'succeeded', NULL),
	(42, '2026-12-31 19:38:46.098614+00', NULL, 'admin-82007d29', 'POST /v1/jobs/:id/cancel', NULL, '{"id":"01a2cd9c-a9cd-8324-83e1-84a938fb558b"}', 'succeeded', NULL),
	(43, '2026-12-31 19:38:46.116351+00', NULL, 'admin-82007d29', 'POST /v1/jobs/:id/fail', NULL, '{"id":"01a2cd9c-a9e2-8324-83e4-4a23b9ebb005"}', 'succeeded', NULL),
	(44, '2026-12-31 19:38:46.121784+00', NULL, 'admin-82007d29', 'POST /v1/jobs/:id/fail', NULL, '{"id":"01a2cd9c-95b2-8394-84a3-9061e7c250ca"}', 'succeeded', NULL),
	(45, '2026-12-31 19:38:46.139643+00', NULL, 'admin-82007d29', 'POST /v1/erasures', NULL, '{}', 'succeeded', NULL);

INSERT INTO keylane.allowances (id, uses, expires_at) VALUES
	('recipient:864b434cf300f09b8a1a75facf4962f05549bee542805a15aba5161ec7481208', '[{"until":1798749517265,"count":1}]', '2026-12-31 20:39:37.265+00'),
	('recipient:d607073381b34efc5ac7ef28d589fbb3813965080066d68aa1c40fb656257499', '[{"until":1798749517298,"count":1}]', '2026-12-31 20:39:37.298+00'),
	('recipient:259a32a153c37acc7c6cc448e8651bde04a3d1065c5e818759faf04b6d1aebee', '[{"until":1798749517459,"count":1}]', '2026-12-31 20:39:37.459+00'),
	('recipient:da0ec3c82dd765ede238744f8b83ba042907f522d30c5f98647450c10eb82bba', '[{"until":1798749517469,"count":1}]', '2026-12-31 20:39:37.469+00'),
	('recipient:c15b2b5e0d199077eaddd617486f20021661f63edc7a86822f98c11fc7d3cf83', '[{"until":1798749517559,"count":1}]', '2026-12-31 20:39:37.559+00'),
	('recipient:d55d727796fb7deafa4b9b49cae9a0c2f5e7d646297247e67841575949eb9e55', '[{"until":1798749517570,"count":1}]', '2026-12-31 20:39:37.57+00'),
	('recipient:0f82152f33839919651931e1974f4cec162adf42a67032891b8e53407bf84b08', '[{"until":1798749518935,"count":1}]', '2026-12-31 20:39:38.935+00'),
	('recipient:5263862962f15aa7c9a13e5585477035dfa9c5e5a51c80b552d873eb191af9b7', '[{"until":1798749518946,"count":1}]', '2026-12-31 20:39:38.946+00'),
	('sms', '[{"until":1798749540000,"count":4}]', '2026-12-31 20:40:00+00');

INSERT INTO keylane.binding (queues, addresses, run, stamp) VALUES
	('262e61d3-edb5-4799-9c24-1d4a1eb31e07', '{127.0.0.1:28449//0/keylane}', '1798745914.075656', '5/16399/730');

INSERT INTO keylane.claims (code, rank, user_id, job_id, claimed_at, redeemed_at, order_id) VALUES
	('SAVE10', 1, 'ada', '01a2cd9c-8617-8082-8d06-6474e111f479', '2026-12-31 19:38:36.957+00', '2026-12-31 19:38:36.971+00', '01a2cd9c-862b-8100-800b-7f5c9936c12b'),
	('SAVE10', 2, 'bo', '01a2cd9c-8a08-8082-8d01-61385c18db8a', '2026-12-31 19:38:38.887+00', NULL, NULL),
	('SAVE10', 3, 'cy', '01a2cd9c-8db8-8082-8d00-a2c64c6b99c0', '2026-12-31 19:38:38.924+00', NULL, NULL);

INSERT INTO keylane.contacts (recipient, registered_at) VALUES
	('email:zoe@example.com', '2026-12-31 19:38:37.687259+00');

INSERT INTO keylane.coupons (code, quantity, claimed, redeemed, per_user_limit, opens_at, closes_at, disabled, limit_changed_at) VALUES
	('SAVE10', 9, 3, 1, 1, NULL, NULL, false, NULL);

INSERT INTO keylane.delivery_queues (name, served_until) VALUES
	('email-192ea0d8', '2026-12-31 19:38:51.48153+00'),
	('sms-192ea0d8', '2026-12-31 19:38:51.49807+00'),
	('webhook-partner', '2026-12-31 19:38:51.508616+00'),
	('webhook-11c390b946a1', '2026-12-31 19:38:58.70561+00');

INSERT INTO keylane.deployment (id, lanes, pruned_through, only_row, alive_at) VALUES
	('f7c7e4d4-7a18-4257-a964-17da8cca88ed', 4, '-infinity', true, 1798745985740);

INSERT INTO keylane.erasures (id, requested_at, finished_at, subject, marks, step, cursor, waiting_for, due_at) VALUES
	('0814f332-647c-4816-a14c-4c6467d9e05e', '2026-12-31 19:38:38.966067+00', NULL, '{"userIds":["yuri"]}', '{}', 'events', NULL, NULL, '2026-12-31 19:38:39.903309+00'),
	('6474fd9f-f2c3-4ace-8383-82972ba1041d', '2026-12-31 19:38:46.142494+00', NULL, '{"userIds":["zoe","zoe@example.com"],"recipient":{"channel":"email","to":"zoe@example.com"}}', '{"sales-1":"bd99695d-fd18-484f-aef9-c92d45ed0b21","sales-2":"5159afc2-52a8-4aba-9318-5a383a2417c8","sales-3":"4dbeb9de-fd35-4ef9-b804-40f3b43a31da","checkouts":"0bac86c1-3606-4526-9300-d09de35f1331","verifications-0":"a0b5fde8-a769-493c-8d46-9cd5e6c8ca78","verifications-1":"9400a03c-fb00-48a0-83ab-02e99f8ea94c","operations-0":"efa897c7-f654-4ef0-8b9e-a3ac923d2453","operations-1":"59d2ca14-2201-43b5-8e49-3987b7d4b801","operations-2":"2a379080-c100-4ea0-921e-63cc495e2981","operations-3":"d19bda14-fd97-41ff-86b6-b785779dde67","operations-multi":"88b13480-e3ab-4631-a41a-d0032b2a42ce"}', 'earlier-jobs', NULL, NULL, '2026-12-31 19:38:46.142494+00');

INSERT INTO keylane.event_batches (id, "position", decided_at, count, events) OVERRIDING SYSTEM VALUE VALUES
	(1, 1, '2026-12-31 19:38:36.787+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.787Z","jobId":"01a2cd9c-81e7-8001-80ea-ad4a44203a99","key":"item:cap","sequence":1,"data":{"sku":"cap","total":50,"available":50,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(2, 2, '2026-12-31 19:38:36.832+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.832Z","jobId":"01a2cd9c-8588-8020-8b14-2233eb7ab2b8","key":"item:mug","sequence":2,"data":{"sku":"mug","total":9,"available":9,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(3, 3, '2026-12-31 19:38:36.845+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.845Z","jobId":"01a2cd9c-85aa-8002-85a2-a97cac911d56","key":"item:pin","sequence":3,"data":{"sku":"pin","total":9,"available":9,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(4, 4, '2026-12-31 19:38:36.855+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.855Z","jobId":"01a2cd9c-85b3-805f-8196-7761540a1071","key":"item:lamp","sequence":4,"data":{"sku":"lamp","total":2,"available":2,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(5, 5, '2026-12-31 19:38:36.865+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.865Z","jobId":"01a2cd9c-85be-8034-890a-bb3da42b4349","key":"item:vase","sequence":5,"data":{"sku":"vase","total":2,"available":2,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(6, 6, '2026-12-31 19:38:36.876+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.876Z","jobId":"01a2cd9c-85c7-8006-8ce5-6de5703a1ed9","key":"item:rare","sequence":6,"data":{"sku":"rare","total":3,"available":3,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(7, 7, '2026-12-31 19:38:36.888+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.888Z","jobId":"01a2cd9c-85d5-8014-8526-065c89d72bb8","key":"item:scarce","sequence":7,"data":{"sku":"scarce","total":3,"available":3,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(8, 8, '2026-12-31 19:38:36.897+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.897Z","jobId":"01a2cd9c-85de-8028-84a8-8698312d1c35","key":"item:tent","sequence":8,"data":{"sku":"tent","total":3,"available":3,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(9, 9, '2026-12-31 19:38:36.91+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.910Z","jobId":"01a2cd9c-85e8-800e-8ab0-f107add79316","key":"item:seat","sequence":9,"data":{"sku":"seat","total":1,"available":1,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(10, 10, '2026-12-31 19:38:36.93+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:36.930Z","jobId":"01a2cd9c-85f8-80be-81c6-7a2b054f40be","key":"item:tee","sequence":10,"data":{"sku":"tee","total":10,"available":10,"held":0,"sold":0,"perUserLimit":2,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false,"variants":[{"name":"M","total":5,"available":5,"held":0,"sold":0},{"name":"L","total":5,"available":5,"held":0,"sold":0}]}}'),
	(11, 11, '2026-12-31 19:38:36.942+00', 1, '{"type":"coupon.created","timestamp":"2026-12-31T19:38:36.942Z","jobId":"01a2cd9c-860a-8082-8d07-9a01924ff37a","key":"coupon:SAVE10","sequence":11,"data":{"code":"SAVE10","quantity":9,"available":9,"claimed":0,"redeemed":0,"perUserLimit":1,"opensAt":null,"closesAt":null,"disabled":false}}'),
	(12, 12, '2026-12-31 19:38:36.957+00', 1, '{"type":"coupon.claimed","timestamp":"2026-12-31T19:38:36.957Z","jobId":"01a2cd9c-8617-8082-8d06-6474e111f479","key":"coupon:SAVE10","sequence":12,"data":{"code":"SAVE10","userId":"ada","rank":1}}'),
	(13, 14, '2026-12-31 19:38:36.971+00', 2, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:36.971Z","jobId":"01a2cd9c-8626-8100-800d-b4aa067ddd85","key":"item:tee","sequence":13,"data":{"id":"01a2cd9c-862b-8100-800b-7f5c9936c12b","userId":"ada","lines":[{"sku":"tee","variant":"M","quantity":2}],"status":"confirmed","coupon":"SAVE10","createdAt":"2026-12-31T19:38:36.971Z","confirmedAt":"2026-12-31T19:38:36.971Z"}}
{"type":"coupon.redeemed","timestamp":"2026-12-31T19:38:36.971Z","jobId":"01a2cd9c-8626-8100-800d-b4aa067ddd85","key":"item:tee","sequence":13,"data":{"code":"SAVE10","userId":"ada","rank":1,"orderId":"01a2cd9c-862b-8100-800b-7f5c9936c12b"}}'),
	(14, 15, '2026-12-31 19:38:36.997+00', 1, '{"type":"order.held","timestamp":"2026-12-31T19:38:36.997Z","jobId":"01a2cd9c-8639-8028-84a0-f62e12378387","key":"item:tent","sequence":14,"data":{"id":"01a2cd9c-8645-8028-84a1-904acc3ef132","userId":"bo","lines":[{"sku":"tent","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:36.997Z","expiresAt":"2026-12-31T20:38:36.997Z"}}'),
	(15, 16, '2026-12-31 19:38:37.014+00', 1, '{"type":"order.held","timestamp":"2026-12-31T19:38:37.014Z","jobId":"01a2cd9c-8651-8034-890b-b80491ffa9bd","key":"item:vase","sequence":15,"data":{"id":"01a2cd9c-8656-8034-890e-d66d84176aaa","userId":"bo","lines":[{"sku":"vase","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:37.014Z","expiresAt":"2026-12-31T20:38:37.014Z"}}'),
	(16, 17, '2026-12-31 19:38:37.048+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:37.048Z","jobId":"01a2cd9c-866e-80ef-801d-1cefcb1acd1e","key":"item:desk","sequence":16,"data":{"sku":"desk","total":1,"available":1,"held":0,"sold":0,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}'),
	(20, 23, '2026-12-31 19:38:37.105+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.105Z","jobId":"01a2cd9c-86ae-80d0-84e9-eb7371f867b8","key":"item:drawn","sequence":20,"data":{"sku":"drawn","userId":"ann","quantity":1,"draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}'),
	(23, 26, '2026-12-31 19:38:37.143+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.143Z","jobId":"01a2cd9c-86d3-80d0-84e8-3ac29e28c707","key":"item:drawn","sequence":23,"data":{"sku":"drawn","userId":"dan","quantity":1,"draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}'),
	(24, 27, '2026-12-31 19:38:37.152+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.152Z","jobId":"01a2cd9c-86dd-80d0-84e3-d794fe149b9f","key":"item:drawn","sequence":24,"data":{"sku":"drawn","userId":"eve","quantity":1,"draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}'),
	(28, 34, '2026-12-31 19:38:37.205+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.205Z","jobId":"01a2cd9c-8710-8045-8907-714fe9bf4941","key":"item:raffle","sequence":28,"data":{"sku":"raffle","userId":"ben","quantity":1,"draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}'),
	(17, 20, '2026-12-31 19:38:37.065+00', 3, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.065Z","jobId":"01a2cd9c-8683-80ef-801e-ebfd1bb8f705","key":"item:desk","sequence":17,"data":{"sku":"desk","userId":"ann","quantity":1}}
{"type":"order.held","timestamp":"2026-12-31T19:38:37.065Z","jobId":"01a2cd9c-8683-80ef-801e-ebfd1bb8f705","key":"item:desk","sequence":17,"data":{"id":"01a2cd9c-868d-80ef-8016-0e8bd821f7e3","userId":"ann","lines":[{"sku":"desk","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:37.065Z","expiresAt":"2026-12-31T20:38:37.065Z"}}
{"type":"waitlist.offered","timestamp":"2026-12-31T19:38:37.065Z","jobId":"01a2cd9c-8683-80ef-801e-ebfd1bb8f705","key":"item:desk","sequence":17,"data":{"sku":"desk","userId":"ann","quantity":1,"orderId":"01a2cd9c-868d-80ef-8016-0e8bd821f7e3","offeredQuantity":1,"expiresAt":"2026-12-31T20:38:37.065Z"}}'),
	(18, 21, '2026-12-31 19:38:37.081+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.081Z","jobId":"01a2cd9c-8696-80ef-8015-2066217bb614","key":"item:desk","sequence":18,"data":{"sku":"desk","userId":"ben","quantity":1}}'),
	(19, 22, '2026-12-31 19:38:37.094+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:37.094Z","jobId":"01a2cd9c-86a2-80d0-84e8-16d3e0818fa1","key":"item:drawn","sequence":19,"data":{"sku":"drawn","total":1,"available":1,"held":0,"sold":0,"perUserLimit":null,"opensAt":"2027-01-01T19:38:37.089Z","closesAt":null,"limitGroup":null,"archived":false}}'),
	(21, 24, '2026-12-31 19:38:37.117+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.117Z","jobId":"01a2cd9c-86ba-80d0-84eb-6e79b2cb7561","key":"item:drawn","sequence":21,"data":{"sku":"drawn","userId":"ben","quantity":1,"draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}'),
	(22, 25, '2026-12-31 19:38:37.131+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.131Z","jobId":"01a2cd9c-86c8-80d0-84ed-66cb5a4cd086","key":"item:drawn","sequence":22,"data":{"sku":"drawn","userId":"cat","quantity":1,"draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}'),
	(25, 31, '2026-12-31 19:38:37.165+00', 4, '{"type":"item.changed","timestamp":"2026-12-31T19:38:37.165Z","jobId":"01a2cd9c-86e9-80d0-84ef-04c2b2b033e4","key":"item:drawn","sequence":25,"data":{"sku":"drawn","total":1,"available":1,"held":0,"sold":0,"waiting":5,"perUserLimit":null,"opensAt":null,"closesAt":null,"limitGroup":null,"archived":false}}
{"type":"waitlist.drawn","timestamp":"2026-12-31T19:38:37.165Z","jobId":"01a2cd9c-86e9-80d0-84ef-04c2b2b033e4","key":"item:drawn","sequence":25,"data":{"sku":"drawn","number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497","seed":"824e18ac82c6454909c2e89d04696253745cb9a0a115c19f937c7dcc854a69d6","drawnAt":"2026-12-31T19:38:37.161Z"}}
{"type":"order.held","timestamp":"2026-12-31T19:38:37.165Z","jobId":"01a2cd9c-86e9-80d0-84ef-04c2b2b033e4","key":"item:drawn","sequence":25,"data":{"id":"01a2cd9c-86f0-80d0-84ee-7855b7cacab1","userId":"ben","lines":[{"sku":"drawn","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:37.165Z","expiresAt":"2026-12-31T20:38:37.165Z"}}
{"type":"waitlist.offered","timestamp":"2026-12-31T19:38:37.165Z","jobId":"01a2cd9c-86e9-80d0-84ef-04c2b2b033e4","key":"item:drawn","sequence":25,"data":{"sku":"drawn","userId":"ben","quantity":1,"orderId":"01a2cd9c-86f0-80d0-84ee-7855b7cacab1","offeredQuantity":1,"expiresAt":"2026-12-31T20:38:37.165Z"}}'),
	(26, 32, '2026-12-31 19:38:37.181+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:37.181Z","jobId":"01a2cd9c-86f9-8045-8903-0001f926ce8d","key":"item:raffle","sequence":26,"data":{"sku":"raffle","total":1,"available":1,"held":0,"sold":0,"perUserLimit":null,"opensAt":"2027-01-01T19:38:37.175Z","closesAt":null,"limitGroup":null,"archived":false}}'),
	(27, 33, '2026-12-31 19:38:37.193+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.193Z","jobId":"01a2cd9c-8705-8045-890a-529db9448e22","key":"item:raffle","sequence":27,"data":{"sku":"raffle","userId":"ann","quantity":1,"draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}'),
	(29, 35, '2026-12-31 19:38:37.216+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.216Z","jobId":"01a2cd9c-871d-8045-8902-8e7f4c17d65c","key":"item:raffle","sequence":29,"data":{"sku":"raffle","userId":"cat","quantity":1,"draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}'),
	(30, 36, '2026-12-31 19:38:37.225+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.225Z","jobId":"01a2cd9c-8726-8045-8907-828d075989d0","key":"item:raffle","sequence":30,"data":{"sku":"raffle","userId":"dan","quantity":1,"draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}'),
	(31, 37, '2026-12-31 19:38:37.234+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:37.234Z","jobId":"01a2cd9c-872e-8045-890f-02c2e4d8d93b","key":"item:raffle","sequence":31,"data":{"sku":"raffle","userId":"eve","quantity":1,"draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}'),
	(32, 38, '2026-12-31 19:38:37.25+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:37.250Z","jobId":"01a2cd9c-873c-8001-80e1-08ac0814ddeb","key":"item:cap","sequence":32,"data":{"id":"01a2cd9c-8742-8001-80e8-c72964dc19fa","userId":"sent","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.250Z","confirmedAt":"2026-12-31T19:38:37.250Z"}}'),
	(34, 40, '2026-12-31 19:38:37.298+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.298Z","jobId":"01a2cd9c-8769-82ee-878e-a282de1e4098","key":"sms:+12025550101","sequence":34,"data":{"verificationId":"01a2cd9c-8772-82ee-878b-c21ac8f34657","channel":"sms","to":"+12025550101","purpose":"signup"}}'),
	(33, 39, '2026-12-31 19:38:37.265+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.265Z","jobId":"01a2cd9c-874d-8288-82d5-2805608f5f2d","key":"email:sent@example.com","sequence":33,"data":{"verificationId":"01a2cd9c-8752-8288-82dd-4087b6d95f1e","channel":"email","to":"sent@example.com","purpose":"signup"}}'),
	(35, 41, '2026-12-31 19:38:37.448+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:37.448Z","jobId":"01a2cd9c-8803-8001-80e7-032542e355a4","key":"item:cap","sequence":35,"data":{"id":"01a2cd9c-8808-8001-80eb-1ae9517b78e6","userId":"failed","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.448Z","confirmedAt":"2026-12-31T19:38:37.448Z"}}'),
	(36, 42, '2026-12-31 19:38:37.459+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.459Z","jobId":"01a2cd9c-880f-82bb-8f17-27ce452c0802","key":"email:failed@example.com","sequence":36,"data":{"verificationId":"01a2cd9c-8813-82bb-8f10-fea0a27f378f","channel":"email","to":"failed@example.com","purpose":"signup"}}'),
	(37, 43, '2026-12-31 19:38:37.469+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.469Z","jobId":"01a2cd9c-8819-8239-8219-4d41ed60443e","key":"sms:+12025550102","sequence":37,"data":{"verificationId":"01a2cd9c-881d-8239-8216-2dc9e102c004","channel":"sms","to":"+12025550102","purpose":"signup"}}'),
	(38, 44, '2026-12-31 19:38:37.55+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:37.550Z","jobId":"01a2cd9c-886b-8001-80e0-fe8fd4a6bcd7","key":"item:cap","sequence":38,"data":{"id":"01a2cd9c-886e-8001-80e5-915ef579cd87","userId":"retrying","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.550Z","confirmedAt":"2026-12-31T19:38:37.550Z"}}'),
	(39, 45, '2026-12-31 19:38:37.559+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.559Z","jobId":"01a2cd9c-8874-82ab-8ff4-90939f2416d3","key":"email:retrying@example.com","sequence":39,"data":{"verificationId":"01a2cd9c-8878-82ab-8ff0-2ba06b8b5d05","channel":"email","to":"retrying@example.com","purpose":"signup"}}'),
	(40, 46, '2026-12-31 19:38:37.57+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:37.570Z","jobId":"01a2cd9c-887f-827f-89dc-4d22ee7e86af","key":"sms:+12025550103","sequence":40,"data":{"verificationId":"01a2cd9c-8882-827f-89d1-300e22afe0e7","channel":"sms","to":"+12025550103","purpose":"signup"}}'),
	(41, 47, '2026-12-31 19:38:37.619+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:37.619Z","jobId":"01a2cd9c-88b0-8001-80e7-1e6c520c88c1","key":"item:cap","sequence":41,"data":{"id":"01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f","userId":"yuri","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.619Z","confirmedAt":"2026-12-31T19:38:37.619Z"}}'),
	(42, 48, '2026-12-31 19:38:37.638+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:37.638Z","jobId":"01a2cd9c-88bc-8001-80ea-dca745105ae2","key":"item:cap","sequence":42,"data":{"id":"01a2cd9c-88c7-8001-80e7-f50c58e3c967","userId":"zoe","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.638Z","confirmedAt":"2026-12-31T19:38:37.638Z"}}'),
	(43, 49, '2026-12-31 19:38:38.887+00', 1, '{"type":"coupon.claimed","timestamp":"2026-12-31T19:38:38.887Z","jobId":"01a2cd9c-8a08-8082-8d01-61385c18db8a","key":"coupon:SAVE10","sequence":49,"data":{"code":"SAVE10","userId":"bo","rank":2}}'),
	(44, 50, '2026-12-31 19:38:38.924+00', 1, '{"type":"coupon.claimed","timestamp":"2026-12-31T19:38:38.924Z","jobId":"01a2cd9c-8db8-8082-8d00-a2c64c6b99c0","key":"coupon:SAVE10","sequence":50,"data":{"code":"SAVE10","userId":"cy","rank":3}}'),
	(45, 51, '2026-12-31 19:38:38.935+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:38.935Z","jobId":"01a2cd9c-8dd2-8270-8f97-e78cb36f0902","key":"email:untried@example.com","sequence":51,"data":{"verificationId":"01a2cd9c-8dd8-8270-8f91-2d8bd21d53d7","channel":"email","to":"untried@example.com","purpose":"signup"}}'),
	(46, 52, '2026-12-31 19:38:38.946+00', 1, '{"type":"verification.requested","timestamp":"2026-12-31T19:38:38.946Z","jobId":"01a2cd9c-8ddf-827e-8ffe-a1d9c4a724d8","key":"sms:+12025550104","sequence":52,"data":{"verificationId":"01a2cd9c-8de2-827e-8ff5-d89f990d759b","channel":"sms","to":"+12025550104","purpose":"signup"}}'),
	(47, 53, '2026-12-31 19:38:42.488+00', 1, '{"type":"order.held","timestamp":"2026-12-31T19:38:42.488Z","jobId":"01a2cd9c-9bb5-8028-84a5-7104faeff408","key":"item:tent","sequence":89,"data":{"id":"01a2cd9c-9bb9-8028-84af-911d499643a1","userId":"shortHold","lines":[{"sku":"tent","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:42.488Z","expiresAt":"2026-12-31T19:39:12.488Z"}}'),
	(48, 54, '2026-12-31 19:38:42.501+00', 1, '{"type":"order.held","timestamp":"2026-12-31T19:38:42.501Z","jobId":"01a2cd9c-9bc1-8028-84a4-b8e0ebd3e483","key":"item:tent","sequence":90,"data":{"id":"01a2cd9c-9bc5-8028-84af-e2e09387de1c","userId":"shortHoldWithQueuedConfirm","lines":[{"sku":"tent","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:42.501Z","expiresAt":"2026-12-31T19:39:12.501Z"}}'),
	(56, 64, '2026-12-31 19:38:42.593+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.593Z","jobId":"01a2cd9c-9c1c-80b6-8ad4-7215456cf0b7","key":"item:opening","sequence":99,"data":{"sku":"opening","userId":"dan","quantity":1,"draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}'),
	(49, 57, '2026-12-31 19:38:42.514+00', 3, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.514Z","jobId":"01a2cd9c-9bcd-800e-8abb-7b11e1c6ee2e","key":"item:seat","sequence":92,"data":{"sku":"seat","userId":"ann","quantity":1}}
{"type":"order.held","timestamp":"2026-12-31T19:38:42.514Z","jobId":"01a2cd9c-9bcd-800e-8abb-7b11e1c6ee2e","key":"item:seat","sequence":92,"data":{"id":"01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b","userId":"ann","lines":[{"sku":"seat","quantity":1}],"status":"held","createdAt":"2026-12-31T19:38:42.514Z","expiresAt":"2026-12-31T19:39:12.514Z"}}
{"type":"waitlist.offered","timestamp":"2026-12-31T19:38:42.514Z","jobId":"01a2cd9c-9bcd-800e-8abb-7b11e1c6ee2e","key":"item:seat","sequence":92,"data":{"sku":"seat","userId":"ann","quantity":1,"orderId":"01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b","offeredQuantity":1,"expiresAt":"2026-12-31T19:39:12.514Z"}}'),
	(50, 58, '2026-12-31 19:38:42.528+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.528Z","jobId":"01a2cd9c-9bdd-800e-8ab8-cb846708de87","key":"item:seat","sequence":93,"data":{"sku":"seat","userId":"ben","quantity":1}}'),
	(51, 59, '2026-12-31 19:38:42.537+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.537Z","jobId":"01a2cd9c-9be6-800e-8ab8-a85664377dd4","key":"item:seat","sequence":94,"data":{"sku":"seat","userId":"cat","quantity":1}}'),
	(52, 60, '2026-12-31 19:38:42.546+00', 1, '{"type":"item.created","timestamp":"2026-12-31T19:38:42.546Z","jobId":"01a2cd9c-9bef-80b6-8adc-478e9fa7c0c9","key":"item:opening","sequence":95,"data":{"sku":"opening","total":1,"available":1,"held":0,"sold":0,"perUserLimit":null,"opensAt":"2026-12-31T19:39:12.541Z","closesAt":null,"limitGroup":null,"archived":false}}'),
	(53, 61, '2026-12-31 19:38:42.559+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.559Z","jobId":"01a2cd9c-9bfb-80b6-8ad5-d6adeda1b331","key":"item:opening","sequence":96,"data":{"sku":"opening","userId":"ann","quantity":1,"draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}'),
	(54, 62, '2026-12-31 19:38:42.573+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.573Z","jobId":"01a2cd9c-9c0a-80b6-8ade-67cb4af483c3","key":"item:opening","sequence":97,"data":{"sku":"opening","userId":"ben","quantity":1,"draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}'),
	(55, 63, '2026-12-31 19:38:42.582+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.582Z","jobId":"01a2cd9c-9c12-80b6-8ad9-6310d2331f51","key":"item:opening","sequence":98,"data":{"sku":"opening","userId":"cat","quantity":1,"draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}'),
	(58, 66, '2026-12-31 19:38:42.659+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:42.659Z","jobId":"01a2cd9c-9c60-8001-80e0-4a80150f9dd6","key":"item:cap","sequence":103,"data":{"id":"01a2cd9c-9c63-8001-80eb-cfca4ce3b802","userId":"hanging","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:42.659Z","confirmedAt":"2026-12-31T19:38:42.659Z"}}'),
	(59, 67, '2026-12-31 19:38:42.693+00', 1, '{"type":"order.confirmed","timestamp":"2026-12-31T19:38:42.693Z","jobId":"01a2cd9c-9c82-8001-80e6-a274e902a770","key":"item:cap","sequence":104,"data":{"id":"01a2cd9c-9c85-8001-80ed-92368b8caebf","userId":"untried","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:42.693Z","confirmedAt":"2026-12-31T19:38:42.693Z"}}'),
	(57, 65, '2026-12-31 19:38:42.605+00', 1, '{"type":"waitlist.joined","timestamp":"2026-12-31T19:38:42.605Z","jobId":"01a2cd9c-9c27-80b6-8adc-0e04e16c6dcd","key":"item:opening","sequence":100,"data":{"sku":"opening","userId":"eve","quantity":1,"draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}');

INSERT INTO keylane.event_log (head, pruned, complete_after, only_row) VALUES
	(67, 0, '2026-12-31 19:38:34.562853+00', true);

INSERT INTO keylane.holdings (units, user_id, sku, variant, order_ids) VALUES
	(2, 'ada', 'tee', 'M', '{01a2cd9c-862b-8100-800b-7f5c9936c12b}'),
	(1, 'bo', 'tent', '', '{01a2cd9c-8645-8028-84a1-904acc3ef132}'),
	(1, 'bo', 'vase', '', '{01a2cd9c-8656-8034-890e-d66d84176aaa}'),
	(1, 'ann', 'desk', '', '{01a2cd9c-868d-80ef-8016-0e8bd821f7e3}'),
	(1, 'ben', 'drawn', '', '{01a2cd9c-86f0-80d0-84ee-7855b7cacab1}'),
	(1, 'sent', 'cap', '', '{01a2cd9c-8742-8001-80e8-c72964dc19fa}'),
	(1, 'failed', 'cap', '', '{01a2cd9c-8808-8001-80eb-1ae9517b78e6}'),
	(1, 'retrying', 'cap', '', '{01a2cd9c-886e-8001-80e5-915ef579cd87}'),
	(1, 'zoe', 'cap', '', '{01a2cd9c-88c7-8001-80e7-f50c58e3c967}'),
	(1, 'erased:01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f', 'cap', '', '{01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f}'),
	(1, 'shortHold', 'tent', '', '{01a2cd9c-9bb9-8028-84af-911d499643a1}'),
	(1, 'shortHoldWithQueuedConfirm', 'tent', '', '{01a2cd9c-9bc5-8028-84af-e2e09387de1c}'),
	(1, 'ann', 'seat', '', '{01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b}'),
	(1, 'hanging', 'cap', '', '{01a2cd9c-9c63-8001-80eb-cfca4ce3b802}'),
	(1, 'untried', 'cap', '', '{01a2cd9c-9c85-8001-80ed-92368b8caebf}');

INSERT INTO keylane.items (sku, per_user_limit, opens_at, closes_at, limit_changed_at, archived, limit_group) VALUES
	('cap', NULL, NULL, NULL, NULL, false, NULL),
	('mug', NULL, NULL, NULL, NULL, false, NULL),
	('pin', NULL, NULL, NULL, NULL, false, NULL),
	('lamp', NULL, NULL, NULL, NULL, false, NULL),
	('vase', NULL, NULL, NULL, NULL, false, NULL),
	('rare', NULL, NULL, NULL, NULL, false, NULL),
	('scarce', NULL, NULL, NULL, NULL, false, NULL),
	('tent', NULL, NULL, NULL, NULL, false, NULL),
	('seat', NULL, NULL, NULL, NULL, false, NULL),
	('tee', 2, NULL, NULL, NULL, false, NULL),
	('desk', NULL, NULL, NULL, NULL, false, NULL),
	('drawn', NULL, NULL, NULL, NULL, false, NULL),
	('raffle', NULL, '2027-01-01 19:38:37.175+00', NULL, NULL, false, NULL),
	('opening', NULL, '2026-12-31 19:39:12.541+00', NULL, NULL, false, NULL);

INSERT INTO keylane.jobs (id, sequence, accepted_at, finished_at, idempotency, type, key, keys, status, outcome, input, meaning, version, withdrawn) VALUES
	('01a2cd9c-81e7-8001-80ea-ad4a44203a99', 1, '2026-12-31 19:38:35.879+00', '2026-12-31 19:38:36.787+00', NULL, 'item.create', 'item:cap', NULL, 'succeeded', '{"result":{"sku":"cap"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8588-8020-8b14-2233eb7ab2b8', 2, '2026-12-31 19:38:36.808+00', '2026-12-31 19:38:36.832+00', NULL, 'item.create', 'item:mug', NULL, 'succeeded', '{"result":{"sku":"mug"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85aa-8002-85a2-a97cac911d56', 3, '2026-12-31 19:38:36.842+00', '2026-12-31 19:38:36.845+00', NULL, 'item.create', 'item:pin', NULL, 'succeeded', '{"result":{"sku":"pin"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85b3-805f-8196-7761540a1071', 4, '2026-12-31 19:38:36.851+00', '2026-12-31 19:38:36.855+00', NULL, 'item.create', 'item:lamp', NULL, 'succeeded', '{"result":{"sku":"lamp"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85be-8034-890a-bb3da42b4349', 5, '2026-12-31 19:38:36.862+00', '2026-12-31 19:38:36.865+00', NULL, 'item.create', 'item:vase', NULL, 'succeeded', '{"result":{"sku":"vase"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85c7-8006-8ce5-6de5703a1ed9', 6, '2026-12-31 19:38:36.871+00', '2026-12-31 19:38:36.876+00', NULL, 'item.create', 'item:rare', NULL, 'succeeded', '{"result":{"sku":"rare"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85d5-8014-8526-065c89d72bb8', 7, '2026-12-31 19:38:36.885+00', '2026-12-31 19:38:36.888+00', NULL, 'item.create', 'item:scarce', NULL, 'succeeded', '{"result":{"sku":"scarce"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85de-8028-84a8-8698312d1c35', 8, '2026-12-31 19:38:36.894+00', '2026-12-31 19:38:36.897+00', NULL, 'item.create', 'item:tent', NULL, 'succeeded', '{"result":{"sku":"tent"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85e8-800e-8ab0-f107add79316', 9, '2026-12-31 19:38:36.904+00', '2026-12-31 19:38:36.91+00', NULL, 'item.create', 'item:seat', NULL, 'succeeded', '{"result":{"sku":"seat"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-85f8-80be-81c6-7a2b054f40be', 10, '2026-12-31 19:38:36.92+00', '2026-12-31 19:38:36.93+00', NULL, 'item.create', 'item:tee', NULL, 'succeeded', '{"result":{"sku":"tee"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-860a-8082-8d07-9a01924ff37a', 11, '2026-12-31 19:38:36.938+00', '2026-12-31 19:38:36.942+00', NULL, 'coupon.create', 'coupon:SAVE10', NULL, 'succeeded', '{"result":{"code":"SAVE10"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8617-8082-8d06-6474e111f479', 12, '2026-12-31 19:38:36.951+00', '2026-12-31 19:38:36.957+00', NULL, 'coupon.claim', 'coupon:SAVE10', NULL, 'succeeded', '{"result":{"code":"SAVE10","rank":1}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8626-8100-800d-b4aa067ddd85', 13, '2026-12-31 19:38:36.966+00', '2026-12-31 19:38:36.971+00', NULL, 'purchase', 'item:tee', '["item:tee","coupon:SAVE10"]', 'succeeded', '{"result":{"orderId":"01a2cd9c-862b-8100-800b-7f5c9936c12b","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8639-8028-84a0-f62e12378387', 14, '2026-12-31 19:38:36.985+00', '2026-12-31 19:38:36.997+00', NULL, 'purchase', 'item:tent', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-8645-8028-84a1-904acc3ef132","status":"held","expiresAt":"2026-12-31T20:38:36.997Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8651-8034-890b-b80491ffa9bd', 15, '2026-12-31 19:38:37.009+00', '2026-12-31 19:38:37.014+00', NULL, 'purchase', 'item:vase', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-8656-8034-890e-d66d84176aaa","status":"held","expiresAt":"2026-12-31T20:38:37.014Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-866e-80ef-801d-1cefcb1acd1e', 16, '2026-12-31 19:38:37.038+00', '2026-12-31 19:38:37.048+00', NULL, 'item.create', 'item:desk', NULL, 'succeeded', '{"result":{"sku":"desk"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8683-80ef-801e-ebfd1bb8f705', 17, '2026-12-31 19:38:37.059+00', '2026-12-31 19:38:37.065+00', NULL, 'waitlist.join', 'item:desk', NULL, 'succeeded', '{"result":{"status":"offered","orderId":"01a2cd9c-868d-80ef-8016-0e8bd821f7e3","offeredQuantity":1,"expiresAt":"2026-12-31T20:38:37.065Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8696-80ef-8015-2066217bb614', 18, '2026-12-31 19:38:37.078+00', '2026-12-31 19:38:37.081+00', NULL, 'waitlist.join', 'item:desk', NULL, 'succeeded', '{"result":{"status":"waiting"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86a2-80d0-84e8-16d3e0818fa1', 19, '2026-12-31 19:38:37.09+00', '2026-12-31 19:38:37.094+00', NULL, 'item.create', 'item:drawn', NULL, 'succeeded', '{"result":{"sku":"drawn"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86ae-80d0-84e9-eb7371f867b8', 20, '2026-12-31 19:38:37.102+00', '2026-12-31 19:38:37.105+00', NULL, 'waitlist.join', 'item:drawn', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86ba-80d0-84eb-6e79b2cb7561', 21, '2026-12-31 19:38:37.114+00', '2026-12-31 19:38:37.117+00', NULL, 'waitlist.join', 'item:drawn', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86c8-80d0-84ed-66cb5a4cd086', 22, '2026-12-31 19:38:37.128+00', '2026-12-31 19:38:37.131+00', NULL, 'waitlist.join', 'item:drawn', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86d3-80d0-84e8-3ac29e28c707', 23, '2026-12-31 19:38:37.139+00', '2026-12-31 19:38:37.143+00', NULL, 'waitlist.join', 'item:drawn', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86dd-80d0-84e3-d794fe149b9f', 24, '2026-12-31 19:38:37.149+00', '2026-12-31 19:38:37.152+00', NULL, 'waitlist.join', 'item:drawn', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"5aa2db5a80de4fa325656cbd0cfe611a901b37b066734b2c135fccaefc1fe497"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86e9-80d0-84ef-04c2b2b033e4', 25, '2026-12-31 19:38:37.161+00', '2026-12-31 19:38:37.165+00', NULL, 'item.change', 'item:drawn', NULL, 'succeeded', '{"result":{"sku":"drawn"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-86f9-8045-8903-0001f926ce8d', 26, '2026-12-31 19:38:37.177+00', '2026-12-31 19:38:37.181+00', NULL, 'item.create', 'item:raffle', NULL, 'succeeded', '{"result":{"sku":"raffle"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8705-8045-890a-529db9448e22', 27, '2026-12-31 19:38:37.189+00', '2026-12-31 19:38:37.193+00', NULL, 'waitlist.join', 'item:raffle', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8710-8045-8907-714fe9bf4941', 28, '2026-12-31 19:38:37.2+00', '2026-12-31 19:38:37.205+00', NULL, 'waitlist.join', 'item:raffle', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-871d-8045-8902-8e7f4c17d65c', 29, '2026-12-31 19:38:37.213+00', '2026-12-31 19:38:37.216+00', NULL, 'waitlist.join', 'item:raffle', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8726-8045-8907-828d075989d0', 30, '2026-12-31 19:38:37.222+00', '2026-12-31 19:38:37.225+00', NULL, 'waitlist.join', 'item:raffle', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-872e-8045-890f-02c2e4d8d93b', 31, '2026-12-31 19:38:37.23+00', '2026-12-31 19:38:37.234+00', NULL, 'waitlist.join', 'item:raffle', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"475cd8f83c84f3e81c3883e9d914ebe1b8ba5af5e399740121762ba0129975f2"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-873c-8001-80e1-08ac0814ddeb', 32, '2026-12-31 19:38:37.244+00', '2026-12-31 19:38:37.25+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-8742-8001-80e8-c72964dc19fa","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-874d-8288-82d5-2805608f5f2d', 33, '2026-12-31 19:38:37.261+00', '2026-12-31 19:38:37.265+00', NULL, 'verification.send', 'email:sent@example.com', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8752-8288-82dd-4087b6d95f1e","channel":"email","to":"sent@example.com","purpose":"signup","expiresAt":"2026-12-31T20:38:37.265Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8769-82ee-878e-a282de1e4098', 34, '2026-12-31 19:38:37.289+00', '2026-12-31 19:38:37.298+00', NULL, 'verification.send', 'sms:+12025550101', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8772-82ee-878b-c21ac8f34657","channel":"sms","to":"+12025550101","purpose":"signup","expiresAt":"2026-12-31T20:38:37.298Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8803-8001-80e7-032542e355a4', 35, '2026-12-31 19:38:37.443+00', '2026-12-31 19:38:37.448+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-8808-8001-80eb-1ae9517b78e6","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-880f-82bb-8f17-27ce452c0802', 36, '2026-12-31 19:38:37.455+00', '2026-12-31 19:38:37.459+00', NULL, 'verification.send', 'email:failed@example.com', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8813-82bb-8f10-fea0a27f378f","channel":"email","to":"failed@example.com","purpose":"signup","expiresAt":"2026-12-31T20:38:37.459Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8819-8239-8219-4d41ed60443e', 37, '2026-12-31 19:38:37.465+00', '2026-12-31 19:38:37.469+00', NULL, 'verification.send', 'sms:+12025550102', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-881d-8239-8216-2dc9e102c004","channel":"sms","to":"+12025550102","purpose":"signup","expiresAt":"2026-12-31T20:38:37.469Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-886b-8001-80e0-fe8fd4a6bcd7', 38, '2026-12-31 19:38:37.547+00', '2026-12-31 19:38:37.55+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-886e-8001-80e5-915ef579cd87","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8874-82ab-8ff4-90939f2416d3', 39, '2026-12-31 19:38:37.556+00', '2026-12-31 19:38:37.559+00', NULL, 'verification.send', 'email:retrying@example.com', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8878-82ab-8ff0-2ba06b8b5d05","channel":"email","to":"retrying@example.com","purpose":"signup","expiresAt":"2026-12-31T20:38:37.559Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-887f-827f-89dc-4d22ee7e86af', 40, '2026-12-31 19:38:37.567+00', '2026-12-31 19:38:37.57+00', NULL, 'verification.send', 'sms:+12025550103', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8882-827f-89d1-300e22afe0e7","channel":"sms","to":"+12025550103","purpose":"signup","expiresAt":"2026-12-31T20:38:37.570Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-88b0-8001-80e7-1e6c520c88c1', 41, '2026-12-31 19:38:37.616+00', '2026-12-31 19:38:37.619+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-88bc-8001-80ea-dca745105ae2', 42, '2026-12-31 19:38:37.628+00', '2026-12-31 19:38:37.638+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-88c7-8001-80e7-f50c58e3c967","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-88f4-82b6-8643-10d0252fff6f', 43, '2026-12-31 19:38:37.684+00', '2026-12-31 19:38:37.688+00', NULL, 'contact.register', 'email:zoe@example.com', NULL, 'succeeded', '{"result":{"channel":"email","to":"zoe@example.com"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-890e-834d-812b-74e44111da31', 44, '2026-12-31 19:38:37.71+00', '2026-12-31 19:38:37.722+00', NULL, 'top-up', 'wallet:late', NULL, 'failed', '{"error":"new row for relation \"wallets\" violates check constraint \"closed\""}', '{"wallet":"late","amount":300,"reference":"db1ab803-28bc-44ac-8e81-c86c4b900c17"}', NULL, 'z_aH4uvDzUm 6NRAU zzjZX UjZ6Z', NULL),
	('01a2cd9c-8928-8375-8d2f-03b8bc1de1ee', 45, '2026-12-31 19:38:37.736+00', '2026-12-31 19:38:37.743+00', NULL, 'top-up', 'wallet:later', NULL, 'failed', '{"error":"new row for relation \"wallets\" violates check constraint \"closed\""}', '{"wallet":"later","amount":100,"reference":"30a693e9-7564-40e8-ab98-c2f87844b367"}', NULL, 'z_aH4uvDzUm 6NRAU zzjZX UjZ6Z', NULL),
	('5ac00c89-9149-8375-8d2c-ed6ef7ca3c94', 46, '2026-12-31 19:38:37.736+00', '2026-12-31 19:38:37.775+00', '3537da95-1218-9c29-7459-759a29fbebbc', 'top-up', 'wallet:later', NULL, 'succeeded', '{"result":{"balance":100,"reference":"30a693e9-7564-40e8-ab98-c2f87844b367"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8957-834d-812e-8cbe66548f6f', 47, '2026-12-31 19:38:37.783+00', '2026-12-31 19:38:37.814+00', NULL, 'notify-once', 'wallet:late', NULL, 'failed', '{"error":"The bank answered 503"}', '{"wallet":"late","topics":["a","b"]}', NULL, 'X_A-sgQe2lx 6NRAU 8BOqS', NULL),
	('01a2cd9c-8980-8348-8763-d069e2d64353', 48, '2026-12-31 19:38:37.824+00', '2026-12-31 19:38:37.845+00', NULL, 'subscribe', 'wallet:yearly', NULL, 'succeeded', '{"result":{"followUp":"d3c4649d-d41d-8348-8768-239d72521491"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8a08-8082-8d01-61385c18db8a', 49, '2026-12-31 19:38:37.96+00', '2026-12-31 19:38:38.887+00', NULL, 'coupon.claim', 'coupon:SAVE10', NULL, 'succeeded', '{"result":{"code":"SAVE10","rank":2}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8db8-8082-8d00-a2c64c6b99c0', 50, '2026-12-31 19:38:38.904+00', '2026-12-31 19:38:38.924+00', NULL, 'coupon.claim', 'coupon:SAVE10', NULL, 'succeeded', '{"result":{"code":"SAVE10","rank":3}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8dd2-8270-8f97-e78cb36f0902', 51, '2026-12-31 19:38:38.93+00', '2026-12-31 19:38:38.935+00', NULL, 'verification.send', 'email:untried@example.com', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8dd8-8270-8f91-2d8bd21d53d7","channel":"email","to":"untried@example.com","purpose":"signup","expiresAt":"2026-12-31T20:38:38.935Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-8ddf-827e-8ffe-a1d9c4a724d8', 52, '2026-12-31 19:38:38.943+00', '2026-12-31 19:38:38.946+00', NULL, 'verification.send', 'sms:+12025550104', NULL, 'succeeded', '{"result":{"verificationId":"01a2cd9c-8de2-827e-8ff5-d89f990d759b","channel":"sms","to":"+12025550104","purpose":"signup","expiresAt":"2026-12-31T20:38:38.946Z","resendAfterSeconds":30}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-91a6-83e7-8a40-3a8d2013dbec', 53, '2026-12-31 19:38:39.91+00', '2026-12-31 19:38:39.915+00', NULL, 'deposit', 'wallet:locked', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-91b4-831e-8766-415709fcc713', 54, '2026-12-31 19:38:39.924+00', '2026-12-31 19:38:39.93+00', NULL, 'deposit', 'wallet:beside', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-91c2-8341-8667-3527c31a3b54', 55, '2026-12-31 19:38:39.938+00', '2026-12-31 19:38:39.942+00', NULL, 'deposit', 'wallet:payer', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-91cb-8325-83f2-4dffa1d69eef', 56, '2026-12-31 19:38:39.947+00', '2026-12-31 19:38:39.952+00', NULL, 'deposit', 'wallet:payee', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-91db-8313-8e8b-6bd5805f5ad2', 57, '2026-12-31 19:38:39.963+00', '2026-12-31 19:38:39.966+00', NULL, 'deposit', 'wallet:handled', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9550-83f7-818c-0300a4ea6f14', 70, '2026-12-31 19:38:40.848+00', '2026-12-31 19:38:40.852+00', NULL, 'deposit', 'wallet:unknown', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-95a6-8394-84ab-dff2b204a9f7', 72, '2026-12-31 19:38:40.934+00', '2026-12-31 19:38:40.94+00', NULL, 'deposit', 'wallet:unknownToFail', NULL, 'succeeded', '{"result":{"balance":10}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-95c2-8307-8430-a679e3d27083', 74, '2026-12-31 19:38:40.962+00', '2026-12-31 19:38:40.983+00', NULL, 'reward', 'wallet:rewarded', NULL, 'succeeded', '{"result":{"balance":5}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-960d-8002-85ae-4b6a8d0a9551', 84, '2026-12-31 19:38:41.037+00', '2026-12-31 19:38:42.169+00', NULL, 'purchase', 'item:pin', NULL, 'failed', '{"error":"Failed by an administrator"}', '{"sku":"pin","quantity":1,"userId":"hal"}', NULL, NULL, NULL),
	('01a2cd9c-9bb5-8028-84a5-7104faeff408', 89, '2026-12-31 19:38:42.485+00', '2026-12-31 19:38:42.488+00', NULL, 'purchase', 'item:tent', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-9bb9-8028-84af-911d499643a1","status":"held","expiresAt":"2026-12-31T19:39:12.488Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9bc1-8028-84a4-b8e0ebd3e483', 90, '2026-12-31 19:38:42.497+00', '2026-12-31 19:38:42.501+00', NULL, 'purchase', 'item:tent', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-9bc5-8028-84af-e2e09387de1c","status":"held","expiresAt":"2026-12-31T19:39:12.501Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9bcd-800e-8abb-7b11e1c6ee2e', 92, '2026-12-31 19:38:42.509+00', '2026-12-31 19:38:42.514+00', NULL, 'waitlist.join', 'item:seat', NULL, 'succeeded', '{"result":{"status":"offered","orderId":"01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b","offeredQuantity":1,"expiresAt":"2026-12-31T19:39:12.514Z"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9bdd-800e-8ab8-cb846708de87', 93, '2026-12-31 19:38:42.525+00', '2026-12-31 19:38:42.528+00', NULL, 'waitlist.join', 'item:seat', NULL, 'succeeded', '{"result":{"status":"waiting"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9be6-800e-8ab8-a85664377dd4', 94, '2026-12-31 19:38:42.534+00', '2026-12-31 19:38:42.537+00', NULL, 'waitlist.join', 'item:seat', NULL, 'succeeded', '{"result":{"status":"waiting"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9bef-80b6-8adc-478e9fa7c0c9', 95, '2026-12-31 19:38:42.543+00', '2026-12-31 19:38:42.546+00', NULL, 'item.create', 'item:opening', NULL, 'succeeded', '{"result":{"sku":"opening"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9bfb-80b6-8ad5-d6adeda1b331', 96, '2026-12-31 19:38:42.555+00', '2026-12-31 19:38:42.559+00', NULL, 'waitlist.join', 'item:opening', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c0a-80b6-8ade-67cb4af483c3', 97, '2026-12-31 19:38:42.57+00', '2026-12-31 19:38:42.573+00', NULL, 'waitlist.join', 'item:opening', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c12-80b6-8ad9-6310d2331f51', 98, '2026-12-31 19:38:42.578+00', '2026-12-31 19:38:42.582+00', NULL, 'waitlist.join', 'item:opening', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c1c-80b6-8ad4-7215456cf0b7', 99, '2026-12-31 19:38:42.588+00', '2026-12-31 19:38:42.593+00', NULL, 'waitlist.join', 'item:opening', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c27-80b6-8adc-0e04e16c6dcd', 100, '2026-12-31 19:38:42.599+00', '2026-12-31 19:38:42.605+00', NULL, 'waitlist.join', 'item:opening', NULL, 'succeeded', '{"result":{"status":"waiting","draw":{"number":1,"seedHash":"55ee076e7fd0fda50f52136a0a2b0d76a246ff2edb9e82eb7a2873effa1c82f5"}}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c36-8311-8ca7-79db1e7eb7f0', 102, '2026-12-31 19:38:42.614+00', '2026-12-31 19:38:42.625+00', NULL, 'subscribe', 'wallet:monthly', NULL, 'succeeded', '{"result":{"followUp":"d600c53b-1a0a-8311-8ca4-e80610a818dd"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c60-8001-80e0-4a80150f9dd6', 103, '2026-12-31 19:38:42.656+00', '2026-12-31 19:38:42.659+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-9c63-8001-80eb-cfca4ce3b802","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-9c82-8001-80e6-a274e902a770', 104, '2026-12-31 19:38:42.69+00', '2026-12-31 19:38:42.693+00', NULL, 'purchase', 'item:cap', NULL, 'succeeded', '{"result":{"orderId":"01a2cd9c-9c85-8001-80ed-92368b8caebf","status":"confirmed"}}', NULL, NULL, NULL, NULL),
	('01a2cd9c-a9cd-8324-83e1-84a938fb558b', 105, '2026-12-31 19:38:46.093+00', '2026-12-31 19:38:46.100998+00', NULL, 'deposit', 'wallet:untouched', NULL, 'rejected', '{"reason":"job_cancelled"}', NULL, NULL, NULL, true),
	('01a2cd9c-9cd8-805f-819b-7f0007a5613b', 106, '2026-12-31 19:38:42.776+00', '2026-12-31 19:38:46.110532+00', NULL, 'purchase', 'item:lamp', NULL, 'rejected', '{"reason":"job_cancelled"}', NULL, NULL, NULL, true);

INSERT INTO keylane.lanes (name, epoch, paused, takeovers) VALUES
	('sales-1', 1798745918839445, true, 0),
	('sales-0', 1798745918841450, false, 0),
	('sales-2', 1798745918858882, false, 0),
	('sales-3', 1798745918840637, false, 0),
	('checkouts', 1798745918841951, false, 0),
	('verifications-0', 1798745918848496, false, 0),
	('verifications-1', 1798745918842372, false, 0),
	('verifications-2', 1798745918864482, false, 0),
	('verifications-3', 1798745918861030, false, 0),
	('operations-0', 1798745918866897, false, 0),
	('operations-1', 1798745918857939, false, 0),
	('operations-2', 1798745918886195, false, 0),
	('operations-3', 1798745918884368, false, 0),
	('operations-multi', 1798745918884282, false, 0);

INSERT INTO keylane.migrations (id, name, batch, migration_time) VALUES
	(1, '001-engine', 1, '2026-12-31 19:38:34.598+00'),
	(2, '002-inventory', 1, '2026-12-31 19:38:34.608+00'),
	(3, '003-coupons', 1, '2026-12-31 19:38:34.613+00'),
	(4, '004-outbox', 1, '2026-12-31 19:38:34.618+00'),
	(5, '005-verification', 1, '2026-12-31 19:38:34.624+00'),
	(6, '006-delivery-subject', 1, '2026-12-31 19:38:34.625+00'),
	(7, '007-parking', 1, '2026-12-31 19:38:34.633+00'),
	(8, '008-shop', 1, '2026-12-31 19:38:34.65+00'),
	(9, '009-verification-limits', 1, '2026-12-31 19:38:34.657+00'),
	(10, '010-binding', 1, '2026-12-31 19:38:34.663+00'),
	(11, '011-operations', 1, '2026-12-31 19:38:34.666+00'),
	(12, '012-erasure', 1, '2026-12-31 19:38:34.669+00'),
	(13, '013-batch-cost', 1, '2026-12-31 19:38:34.674+00'),
	(14, '014-timers', 1, '2026-12-31 19:38:34.68+00'),
	(15, '015-waitlist', 1, '2026-12-31 19:38:34.692+00'),
	(16, '016-console', 1, '2026-12-31 19:38:34.696+00');

INSERT INTO keylane.migrations_lock (index, is_locked) VALUES
	(1, 0);

INSERT INTO keylane.operation_versions (name, version, "position") OVERRIDING SYSTEM VALUE VALUES
	('book-seats', '2P7WKFLnsCc', 1),
	('deposit', 'KkLC_ZqmUFt', 2),
	('empty', 'Bkx9XBvBdcw', 3),
	('notify', 'X_A-sgQe2lx', 4),
	('notify-hourly', 'X_A-sgQe2lx', 5),
	('notify-once', 'X_A-sgQe2lx', 6),
	('reward', 'Bkx9XBvBdcw', 7),
	('subscribe', 'YuJQ-91DtLv', 8),
	('top-up', 'z_aH4uvDzUm', 9),
	('transfer', 'r9eO4Kq2gXE', 10);

INSERT INTO keylane.order_lines (order_id, "position", quantity, sku, variant, returned) VALUES
	('01a2cd9c-862b-8100-800b-7f5c9936c12b', 0, 2, 'tee', 'M', 0),
	('01a2cd9c-8645-8028-84a1-904acc3ef132', 0, 1, 'tent', '', 0),
	('01a2cd9c-8656-8034-890e-d66d84176aaa', 0, 1, 'vase', '', 0),
	('01a2cd9c-868d-80ef-8016-0e8bd821f7e3', 0, 1, 'desk', '', 0),
	('01a2cd9c-86f0-80d0-84ee-7855b7cacab1', 0, 1, 'drawn', '', 0),
	('01a2cd9c-8742-8001-80e8-c72964dc19fa', 0, 1, 'cap', '', 0),
	('01a2cd9c-8808-8001-80eb-1ae9517b78e6', 0, 1, 'cap', '', 0),
	('01a2cd9c-886e-8001-80e5-915ef579cd87', 0, 1, 'cap', '', 0),
	('01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f', 0, 1, 'cap', '', 0),
	('01a2cd9c-88c7-8001-80e7-f50c58e3c967', 0, 1, 'cap', '', 0),
	('01a2cd9c-9bb9-8028-84af-911d499643a1', 0, 1, 'tent', '', 0),
	('01a2cd9c-9bc5-8028-84af-e2e09387de1c', 0, 1, 'tent', '', 0),
	('01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b', 0, 1, 'seat', '', 0),
	('01a2cd9c-9c63-8001-80eb-cfca4ce3b802', 0, 1, 'cap', '', 0),
	('01a2cd9c-9c85-8001-80ed-92368b8caebf', 0, 1, 'cap', '', 0);

INSERT INTO keylane.orders (id, job_id, created_at, expires_at, user_id, status, cart_version, metadata, confirmed_at, ended_at, coupon, created_in) VALUES
	('01a2cd9c-862b-8100-800b-7f5c9936c12b', '01a2cd9c-8626-8100-800d-b4aa067ddd85', '2026-12-31 19:38:36.971+00', NULL, 'ada', 'confirmed', NULL, NULL, NULL, NULL, 'SAVE10', '804'),
	('01a2cd9c-8645-8028-84a1-904acc3ef132', '01a2cd9c-8639-8028-84a0-f62e12378387', '2026-12-31 19:38:36.997+00', '2026-12-31 20:38:36.997+00', 'bo', 'held', NULL, NULL, NULL, NULL, NULL, '807'),
	('01a2cd9c-8656-8034-890e-d66d84176aaa', '01a2cd9c-8651-8034-890b-b80491ffa9bd', '2026-12-31 19:38:37.014+00', '2026-12-31 20:38:37.014+00', 'bo', 'held', NULL, NULL, NULL, NULL, NULL, '812'),
	('01a2cd9c-868d-80ef-8016-0e8bd821f7e3', '01a2cd9c-868d-80ef-8016-0e8bd821f7e3', '2026-12-31 19:38:37.065+00', '2026-12-31 20:38:37.065+00', 'ann', 'held', NULL, NULL, NULL, NULL, NULL, '826'),
	('01a2cd9c-86f0-80d0-84ee-7855b7cacab1', '01a2cd9c-86f0-80d0-84ee-7855b7cacab1', '2026-12-31 19:38:37.165+00', '2026-12-31 20:38:37.165+00', 'ben', 'held', NULL, NULL, NULL, NULL, NULL, '848'),
	('01a2cd9c-8742-8001-80e8-c72964dc19fa', '01a2cd9c-873c-8001-80e1-08ac0814ddeb', '2026-12-31 19:38:37.25+00', NULL, 'sent', 'confirmed', NULL, NULL, NULL, NULL, NULL, '867'),
	('01a2cd9c-8808-8001-80eb-1ae9517b78e6', '01a2cd9c-8803-8001-80e7-032542e355a4', '2026-12-31 19:38:37.448+00', NULL, 'failed', 'confirmed', NULL, NULL, NULL, NULL, NULL, '888'),
	('01a2cd9c-886e-8001-80e5-915ef579cd87', '01a2cd9c-886b-8001-80e0-fe8fd4a6bcd7', '2026-12-31 19:38:37.55+00', NULL, 'retrying', 'confirmed', NULL, NULL, NULL, NULL, NULL, '903'),
	('01a2cd9c-88c7-8001-80e7-f50c58e3c967', '01a2cd9c-88bc-8001-80ea-dca745105ae2', '2026-12-31 19:38:37.638+00', NULL, 'zoe', 'confirmed', NULL, NULL, NULL, NULL, NULL, '920'),
	('01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f', '01a2cd9c-88b0-8001-80e7-1e6c520c88c1', '2026-12-31 19:38:37.619+00', NULL, 'erased:01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f', 'confirmed', NULL, NULL, NULL, NULL, NULL, '919'),
	('01a2cd9c-9bb9-8028-84af-911d499643a1', '01a2cd9c-9bb5-8028-84a5-7104faeff408', '2026-12-31 19:38:42.488+00', '2026-12-31 19:39:12.488+00', 'shortHold', 'held', NULL, NULL, NULL, NULL, NULL, '1119'),
	('01a2cd9c-9bc5-8028-84af-e2e09387de1c', '01a2cd9c-9bc1-8028-84a4-b8e0ebd3e483', '2026-12-31 19:38:42.501+00', '2026-12-31 19:39:12.501+00', 'shortHoldWithQueuedConfirm', 'held', NULL, NULL, NULL, NULL, NULL, '1120'),
	('01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b', '01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b', '2026-12-31 19:38:42.514+00', '2026-12-31 19:39:12.514+00', 'ann', 'held', NULL, NULL, NULL, NULL, NULL, '1123'),
	('01a2cd9c-9c63-8001-80eb-cfca4ce3b802', '01a2cd9c-9c60-8001-80e0-4a80150f9dd6', '2026-12-31 19:38:42.659+00', NULL, 'hanging', 'confirmed', NULL, NULL, NULL, NULL, NULL, '1155'),
	('01a2cd9c-9c85-8001-80ed-92368b8caebf', '01a2cd9c-9c82-8001-80e6-a274e902a770', '2026-12-31 19:38:42.693+00', NULL, 'untried', 'confirmed', NULL, NULL, NULL, NULL, NULL, '1161');

INSERT INTO keylane.outbox (id, job_id, subject_id, created_at, expires_at, due_at, finished_at, claims, attempts, kind, status, queue, target, payload, error, traceparent) VALUES
	('01a2cd9c-860e-8ebe-80e3-ab28ca2b2a85', '01a2cd9c-860a-8082-8d07-9a01924ff37a', NULL, '2026-12-31 19:38:36.942+00', '2027-01-03 19:38:36.961+00', '2026-12-31 19:38:37.004967+00', '2026-12-31 19:38:37.004967+00', 1, 1, 'webhook', 'sent', 'webhook-partner', 'http://127.0.0.1:37463/hooks/partner', '{"id":"11","type":"coupon.created","timestamp":"2026-12-31T19:38:36.942Z","jobId":"01a2cd9c-860a-8082-8d07-9a01924ff37a","key":"coupon:SAVE10","sequence":11,"data":{"code":"SAVE10","quantity":9,"available":9,"claimed":0,"redeemed":0,"perUserLimit":1,"opensAt":null,"closesAt":null,"disabled":false}}', NULL, NULL),
	('01a2cd9c-862b-83f9-8730-269fbc34c820', '01a2cd9c-8626-8100-800d-b4aa067ddd85', NULL, '2026-12-31 19:38:36.971+00', '2027-01-03 19:38:37.007+00', '2026-12-31 19:38:37.031266+00', '2026-12-31 19:38:37.031266+00', 1, 1, 'webhook', 'sent', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"13","type":"order.confirmed","timestamp":"2026-12-31T19:38:36.971Z","jobId":"01a2cd9c-8626-8100-800d-b4aa067ddd85","key":"item:tee","sequence":13,"data":{"id":"01a2cd9c-862b-8100-800b-7f5c9936c12b","userId":"ada","lines":[{"sku":"tee","variant":"M","quantity":2}],"status":"confirmed","coupon":"SAVE10","createdAt":"2026-12-31T19:38:36.971Z","confirmedAt":"2026-12-31T19:38:36.971Z"}}', NULL, NULL),
	('01a2cd9c-861d-81a4-8834-9fe8ff637787', '01a2cd9c-8617-8082-8d06-6474e111f479', NULL, '2026-12-31 19:38:36.957+00', '2027-01-03 19:38:37.018+00', '2026-12-31 19:38:37.053189+00', '2026-12-31 19:38:37.053189+00', 1, 1, 'webhook', 'sent', 'webhook-partner', 'http://127.0.0.1:37463/hooks/partner', '{"id":"12","type":"coupon.claimed","timestamp":"2026-12-31T19:38:36.957Z","jobId":"01a2cd9c-8617-8082-8d06-6474e111f479","key":"coupon:SAVE10","sequence":12,"data":{"code":"SAVE10","userId":"ada","rank":1}}', NULL, NULL),
	('01a2cd9c-862b-896a-82ae-9c07a7f4408e', '01a2cd9c-8626-8100-800d-b4aa067ddd85', NULL, '2026-12-31 19:38:36.971+00', '2027-01-03 19:38:37.018+00', '2026-12-31 19:38:37.056303+00', '2026-12-31 19:38:37.056303+00', 1, 1, 'webhook', 'sent', 'webhook-partner', 'http://127.0.0.1:37463/hooks/partner', '{"id":"14","type":"coupon.redeemed","timestamp":"2026-12-31T19:38:36.971Z","jobId":"01a2cd9c-8626-8100-800d-b4aa067ddd85","key":"item:tee","sequence":13,"data":{"code":"SAVE10","userId":"ada","rank":1,"orderId":"01a2cd9c-862b-8100-800b-7f5c9936c12b"}}', NULL, NULL),
	('01a2cd9c-8742-8ae0-8c21-10a83f8df21d', '01a2cd9c-873c-8001-80e1-08ac0814ddeb', NULL, '2026-12-31 19:38:37.25+00', '2027-01-03 19:38:37.292+00', '2026-12-31 19:38:37.331362+00', '2026-12-31 19:38:37.331362+00', 1, 1, 'webhook', 'sent', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"38","type":"order.confirmed","timestamp":"2026-12-31T19:38:37.250Z","jobId":"01a2cd9c-873c-8001-80e1-08ac0814ddeb","key":"item:cap","sequence":32,"data":{"id":"01a2cd9c-8742-8001-80e8-c72964dc19fa","userId":"sent","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.250Z","confirmedAt":"2026-12-31T19:38:37.250Z"}}', NULL, NULL),
	('01a2cd9c-8772-82ee-878e-edd6d2d7423e', '01a2cd9c-8769-82ee-878e-a282de1e4098', '01a2cd9c-8772-82ee-878b-c21ac8f34657', '2026-12-31 19:38:37.298+00', '2026-12-31 20:38:37.298+00', '2026-12-31 19:38:37.332891+00', '2026-12-31 19:38:37.332891+00', 1, 1, 'sms', 'sent', 'sms-192ea0d8', '+12025550101', '{"sealed":"pjeYQj7azGtdxnKpo9zkwp-YrTaUyDTa9WSR9Njq87eCKg","locale":"en","purpose":"signup"}', NULL, NULL),
	('01a2cd9c-8752-8288-82dc-70851b730272', '01a2cd9c-874d-8288-82d5-2805608f5f2d', '01a2cd9c-8752-8288-82dd-4087b6d95f1e', '2026-12-31 19:38:37.265+00', '2026-12-31 20:38:37.265+00', '2026-12-31 19:38:37.420469+00', '2026-12-31 19:38:37.420469+00', 1, 1, 'email', 'sent', 'email-192ea0d8', 'sent@example.com', '{"sealed":"WdBFtYKEytzh_KEofpKej8WjI0GDIz7v845yhuFzTQhZlw","locale":"en","purpose":"signup"}', NULL, NULL),
	('01a2cd9c-8813-82bb-8f1d-2c82098005c2', '01a2cd9c-880f-82bb-8f17-27ce452c0802', '01a2cd9c-8813-82bb-8f10-fea0a27f378f', '2026-12-31 19:38:37.459+00', '2026-12-31 20:38:37.459+00', '2026-12-31 19:38:37.491457+00', '2026-12-31 19:38:37.491457+00', 1, 1, 'email', 'failed', 'email-192ea0d8', 'failed@example.com', '{"sealed":"Ocl1NvgjUYiW8Tf3G42gv84br51eAzlptakk_3ayMIYIrw","locale":"en","purpose":"signup"}', 'SMTP 550 at DATA', NULL),
	('01a2cd9c-881d-8239-8215-eaa590203133', '01a2cd9c-8819-8239-8219-4d41ed60443e', '01a2cd9c-881d-8239-8216-2dc9e102c004', '2026-12-31 19:38:37.469+00', '2026-12-31 20:38:37.469+00', '2026-12-31 19:38:37.501604+00', '2026-12-31 19:38:37.501604+00', 1, 1, 'sms', 'failed', 'sms-192ea0d8', '+12025550102', '{"sealed":"AWrAQyjc_wKxPLr8QPXCdsvAUTjrHcqNwapdr7iugy7F3Q","locale":"en","purpose":"signup"}', 'HTTP 400, Twilio error 21610', NULL),
	('01a2cd9c-8808-8e01-83a0-69ab0ad78c06', '01a2cd9c-8803-8001-80e7-032542e355a4', NULL, '2026-12-31 19:38:37.448+00', '2027-01-03 19:38:37.477+00', '2026-12-31 19:38:37.50723+00', '2026-12-31 19:38:37.50723+00', 1, 1, 'webhook', 'failed', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"41","type":"order.confirmed","timestamp":"2026-12-31T19:38:37.448Z","jobId":"01a2cd9c-8803-8001-80e7-032542e355a4","key":"item:cap","sequence":35,"data":{"id":"01a2cd9c-8808-8001-80eb-1ae9517b78e6","userId":"failed","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.448Z","confirmedAt":"2026-12-31T19:38:37.448Z"}}', 'HTTP 410', NULL),
	('01a2cd9c-8878-82ab-8ff9-e9998289a106', '01a2cd9c-8874-82ab-8ff4-90939f2416d3', '01a2cd9c-8878-82ab-8ff0-2ba06b8b5d05', '2026-12-31 19:38:37.559+00', '2026-12-31 20:38:37.559+00', '2026-12-31 19:38:38.407422+00', NULL, 1, 1, 'email', 'queued', 'email-192ea0d8', 'retrying@example.com', '{"sealed":"oh0OqFEyrZQnuKgTyk177hsyNJY-k-b3ACgWAsFvoSBabQ","locale":"en","purpose":"signup"}', 'SMTP 451 at DATA', NULL),
	('01a2cd9c-8882-827f-89d1-6745c9d9ec75', '01a2cd9c-887f-827f-89dc-4d22ee7e86af', '01a2cd9c-8882-827f-89d1-300e22afe0e7', '2026-12-31 19:38:37.57+00', '2026-12-31 20:38:37.57+00', '2026-12-31 19:38:38.475497+00', NULL, 1, 1, 'sms', 'queued', 'sms-192ea0d8', '+12025550103', '{"sealed":"LESTnT6CQvMQofw_2pJTOJr1jB4CzYteB74yp5ulCd_vGw","locale":"en","purpose":"signup"}', 'HTTP 500, Twilio error 20500', NULL),
	('01a2cd9c-88b3-8a2b-8731-f865b8f3d723', '01a2cd9c-88b0-8001-80e7-1e6c520c88c1', NULL, '2026-12-31 19:38:37.619+00', '2027-01-03 19:38:37.648+00', '2026-12-31 19:38:37.666162+00', '2026-12-31 19:38:37.666162+00', 1, 1, 'webhook', 'failed', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"47","type":"order.confirmed","timestamp":"2026-12-31T19:38:37.619Z","jobId":"01a2cd9c-88b0-8001-80e7-1e6c520c88c1","key":"item:cap","sequence":41,"data":{"id":"01a2cd9c-88b3-8001-80e8-cb1bd7f8b50f","userId":"yuri","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.619Z","confirmedAt":"2026-12-31T19:38:37.619Z"}}', 'HTTP 410', NULL),
	('01a2cd9c-88c6-8fea-89d3-712a9190b961', '01a2cd9c-88bc-8001-80ea-dca745105ae2', NULL, '2026-12-31 19:38:37.638+00', '2027-01-03 19:38:37.648+00', '2026-12-31 19:38:37.668595+00', '2026-12-31 19:38:37.668595+00', 1, 1, 'webhook', 'sent', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"48","type":"order.confirmed","timestamp":"2026-12-31T19:38:37.638Z","jobId":"01a2cd9c-88bc-8001-80ea-dca745105ae2","key":"item:cap","sequence":42,"data":{"id":"01a2cd9c-88c7-8001-80e7-f50c58e3c967","userId":"zoe","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.638Z","confirmedAt":"2026-12-31T19:38:37.638Z"}}', NULL, NULL),
	('01a2cd9c-8dd8-8270-8f90-ee1a64cc7d9b', '01a2cd9c-8dd2-8270-8f97-e78cb36f0902', '01a2cd9c-8dd8-8270-8f91-2d8bd21d53d7', '2026-12-31 19:38:38.935+00', '2026-12-31 20:38:38.935+00', '2026-12-31 19:38:38.933612+00', NULL, 0, 0, 'email', 'queued', 'email-192ea0d8', 'untried@example.com', '{"sealed":"sh37UiNbXR5fWbH8qan9swgj1Duve-ex9K23D8_2NSVBCw","locale":"en","purpose":"signup"}', NULL, NULL),
	('01a2cd9c-8de2-827e-8fff-c694fe3d026d', '01a2cd9c-8ddf-827e-8ffe-a1d9c4a724d8', '01a2cd9c-8de2-827e-8ff5-d89f990d759b', '2026-12-31 19:38:38.946+00', '2026-12-31 20:38:38.946+00', '2026-12-31 19:38:38.945021+00', NULL, 0, 0, 'sms', 'queued', 'sms-192ea0d8', '+12025550104', '{"sealed":"kojEki7z6u8LWVvy43p-IkO9-YInK9s-hwtgFihg12CPFw","locale":"en","purpose":"signup"}', NULL, NULL),
	('01a2cd9c-886e-8781-8739-5410e3947e67', '01a2cd9c-886b-8001-80e0-fe8fd4a6bcd7', NULL, '2026-12-31 19:38:37.55+00', '2027-01-03 19:38:37.585+00', '2026-12-31 19:38:44.044915+00', NULL, 3, 3, 'webhook', 'queued', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"44","type":"order.confirmed","timestamp":"2026-12-31T19:38:37.550Z","jobId":"01a2cd9c-886b-8001-80e0-fe8fd4a6bcd7","key":"item:cap","sequence":38,"data":{"id":"01a2cd9c-886e-8001-80e5-915ef579cd87","userId":"retrying","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:37.550Z","confirmedAt":"2026-12-31T19:38:37.550Z"}}', 'HTTP 503', NULL),
	('01a2cd9c-9c63-8878-8799-d709494ebd8e', '01a2cd9c-9c60-8001-80e0-4a80150f9dd6', NULL, '2026-12-31 19:38:42.659+00', '2027-01-03 19:38:42.673+00', '2026-12-31 19:39:02.68335+00', NULL, 1, 0, 'webhook', 'queued', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"66","type":"order.confirmed","timestamp":"2026-12-31T19:38:42.659Z","jobId":"01a2cd9c-9c60-8001-80e0-4a80150f9dd6","key":"item:cap","sequence":103,"data":{"id":"01a2cd9c-9c63-8001-80eb-cfca4ce3b802","userId":"hanging","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:42.659Z","confirmedAt":"2026-12-31T19:38:42.659Z"}}', NULL, NULL),
	('01a2cd9c-9c85-807a-828c-b0302d67adad', '01a2cd9c-9c82-8001-80e6-a274e902a770', NULL, '2026-12-31 19:38:42.693+00', '2027-01-03 19:38:42.701+00', '2026-12-31 19:38:42.702395+00', NULL, 0, 0, 'webhook', 'queued', 'webhook-11c390b946a1', 'http://127.0.0.1:37463/hooks', '{"id":"67","type":"order.confirmed","timestamp":"2026-12-31T19:38:42.693Z","jobId":"01a2cd9c-9c82-8001-80e6-a274e902a770","key":"item:cap","sequence":104,"data":{"id":"01a2cd9c-9c85-8001-80ed-92368b8caebf","userId":"untried","lines":[{"sku":"cap","quantity":1}],"status":"confirmed","createdAt":"2026-12-31T19:38:42.693Z","confirmedAt":"2026-12-31T19:38:42.693Z"}}', NULL, NULL);

INSERT INTO keylane.parked ("position", id, lane, type, accepted_at, bytes, request, error, retry_at, tries, started_by, expires_at, idempotency, claim, not_before, stop_with) OVERRIDING SYSTEM VALUE VALUES
	(16, '01a2cd9c-94e2-8034-890e-6a1bcef29d65', 'sales-0', 'purchase', '2026-12-31 19:38:40.738+00', 161, '{"id":"01a2cd9c-94e2-8034-890e-6a1bcef29d65","type":"purchase","keys":["item:vase"],"input":{"sku":"vase","quantity":1,"userId":"cy"},"acceptedAt":1798745920738}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(7, '01a2cd9c-9290-83e7-8a49-d81e917667d3', 'operations-0', 'deposit', '2026-12-31 19:38:40.144+00', 240, '{"id":"01a2cd9c-9290-83e7-8a49-d81e917667d3","type":"deposit","keys":["wallet:locked"],"input":{"wallet":"locked","cents":50},"acceptedAt":1798745920144,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G","expiresAt":1798745950143}', NULL, NULL, 0, '{}', '2026-12-31 19:39:10.143+00', NULL, NULL, NULL, NULL),
	(8, '01a2cd9c-92b6-83e7-8a4f-df734ad07196', 'operations-0', 'top-up', '2026-12-31 19:38:40.182+00', 273, '{"id":"01a2cd9c-92b6-83e7-8a4f-df734ad07196","type":"top-up","keys":["wallet:locked"],"input":{"wallet":"locked","amount":100,"reference":"cb9ae0f8-e9b4-45f9-ad79-28e4b05b9c07"},"acceptedAt":1798745920182,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z","expiresAt":1798832320182}', NULL, NULL, 0, '{}', '2027-01-01 19:38:40.182+00', NULL, NULL, NULL, NULL),
	(9, '01a2cd9c-92db-8400-8008-f0b02edd0d9c', 'operations-multi', 'transfer', '2026-12-31 19:38:40.219+00', 225, '{"id":"01a2cd9c-92db-8400-8008-f0b02edd0d9c","type":"transfer","keys":["wallet:locked","wallet:beside"],"input":{"from":"locked","to":"beside","cents":101},"acceptedAt":1798745920219,"version":"r9eO4Kq2gXE dYV6R Zj6hv ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(10, '01a2cd9c-92e4-831e-8762-b5f052bd584c', 'operations-2', 'deposit', '2026-12-31 19:38:40.228+00', 213, '{"id":"01a2cd9c-92e4-831e-8762-b5f052bd584c","type":"deposit","keys":["wallet:beside"],"input":{"wallet":"beside","cents":2},"acceptedAt":1798745920228,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(12, '01a2cd9c-93a6-8341-8669-85d823a855e8', 'operations-2', 'deposit', '2026-12-31 19:38:40.422+00', 211, '{"id":"01a2cd9c-93a6-8341-8669-85d823a855e8","type":"deposit","keys":["wallet:payer"],"input":{"wallet":"payer","cents":1},"acceptedAt":1798745920422,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(13, '01a2cd9c-93cf-8325-83fd-8b06ac644f39', 'operations-3', 'deposit', '2026-12-31 19:38:40.463+00', 211, '{"id":"01a2cd9c-93cf-8325-83fd-8b06ac644f39","type":"deposit","keys":["wallet:payee"],"input":{"wallet":"payee","cents":1},"acceptedAt":1798745920463,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(17, '01a2cd9c-9506-8034-890a-98cdde03f512', 'sales-0', 'order.cancel', '2026-12-31 19:38:40.774+00', 189, '{"id":"01a2cd9c-9506-8034-890a-98cdde03f512","type":"order.cancel","keys":["item:vase"],"input":{"orderId":"01a2cd9c-8656-8034-890e-d66d84176aaa"},"acceptedAt":1798745920774,"namesId":true}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(18, '01a2cd9c-952b-8100-800a-554638bff5fb', 'checkouts', 'checkout', '2026-12-31 19:38:40.811+00', 211, '{"id":"01a2cd9c-952b-8100-800a-554638bff5fb","type":"checkout","keys":["item:vase","item:pin"],"input":{"userId":"di","lines":[{"sku":"vase","quantity":1},{"sku":"pin","quantity":1}]},"acceptedAt":1798745920811}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(19, '01a2cd9c-955e-83f7-818e-4cda8d02d467', 'operations-0', 'empty', '2026-12-31 19:38:40.862+00', 172, '{"id":"01a2cd9c-955e-83f7-818e-4cda8d02d467","type":"empty","keys":["wallet:unknown"],"input":{"wallet":"unknown"},"acceptedAt":1798745920862,"version":"Bkx9XBvBdcw 6NRAU"}', 'It waits for a worker that knows this definition of the operation empty', NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(20, '01a2cd9c-9581-83f7-8181-d75d86008218', 'operations-0', 'deposit', '2026-12-31 19:38:40.897+00', 215, '{"id":"01a2cd9c-9581-83f7-8181-d75d86008218","type":"deposit","keys":["wallet:unknown"],"input":{"wallet":"unknown","cents":1},"acceptedAt":1798745920897,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(21, '01a2cd9c-95b2-8394-84a3-9061e7c250ca', 'operations-2', 'empty', '2026-12-31 19:38:40.946+00', 184, '{"id":"01a2cd9c-95b2-8394-84a3-9061e7c250ca","type":"empty","keys":["wallet:unknownToFail"],"input":{"wallet":"unknownToFail"},"acceptedAt":1798745920946,"version":"Bkx9XBvBdcw 6NRAU"}', 'It waits for a worker that knows this definition of the operation empty', NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(22, '01a2cd9c-95ba-8394-84a6-d1ae03b87baa', 'operations-2', 'deposit', '2026-12-31 19:38:40.954+00', 227, '{"id":"01a2cd9c-95ba-8394-84a6-d1ae03b87baa","type":"deposit","keys":["wallet:unknownToFail"],"input":{"wallet":"unknownToFail","cents":1},"acceptedAt":1798745920954,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(24, '01a2cd9c-95c7-8307-8438-46104217f78b', 'operations-3', 'deposit', '2026-12-31 19:38:40.967+00', 217, '{"id":"01a2cd9c-95c7-8307-8438-46104217f78b","type":"deposit","keys":["wallet:rewarded"],"input":{"wallet":"rewarded","cents":1},"acceptedAt":1798745920967,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(26, '01a2cd9c-9a7f-8359-8821-f6fa20cc4193', 'operations-2', 'notify', '2026-12-31 19:38:42.175+00', 218, '{"id":"01a2cd9c-9a7f-8359-8821-f6fa20cc4193","type":"notify","keys":["wallet:rested"],"input":{"wallet":"rested","topics":["balance","limit"]},"acceptedAt":1798745922175,"version":"X_A-sgQe2lx 6NRAU 8BOqS","task":true}', 'The bank answered 503', NULL, 1, '{}', NULL, NULL, NULL, '2026-12-31 19:39:02.216618+00', NULL),
	(23, '01a2cd9c-95c2-8307-8430-a679e3d27083', 'operations-3', 'reward', '2026-12-31 19:38:40.962+00', 175, '{"id":"01a2cd9c-95c2-8307-8430-a679e3d27083","type":"reward","keys":["wallet:rewarded"],"input":{"wallet":"rewarded"},"acceptedAt":1798745920962,"version":"Bkx9XBvBdcw 6NRAU"}', 'The work after its commit failed: The bank answered 503', '2026-12-31 19:38:43.011736+00', 7, '{}', NULL, NULL, NULL, NULL, NULL),
	(14, '01a2cd9c-93fb-8313-8e8a-3ea9d5f0929b', 'operations-0', 'top-up', '2026-12-31 19:38:40.507+00', 249, '{"id":"01a2cd9c-93fb-8313-8e8a-3ea9d5f0929b","type":"top-up","keys":["wallet:handled"],"input":{"wallet":"handled","amount":200,"reference":"e094f639-8697-4cf5-9ae5-34add29736df"},"acceptedAt":1798745920507,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}', 'canceling statement due to lock timeout', '2026-12-31 19:38:43.451544+00', 5, '{}', NULL, NULL, NULL, NULL, NULL),
	(11, '01a2cd9c-930b-8400-8009-7807ef7f28e5', 'operations-multi', 'transfer', '2026-12-31 19:38:40.267+00', 219, '{"id":"01a2cd9c-930b-8400-8009-7807ef7f28e5","type":"transfer","keys":["wallet:payer","wallet:payee"],"input":{"from":"payer","to":"payee","cents":4},"acceptedAt":1798745920267,"version":"r9eO4Kq2gXE dYV6R Zj6hv ksp9G"}', 'canceling statement due to lock timeout', '2026-12-31 19:38:42.859917+00', 4, '{}', NULL, NULL, NULL, NULL, NULL),
	(27, '01a2cd9c-9ac8-8359-882c-d8d97d72ed2c', 'operations-2', 'top-up', '2026-12-31 19:38:42.248+00', 247, '{"id":"01a2cd9c-9ac8-8359-882c-d8d97d72ed2c","type":"top-up","keys":["wallet:rested"],"input":{"wallet":"rested","amount":100,"reference":"0c07d215-7c7b-4fd2-aec4-14bdbb9f5f74"},"acceptedAt":1798745922248,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(28, '01a2cd9c-9aef-838c-8aa8-b1075b37b19e', 'operations-2', 'notify-hourly', '2026-12-31 19:38:42.287+00', 227, '{"id":"01a2cd9c-9aef-838c-8aa8-b1075b37b19e","type":"notify-hourly","keys":["wallet:resting"],"input":{"wallet":"resting","topics":["balance","limit"]},"acceptedAt":1798745922287,"version":"X_A-sgQe2lx 6NRAU 8BOqS","task":true}', 'The bank answered 503', NULL, 1, '{}', NULL, NULL, NULL, '2026-12-31 20:38:42.299525+00', NULL),
	(29, '01a2cd9c-9b15-838c-8aa0-6274e81bd369', 'operations-2', 'top-up', '2026-12-31 19:38:42.325+00', 249, '{"id":"01a2cd9c-9b15-838c-8aa0-6274e81bd369","type":"top-up","keys":["wallet:resting"],"input":{"wallet":"resting","amount":100,"reference":"599e17e1-a068-4ac6-9353-cefd2d1d13c8"},"acceptedAt":1798745922325,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(31, '01a2cd9c-9b42-83bc-82b1-f5722d06fe2b', 'operations-3', 'top-up', '2026-12-31 19:38:42.37+00', 249, '{"id":"01a2cd9c-9b42-83bc-82b1-f5722d06fe2b","type":"top-up","keys":["wallet:running"],"input":{"wallet":"running","amount":100,"reference":"c73437a7-c542-4d07-b5c0-8de84b6858e3"},"acceptedAt":1798745922370,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(33, '01a2cd9c-9b88-83cc-83e8-9e58953e0f78', 'operations-2', 'top-up', '2026-12-31 19:38:42.44+00', 247, '{"id":"01a2cd9c-9b88-83cc-83e8-9e58953e0f78","type":"top-up","keys":["wallet:toStop"],"input":{"wallet":"toStop","amount":100,"reference":"502b9725-dbb3-4eb6-a8b1-867f673936d3"},"acceptedAt":1798745922440,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(34, '01a2cd9c-9baa-83bc-82ba-33f5a8f1ac67', 'operations-3', 'notify', '2026-12-31 19:38:42.474+00', 209, '{"id":"01a2cd9c-9baa-83bc-82ba-33f5a8f1ac67","type":"notify","keys":["wallet:running"],"input":{"wallet":"running","topics":["next"]},"acceptedAt":1798745922474,"version":"X_A-sgQe2lx 6NRAU 8BOqS","task":true}', NULL, NULL, 0, '{}', NULL, NULL, NULL, NULL, NULL),
	(6, '1674d148-2d03-83e7-8a44-44af25fcd69e', 'operations-0', 'deposit', '2026-12-31 19:38:39.989+00', 315, '{"id":"1674d148-2d03-83e7-8a44-44af25fcd69e","type":"deposit","keys":["wallet:locked"],"input":{"wallet":"locked","cents":1},"acceptedAt":1798745919989,"idempotency":"9c05ce79-d0bf-e037-953b-11f168069e5a","meaning":"f2d20599-5eac-83e7-8a43-2e2f36998b75","actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}', 'canceling statement due to lock timeout', '2026-12-31 19:38:42.844652+00', 3, '{}', NULL, NULL, NULL, NULL, NULL),
	(30, '01a2cd9c-9b1d-83bc-82bd-aa480ebdff86', 'operations-3', 'notify', '2026-12-31 19:38:42.333+00', 220, '{"id":"01a2cd9c-9b1d-83bc-82bd-aa480ebdff86","type":"notify","keys":["wallet:running"],"input":{"wallet":"running","topics":["balance","limit"]},"acceptedAt":1798745922333,"version":"X_A-sgQe2lx 6NRAU 8BOqS","task":true}', NULL, NULL, 0, '{release-28769-a31129}', NULL, NULL, '7dee5624-e182-4dda-90df-8b72d7688ed1', '2026-12-31 19:38:48.560444+00', NULL),
	(32, '01a2cd9c-9b65-83cc-83ed-9b31330748a3', 'operations-2', 'notify', '2026-12-31 19:38:42.405+00', 218, '{"id":"01a2cd9c-9b65-83cc-83ed-9b31330748a3","type":"notify","keys":["wallet:toStop"],"input":{"wallet":"toStop","topics":["balance","limit"]},"acceptedAt":1798745922405,"version":"X_A-sgQe2lx 6NRAU 8BOqS","task":true}', NULL, NULL, 0, '{release-28769-a31129}', NULL, NULL, 'f3b11103-02e0-401e-8203-c8e4d9516f1d', '2026-12-31 19:38:48.560444+00', '{"status":"rejected","outcome":{"reason":"job_cancelled"}}'),
	(15, '01a2cd9c-9442-8034-8909-4ae7d1b8b339', 'sales-0', 'purchase', '2026-12-31 19:38:40.578+00', 162, '{"id":"01a2cd9c-9442-8034-8909-4ae7d1b8b339","type":"purchase","keys":["item:vase"],"input":{"sku":"vase","quantity":1,"userId":"ada"},"acceptedAt":1798745920578}', 'canceling statement due to lock timeout', '2026-12-31 19:38:42.815007+00', 2, '{}', NULL, NULL, NULL, NULL, NULL);

INSERT INTO keylane.parked_keys (family, key, "position", turn) VALUES
	('operations', 'wallet:locked', 6, 1),
	('operations', 'wallet:locked', 7, 2),
	('operations', 'wallet:locked', 8, 3),
	('operations', 'wallet:beside', 9, 1),
	('operations', 'wallet:locked', 9, 4),
	('operations', 'wallet:beside', 10, 2),
	('operations', 'wallet:payee', 11, 1),
	('operations', 'wallet:payer', 11, 1),
	('operations', 'wallet:payer', 12, 2),
	('operations', 'wallet:payee', 13, 2),
	('operations', 'wallet:handled', 14, 1),
	('sales', 'item:vase', 15, 1),
	('sales', 'item:vase', 16, 2),
	('sales', 'item:vase', 17, 3),
	('sales', 'item:pin', 18, 1),
	('sales', 'item:vase', 18, 4),
	('operations', 'wallet:unknown', 19, 1),
	('operations', 'wallet:unknown', 20, 2),
	('operations', 'wallet:unknownToFail', 21, 1),
	('operations', 'wallet:unknownToFail', 22, 2),
	('operations', 'wallet:rewarded', 23, 1),
	('operations', 'wallet:rewarded', 24, 2),
	('operations', 'wallet:rested', 26, 1),
	('operations', 'wallet:rested', 27, 2),
	('operations', 'wallet:resting', 28, 1),
	('operations', 'wallet:resting', 29, 2),
	('operations', 'wallet:running', 30, 1),
	('operations', 'wallet:running', 31, 2),
	('operations', 'wallet:toStop', 32, 1),
	('operations', 'wallet:toStop', 33, 2),
	('operations', 'wallet:running', 34, 3);

INSERT INTO keylane.stock (sku, variant, "position", total, available, held, sold, shortfall, counted_at, counted, waiting, wanted) VALUES
	('mug', '', 0, 9, 9, 0, 0, 0, NULL, NULL, 0, 0),
	('pin', '', 0, 9, 9, 0, 0, 0, NULL, NULL, 0, 0),
	('lamp', '', 0, 2, 2, 0, 0, 0, NULL, NULL, 0, 0),
	('rare', '', 0, 3, 3, 0, 0, 0, NULL, NULL, 0, 0),
	('scarce', '', 0, 3, 3, 0, 0, 0, NULL, NULL, 0, 0),
	('tee', 'L', 1, 5, 5, 0, 0, 0, NULL, NULL, 0, 0),
	('tee', 'M', 0, 5, 3, 0, 2, 0, NULL, NULL, 0, 0),
	('vase', '', 0, 2, 1, 1, 0, 0, NULL, NULL, 0, 0),
	('desk', '', 0, 1, 0, 1, 0, 0, NULL, NULL, 1, 1),
	('drawn', '', 0, 1, 0, 1, 0, 0, NULL, NULL, 4, 4),
	('raffle', '', 0, 1, 1, 0, 0, 0, NULL, NULL, 5, 5),
	('tent', '', 0, 3, 0, 3, 0, 0, NULL, NULL, 0, 0),
	('seat', '', 0, 1, 0, 1, 0, 0, NULL, NULL, 2, 2),
	('opening', '', 0, 1, 1, 0, 0, 0, NULL, NULL, 5, 5),
	('cap', '', 0, 50, 43, 0, 7, 0, NULL, NULL, 0, 0);

INSERT INTO keylane.stock_moves (moved_at, units, sku, variant) VALUES
	('2026-12-31 19:38:36.971+00', -2, 'tee', 'M'),
	('2026-12-31 19:38:37.25+00', -1, 'cap', ''),
	('2026-12-31 19:38:37.448+00', -1, 'cap', ''),
	('2026-12-31 19:38:37.55+00', -1, 'cap', ''),
	('2026-12-31 19:38:37.619+00', -1, 'cap', ''),
	('2026-12-31 19:38:37.638+00', -1, 'cap', ''),
	('2026-12-31 19:38:42.659+00', -1, 'cap', ''),
	('2026-12-31 19:38:42.693+00', -1, 'cap', '');

INSERT INTO keylane.timers (id, family, run_at, "position", idempotency, request) OVERRIDING SYSTEM VALUE VALUES
	('01a2cd9c-8646-8028-84a1-ee7d5770e11f', 'sales', '2026-12-31 20:38:37.997+00', 1, NULL, '{"id":"01a2cd9c-8646-8028-84a1-ee7d5770e11f","type":"holds.expire","keys":["item:tent"],"input":{"keys":["item:tent"],"orderIds":["01a2cd9c-8645-8028-84a1-904acc3ef132"]},"acceptedAt":1798745916998,"internal":true}'),
	('01a2cd9c-8656-8034-8900-5f73b290cf60', 'sales', '2026-12-31 20:38:38.014+00', 2, NULL, '{"id":"01a2cd9c-8656-8034-8900-5f73b290cf60","type":"holds.expire","keys":["item:vase"],"input":{"keys":["item:vase"],"orderIds":["01a2cd9c-8656-8034-890e-d66d84176aaa"]},"acceptedAt":1798745917014,"internal":true}'),
	('01a2cd9c-868d-80ef-8016-4c122000b774', 'sales', '2026-12-31 20:38:38.065+00', 3, NULL, '{"id":"01a2cd9c-868d-80ef-8016-4c122000b774","type":"holds.expire","keys":["item:desk"],"input":{"keys":["item:desk"],"orderIds":["01a2cd9c-868d-80ef-8016-0e8bd821f7e3"]},"acceptedAt":1798745917069,"internal":true}'),
	('01a2cd9c-86b2-80d0-84ed-d0f1b8141283', 'sales', '2027-01-01 19:38:37.089+00', 4, NULL, '{"id":"01a2cd9c-86b2-80d0-84ed-d0f1b8141283","type":"waitlist.advance","keys":["item:drawn"],"input":{"sku":"drawn"},"acceptedAt":1798745917107,"internal":true}'),
	('01a2cd9c-86f1-80d0-84e6-eba0041f4bc1', 'sales', '2026-12-31 20:38:38.165+00', 5, NULL, '{"id":"01a2cd9c-86f1-80d0-84e6-eba0041f4bc1","type":"holds.expire","keys":["item:drawn"],"input":{"keys":["item:drawn"],"orderIds":["01a2cd9c-86f0-80d0-84ee-7855b7cacab1"]},"acceptedAt":1798745917169,"internal":true}'),
	('01a2cd9c-870a-8045-8906-bb1a4b00c783', 'sales', '2027-01-01 19:38:37.175+00', 6, NULL, '{"id":"01a2cd9c-870a-8045-8906-bb1a4b00c783","type":"waitlist.advance","keys":["item:raffle"],"input":{"sku":"raffle"},"acceptedAt":1798745917194,"internal":true}'),
	('01a2cd9c-88fd-8001-80e3-b79c0297c36c', 'sales', '2027-01-01 19:38:37.692+00', 7, NULL, '{"id":"01a2cd9c-88fd-8001-80e3-b79c0297c36c","type":"purchase","keys":["item:cap"],"input":{"sku":"cap","quantity":1,"userId":"zoe"},"acceptedAt":1798745917693}'),
	('d3c4649d-d41d-8348-8768-239d72521491', 'operations', '2027-01-01 19:38:37.822+00', 8, NULL, '{"id":"d3c4649d-d41d-8348-8768-239d72521491","type":"top-up","keys":["wallet:yearly"],"input":{"wallet":"yearly","amount":700,"reference":"5ab9ce82-c270-4aa8-be51-4412ad847be6"},"acceptedAt":1798745917847,"idempotency":"40c24ae0-f9c8-bf32-1a16-082cc0bf8dc1","meaning":"579a526e-a5fb-8348-8761-fdbe2d67435e","version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}'),
	('38f4c845-6378-83fb-8197-38f20034e406', 'operations', '2027-01-01 19:38:37.856+00', 9, '1d9283d8-48ea-941a-ce1f-e0d2378ef8b7', '{"id":"38f4c845-6378-83fb-8197-38f20034e406","type":"top-up","keys":["wallet:saver"],"input":{"wallet":"saver","amount":100,"reference":"95469712-6fcc-4fea-a823-d434823cbed7"},"acceptedAt":1798745917858,"idempotency":"1d9283d8-48ea-941a-ce1f-e0d2378ef8b7","meaning":"0a82d5a3-0d3c-83fb-819f-4fc1ba9a103c","version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}'),
	('01a2cd9c-9bba-8028-84ae-21b1df3d19b7', 'sales', '2026-12-31 19:39:13.488+00', 10, NULL, '{"id":"01a2cd9c-9bba-8028-84ae-21b1df3d19b7","type":"holds.expire","keys":["item:tent"],"input":{"keys":["item:tent"],"orderIds":["01a2cd9c-9bb9-8028-84af-911d499643a1"]},"acceptedAt":1798745922490,"internal":true}'),
	('01a2cd9c-9bc5-8028-84af-55324b4ab7fa', 'sales', '2026-12-31 19:39:13.501+00', 11, NULL, '{"id":"01a2cd9c-9bc5-8028-84af-55324b4ab7fa","type":"holds.expire","keys":["item:tent"],"input":{"keys":["item:tent"],"orderIds":["01a2cd9c-9bc5-8028-84af-e2e09387de1c"]},"acceptedAt":1798745922501,"internal":true}'),
	('01a2cd9c-9bd5-800e-8ab2-42d32fc17100', 'sales', '2026-12-31 19:39:13.514+00', 12, NULL, '{"id":"01a2cd9c-9bd5-800e-8ab2-42d32fc17100","type":"holds.expire","keys":["item:seat"],"input":{"keys":["item:seat"],"orderIds":["01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b"]},"acceptedAt":1798745922517,"internal":true}'),
	('01a2cd9c-9c01-80b6-8ad6-2bee676d1dfd', 'sales', '2026-12-31 19:39:12.541+00', 13, NULL, '{"id":"01a2cd9c-9c01-80b6-8ad6-2bee676d1dfd","type":"waitlist.advance","keys":["item:opening"],"input":{"sku":"opening"},"acceptedAt":1798745922561,"internal":true}'),
	('d600c53b-1a0a-8311-8ca4-e80610a818dd', 'operations', '2026-12-31 19:39:12.612+00', 14, NULL, '{"id":"d600c53b-1a0a-8311-8ca4-e80610a818dd","type":"top-up","keys":["wallet:monthly"],"input":{"wallet":"monthly","amount":700,"reference":"841629e8-32d8-4c2b-900c-4e0a89d1d192"},"acceptedAt":1798745922628,"idempotency":"97969d17-8e7f-f471-4001-3808f9998cc8","meaning":"379d86e0-44e9-8311-8ca9-1057e25555fe","version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}'),
	('01a2cd9c-9c54-8322-883e-9ef094ebfb2a', 'operations', '2026-12-31 19:39:13.643+00', 15, NULL, '{"id":"01a2cd9c-9c54-8322-883e-9ef094ebfb2a","type":"deposit","keys":["wallet:due"],"input":{"wallet":"due","cents":1},"acceptedAt":1798745922644,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G"}'),
	('01a2cd9c-9c59-8322-883b-ab24d252609a', 'operations', '2026-12-31 19:39:12.648+00', 16, NULL, '{"id":"01a2cd9c-9c59-8322-883b-ab24d252609a","type":"top-up","keys":["wallet:due"],"input":{"wallet":"due","amount":100,"reference":"b74f1946-758e-4e59-94dc-242157b5fde1"},"acceptedAt":1798745922649,"version":"z_aH4uvDzUm 6NRAU zzjZX UjZ6Z"}'),
	('01a2cd9c-9c5c-8322-8835-c767cb1651c6', 'operations', '2026-12-31 19:39:12.651+00', 17, NULL, '{"id":"01a2cd9c-9c5c-8322-8835-c767cb1651c6","type":"deposit","keys":["wallet:due"],"input":{"wallet":"due","cents":50},"acceptedAt":1798745922652,"actor":"admin-82007d29","version":"KkLC_ZqmUFt 6NRAU ksp9G","expiresAt":1798745953651}'),
	('01a2cd9c-9cd4-805f-8196-deed244c47c4', 'sales', '2026-12-31 19:38:43.771+00', 18, NULL, '{"id":"01a2cd9c-9cd4-805f-8196-deed244c47c4","type":"purchase","keys":["item:lamp"],"input":{"sku":"lamp","quantity":1,"userId":"copied"},"acceptedAt":1798745922772}');

INSERT INTO keylane.verifications (id, recipient, purpose, status, code, wrong_attempts, max_attempts, sends_per_hour, sent_at, resend_at, expires_at, verified_at, consumed_at, pass_id, job_id) VALUES
	('01a2cd9c-8752-8288-82dd-4087b6d95f1e', 'email:sent@example.com', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"WdBFtYKEytzh_KEofpKej8WjI0GDIz7v845yhuFzTQhZlw","digest":"iDIZnBhLu4l_JwfjWxbmm7UF8_BQw3DmeeUKmIl9m1E"}', 0, 5, 5, '{"2026-12-31 19:38:37.265+00"}', '2026-12-31 19:39:07.265+00', '2026-12-31 20:38:37.265+00', NULL, NULL, NULL, '01a2cd9c-874d-8288-82d5-2805608f5f2d'),
	('01a2cd9c-8772-82ee-878b-c21ac8f34657', 'sms:+12025550101', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"pjeYQj7azGtdxnKpo9zkwp-YrTaUyDTa9WSR9Njq87eCKg","digest":"8BYpOVH2lM0b0jfpkmRzVm1thaxn9yix-VN17lSlQPY"}', 0, 5, 5, '{"2026-12-31 19:38:37.298+00"}', '2026-12-31 19:39:07.298+00', '2026-12-31 20:38:37.298+00', NULL, NULL, NULL, '01a2cd9c-8769-82ee-878e-a282de1e4098'),
	('01a2cd9c-8813-82bb-8f10-fea0a27f378f', 'email:failed@example.com', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"Ocl1NvgjUYiW8Tf3G42gv84br51eAzlptakk_3ayMIYIrw","digest":"tKSh6aU7M608VGViGwBur22o3a8ysEHHEHRg85GEYN4"}', 0, 5, 5, '{"2026-12-31 19:38:37.459+00"}', '2026-12-31 19:39:07.459+00', '2026-12-31 20:38:37.459+00', NULL, NULL, NULL, '01a2cd9c-880f-82bb-8f17-27ce452c0802'),
	('01a2cd9c-881d-8239-8216-2dc9e102c004', 'sms:+12025550102', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"AWrAQyjc_wKxPLr8QPXCdsvAUTjrHcqNwapdr7iugy7F3Q","digest":"rsDesLxaFaQiOf9bOxOR8JCNBZYux_LVZiRz7AS0rUw"}', 0, 5, 5, '{"2026-12-31 19:38:37.469+00"}', '2026-12-31 19:39:07.469+00', '2026-12-31 20:38:37.469+00', NULL, NULL, NULL, '01a2cd9c-8819-8239-8219-4d41ed60443e'),
	('01a2cd9c-8878-82ab-8ff0-2ba06b8b5d05', 'email:retrying@example.com', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"oh0OqFEyrZQnuKgTyk177hsyNJY-k-b3ACgWAsFvoSBabQ","digest":"VFHF47YtMQi9U5RoexEpPo_qyNBivpElIYJo56k8X3g"}', 0, 5, 5, '{"2026-12-31 19:38:37.559+00"}', '2026-12-31 19:39:07.559+00', '2026-12-31 20:38:37.559+00', NULL, NULL, NULL, '01a2cd9c-8874-82ab-8ff4-90939f2416d3'),
	('01a2cd9c-8882-827f-89d1-300e22afe0e7', 'sms:+12025550103', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"LESTnT6CQvMQofw_2pJTOJr1jB4CzYteB74yp5ulCd_vGw","digest":"OjXMcty0z0_ykKdtxBrxmBU7lBNICbamZ-GkwtA6IoI"}', 0, 5, 5, '{"2026-12-31 19:38:37.57+00"}', '2026-12-31 19:39:07.57+00', '2026-12-31 20:38:37.57+00', NULL, NULL, NULL, '01a2cd9c-887f-827f-89dc-4d22ee7e86af'),
	('01a2cd9c-8dd8-8270-8f91-2d8bd21d53d7', 'email:untried@example.com', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"sh37UiNbXR5fWbH8qan9swgj1Duve-ex9K23D8_2NSVBCw","digest":"RoPhXHESD6dNFqaDXwSTPBveQ52HqEqSTbfoGNbFQcU"}', 0, 5, 5, '{"2026-12-31 19:38:38.935+00"}', '2026-12-31 19:39:08.935+00', '2026-12-31 20:38:38.935+00', NULL, NULL, NULL, '01a2cd9c-8dd2-8270-8f97-e78cb36f0902'),
	('01a2cd9c-8de2-827e-8ff5-d89f990d759b', 'sms:+12025550104', 'signup', 'pending', '{"secretId":"192ea0d8","sealed":"kojEki7z6u8LWVvy43p-IkO9-YInK9s-hwtgFihg12CPFw","digest":"LGUijQnUngasMiA3Y0ax-bNQ7qV1SNnmpltRstVh1Vg"}', 0, 5, 5, '{"2026-12-31 19:38:38.946+00"}', '2026-12-31 19:39:08.946+00', '2026-12-31 20:38:38.946+00', NULL, NULL, NULL, '01a2cd9c-8ddf-827e-8ffe-a1d9c4a724d8');

INSERT INTO keylane.waitlist_buckets (bucket, waiting, sku, variant) VALUES
	(0, 1, 'desk', ''),
	(871, 1, 'drawn', ''),
	(948, 1, 'drawn', ''),
	(657, 1, 'drawn', ''),
	(537, 1, 'drawn', ''),
	(501, 1, 'raffle', ''),
	(606, 1, 'raffle', ''),
	(202, 1, 'raffle', ''),
	(992, 1, 'raffle', ''),
	(444, 1, 'raffle', ''),
	(0, 2, 'seat', ''),
	(157, 1, 'opening', ''),
	(794, 1, 'opening', ''),
	(517, 1, 'opening', ''),
	(923, 1, 'opening', ''),
	(812, 1, 'opening', '');

INSERT INTO keylane.waitlist_draws (sku, number, first_bucket, seed, drawn_at) VALUES
	('drawn', 1, 0, '824e18ac82c6454909c2e89d04696253745cb9a0a115c19f937c7dcc854a69d6', '2026-12-31 19:38:37.161+00'),
	('raffle', 1, 0, '23e068e1395e8a460abb388033c97c1cf1f83e08b32854c72735949561a40575', NULL),
	('opening', 1, 0, '819c0876ac314422651ad09f78ef8b75447da7294ad8dd083b7a8996b6c230f2', NULL);

INSERT INTO keylane.waitlist_entries (joined_at, offered_at, order_id, bucket, draw, quantity, hold_seconds, user_id, sku, variant, ticket) VALUES
	('2026-12-31 19:38:37.065+00', '2026-12-31 19:38:37.065+00', '01a2cd9c-868d-80ef-8016-0e8bd821f7e3', 0, NULL, 1, 3600, 'ann', 'desk', '', '00000000000000'),
	('2026-12-31 19:38:37.081+00', NULL, NULL, 0, NULL, 1, 3600, 'ben', 'desk', '', '00000000000001'),
	('2026-12-31 19:38:37.105+00', NULL, NULL, 871, 1, 1, 3600, 'ann', 'drawn', '', 'd9f8341416aa7d857d722a7ab866dd09921f98f32475803bc10ef81bb49fcabc'),
	('2026-12-31 19:38:37.131+00', NULL, NULL, 948, 1, 1, 3600, 'cat', 'drawn', '', 'ed26c1f8e42ca9a5a7efec177f27aed527a7d6582188c07351151ff282f06aa2'),
	('2026-12-31 19:38:37.143+00', NULL, NULL, 657, 1, 1, 3600, 'dan', 'drawn', '', 'a45c3bfc991a4cf0120de204141d7453fdfbce0d07c8f42df95f7c44ad7a8f4b'),
	('2026-12-31 19:38:37.152+00', NULL, NULL, 537, 1, 1, 3600, 'eve', 'drawn', '', '865db4c9c8f3cd5fc1af1225038c42228452a99fac4056e43fa660a008d7d393'),
	('2026-12-31 19:38:37.117+00', '2026-12-31 19:38:37.165+00', '01a2cd9c-86f0-80d0-84ee-7855b7cacab1', 152, 1, 1, 3600, 'ben', 'drawn', '', '260c0a511a340228ff7c8b7edea69c25c64220c3db1969b44ca0f6c5697b2571'),
	('2026-12-31 19:38:37.193+00', NULL, NULL, 501, 1, 1, 3600, 'ann', 'raffle', '', '7d6e94c43484f260816790733d914325a8e72e13f0fc17175d579a366ecea781'),
	('2026-12-31 19:38:37.205+00', NULL, NULL, 606, 1, 1, 3600, 'ben', 'raffle', '', '979b79f722919ee31f74e68d9708dd597d4c28ca1460f967e8715f8cccca7824'),
	('2026-12-31 19:38:37.216+00', NULL, NULL, 202, 1, 1, 3600, 'cat', 'raffle', '', '32aeaf34570c066228ea3016c20e8adf20e9b556266d88657a03be27f36aec73'),
	('2026-12-31 19:38:37.225+00', NULL, NULL, 992, 1, 1, 3600, 'dan', 'raffle', '', 'f82eccfbd29fed87bce7d1e518ab73545520d69563cd0cf789862461a9633eee'),
	('2026-12-31 19:38:37.234+00', NULL, NULL, 444, 1, 1, 3600, 'eve', 'raffle', '', '6f309923cddc03608fdba72f78d430295be8c7783f1c520384c0d3d12f73264f'),
	('2026-12-31 19:38:42.514+00', '2026-12-31 19:38:42.514+00', '01a2cd9c-9bd4-800e-8ab3-2bcda3f6e81b', 0, NULL, 1, 30, 'ann', 'seat', '', '00000000000000'),
	('2026-12-31 19:38:42.528+00', NULL, NULL, 0, NULL, 1, 3600, 'ben', 'seat', '', '00000000000001'),
	('2026-12-31 19:38:42.537+00', NULL, NULL, 0, NULL, 1, 3600, 'cat', 'seat', '', '00000000000002'),
	('2026-12-31 19:38:42.559+00', NULL, NULL, 157, 1, 1, 3600, 'ann', 'opening', '', '277ac01b66b8e158aea8e7e00edba54278a56b1abf48cd85499ed57720638467'),
	('2026-12-31 19:38:42.573+00', NULL, NULL, 794, 1, 1, 3600, 'ben', 'opening', '', 'c68dd5db45c670c39c3a143a94651e08c5a6da5cec1920a7e48aa49860f78dad'),
	('2026-12-31 19:38:42.582+00', NULL, NULL, 517, 1, 1, 3600, 'cat', 'opening', '', '8168b4ee3f05aae9ded5ce47980382dc11eadde52834261edaad4650d632fbbf'),
	('2026-12-31 19:38:42.593+00', NULL, NULL, 923, 1, 1, 3600, 'dan', 'opening', '', 'e6d5a49f99d3cee0e1148c4673768f11a54d1ee8b4e02c4301b57858656b0f5d'),
	('2026-12-31 19:38:42.605+00', NULL, NULL, 812, 1, 1, 3600, 'eve', 'opening', '', 'cb34e39ff7362624918f9680f87f200993a40f19a0b461ed24969c5948dce4c7');

INSERT INTO keylane.waitlists (sku, tail, cleared_below, wake_at) VALUES
	('desk', 2, 0, NULL),
	('drawn', 1048576, 0, '2027-01-01 19:38:37.089+00'),
	('raffle', 1048576, 0, '2027-01-01 19:38:37.175+00'),
	('seat', 3, 0, NULL),
	('opening', 1048576, 0, '2026-12-31 19:39:12.541+00');

INSERT INTO keylane.webhooks (name, target, "position", replayed_at, busy_until) VALUES
	('11c390b946a1', 'http://127.0.0.1:37463/hooks', 67, NULL, '-infinity'),
	('partner', 'http://127.0.0.1:37463/hooks/partner', 48, NULL, '-infinity');

INSERT INTO public.wallets (id, cents) VALUES
	('later', 100),
	('locked', 10),
	('beside', 10),
	('payer', 10),
	('payee', 10),
	('handled', 10),
	('unknown', 10),
	('unknownToFail', 10),
	('rewarded', 5);

SELECT pg_catalog.setval('keylane.admin_changes_id_seq', 45, true);

SELECT pg_catalog.setval('keylane.decisions', 106, true);

SELECT pg_catalog.setval('keylane.event_batches_id_seq', 59, true);

SELECT pg_catalog.setval('keylane.migrations_id_seq', 16, true);

SELECT pg_catalog.setval('keylane.migrations_lock_index_seq', 1, true);

SELECT pg_catalog.setval('keylane.operation_versions_position_seq', 31, true);

SELECT pg_catalog.setval('keylane.parked_position_seq', 35, true);

SELECT pg_catalog.setval('keylane.timers_position_seq', 19, true);

ALTER TABLE ONLY keylane.admin_changes
    ADD CONSTRAINT admin_changes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.allowances
    ADD CONSTRAINT allowances_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.claims
    ADD CONSTRAINT claims_pkey PRIMARY KEY (code, rank);

ALTER TABLE ONLY keylane.contacts
    ADD CONSTRAINT contacts_pkey PRIMARY KEY (recipient);

ALTER TABLE ONLY keylane.coupons
    ADD CONSTRAINT coupons_pkey PRIMARY KEY (code);

ALTER TABLE ONLY keylane.delivery_queues
    ADD CONSTRAINT delivery_queues_pkey PRIMARY KEY (name);

ALTER TABLE ONLY keylane.deployment
    ADD CONSTRAINT deployment_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY keylane.ended_sessions
    ADD CONSTRAINT ended_sessions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.event_log
    ADD CONSTRAINT event_log_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY keylane.holdings
    ADD CONSTRAINT holdings_pkey PRIMARY KEY (user_id, sku, variant);

ALTER TABLE ONLY keylane.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (sku);

ALTER TABLE ONLY keylane.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (name);

ALTER TABLE ONLY keylane.limit_locks
    ADD CONSTRAINT limit_locks_pkey PRIMARY KEY (limit_group, buyer);

ALTER TABLE ONLY keylane.migrations_lock
    ADD CONSTRAINT migrations_lock_pkey PRIMARY KEY (index);

ALTER TABLE ONLY keylane.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.operation_versions
    ADD CONSTRAINT operation_versions_pkey PRIMARY KEY (name, version);

ALTER TABLE ONLY keylane.order_lines
    ADD CONSTRAINT order_lines_pkey PRIMARY KEY (order_id, "position");

ALTER TABLE ONLY keylane.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.parked
    ADD CONSTRAINT parked_id_key UNIQUE (id);

ALTER TABLE ONLY keylane.parked_keys
    ADD CONSTRAINT parked_keys_pkey PRIMARY KEY (family, key, "position");

ALTER TABLE ONLY keylane.parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY ("position");

ALTER TABLE ONLY keylane.sms_minutes
    ADD CONSTRAINT sms_minutes_pkey PRIMARY KEY (minute);

ALTER TABLE ONLY keylane.stock
    ADD CONSTRAINT stock_pkey PRIMARY KEY (sku, variant);

ALTER TABLE ONLY keylane.timers
    ADD CONSTRAINT timers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (id);

ALTER TABLE ONLY keylane.waitlist_buckets
    ADD CONSTRAINT waitlist_buckets_pkey PRIMARY KEY (sku, variant, bucket);

ALTER TABLE ONLY keylane.waitlist_draws
    ADD CONSTRAINT waitlist_draws_pkey PRIMARY KEY (sku, number);

ALTER TABLE ONLY keylane.waitlist_entries
    ADD CONSTRAINT waitlist_entries_pkey PRIMARY KEY (user_id, sku);

ALTER TABLE ONLY keylane.waitlists
    ADD CONSTRAINT waitlists_pkey PRIMARY KEY (sku);

ALTER TABLE ONLY keylane.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.seat_bookings
    ADD CONSTRAINT seat_bookings_pkey PRIMARY KEY (show, seat);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_pkey PRIMARY KEY (job_id);

ALTER TABLE ONLY public.wallets
    ADD CONSTRAINT wallets_pkey PRIMARY KEY (id);

CREATE INDEX admin_changes_by_actor ON keylane.admin_changes USING btree (actor, id);

CREATE INDEX admin_changes_by_key ON keylane.admin_changes USING btree (key, id);

CREATE INDEX allowances_expiring ON keylane.allowances USING btree (expires_at);

CREATE UNIQUE INDEX binding_only_row ON keylane.binding USING btree ((true));

CREATE INDEX claims_by_order ON keylane.claims USING btree (order_id) WHERE (order_id IS NOT NULL);

CREATE INDEX claims_by_user ON keylane.claims USING btree (user_id, code);

CREATE INDEX erasures_open ON keylane.erasures USING btree (requested_at) WHERE (finished_at IS NULL);

CREATE UNIQUE INDEX event_batches_numbered ON keylane.event_batches USING btree ("position") WHERE ("position" IS NOT NULL);

CREATE UNIQUE INDEX event_batches_unnumbered ON keylane.event_batches USING btree (id) WHERE ("position" IS NULL);

CREATE INDEX items_by_limit_group ON keylane.items USING btree (limit_group) WHERE (limit_group IS NOT NULL);

CREATE INDEX jobs_failed ON keylane.jobs USING btree (sequence) WHERE (status = 'failed'::text);

CREATE INDEX jobs_finished ON keylane.jobs USING btree (finished_at);

CREATE UNIQUE INDEX jobs_idempotency ON keylane.jobs USING btree (idempotency) WHERE (idempotency IS NOT NULL);

CREATE INDEX order_lines_by_sku ON keylane.order_lines USING btree (sku, order_id);

CREATE INDEX orders_by_cart ON keylane.orders USING btree (split_part(cart_version, '.'::text, 1)) WHERE (cart_version IS NOT NULL);

CREATE INDEX orders_by_status ON keylane.orders USING btree (status, id) WHERE (status <> 'confirmed'::text);

CREATE INDEX orders_by_user ON keylane.orders USING btree (user_id, id);

CREATE UNIQUE INDEX orders_cart_bought_once ON keylane.orders USING btree (cart_version) WHERE (cart_version IS NOT NULL);

CREATE INDEX outbox_by_job ON keylane.outbox USING btree (job_id);

CREATE INDEX outbox_by_status ON keylane.outbox USING btree (status, id);

CREATE INDEX outbox_by_subject ON keylane.outbox USING btree (subject_id) WHERE (subject_id IS NOT NULL);

CREATE INDEX outbox_due ON keylane.outbox USING btree (queue, ((attempts > 0)), due_at) WHERE (status = 'queued'::text);

CREATE INDEX outbox_expiring ON keylane.outbox USING btree (expires_at) WHERE (status = 'queued'::text);

CREATE INDEX outbox_finished ON keylane.outbox USING btree (finished_at) WHERE (finished_at IS NOT NULL);

CREATE INDEX outbox_with_error ON keylane.outbox USING btree (id) WHERE (error IS NOT NULL);

CREATE INDEX parked_by_lane ON keylane.parked USING btree (lane, "position");

CREATE INDEX parked_expiring ON keylane.parked USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE INDEX parked_idempotency ON keylane.parked USING btree (idempotency, "position") WHERE (idempotency IS NOT NULL);

CREATE INDEX parked_keys_by_position ON keylane.parked_keys USING btree ("position");

CREATE INDEX parked_stuck ON keylane.parked USING btree (retry_at) WHERE (retry_at IS NOT NULL);

CREATE INDEX parked_with_error ON keylane.parked USING btree (lane, "position") WHERE (error IS NOT NULL);

CREATE INDEX stock_moves_by_age ON keylane.stock_moves USING btree (moved_at);

CREATE INDEX stock_moves_by_stock ON keylane.stock_moves USING btree (sku, variant, moved_at);

CREATE INDEX timers_due ON keylane.timers USING btree (family, run_at, "position");

CREATE UNIQUE INDEX timers_idempotency ON keylane.timers USING btree (idempotency) WHERE (idempotency IS NOT NULL);

CREATE UNIQUE INDEX verifications_by_pass ON keylane.verifications USING btree (pass_id) WHERE (pass_id IS NOT NULL);

CREATE INDEX verifications_by_recipient ON keylane.verifications USING btree (recipient, expires_at);

CREATE INDEX verifications_expiring ON keylane.verifications USING btree (expires_at);

CREATE UNIQUE INDEX verifications_one_pending ON keylane.verifications USING btree (recipient, purpose) WHERE (status = 'pending'::text);

CREATE INDEX waitlist_entrants ON keylane.waitlist_entries USING btree (sku, draw, user_id) WHERE ((offered_at IS NULL) AND (draw IS NOT NULL));

CREATE INDEX waitlist_offered ON keylane.waitlist_entries USING btree (sku, variant, bucket, ticket) WHERE (offered_at IS NOT NULL);

CREATE INDEX waitlist_offers_by_age ON keylane.waitlist_entries USING btree (offered_at) WHERE (offered_at IS NOT NULL);

CREATE INDEX waitlist_waiting ON keylane.waitlist_entries USING btree (sku, variant, bucket, ticket) WHERE (offered_at IS NULL);

CREATE TRIGGER gone AFTER DELETE ON keylane.waitlist_entries REFERENCING OLD TABLE AS entries FOR EACH STATEMENT EXECUTE FUNCTION keylane.count_waiting();

CREATE TRIGGER holdings AFTER UPDATE OF returned ON keylane.order_lines FOR EACH ROW EXECUTE FUNCTION keylane.follow_return();

CREATE TRIGGER holdings AFTER UPDATE OF status, user_id ON keylane.orders FOR EACH ROW WHEN (((old.user_id <> new.user_id) OR ((old.status = ANY (ARRAY['held'::text, 'confirmed'::text])) <> (new.status = ANY (ARRAY['held'::text, 'confirmed'::text]))))) EXECUTE FUNCTION keylane.follow_order();

CREATE TRIGGER joined AFTER INSERT ON keylane.waitlist_entries REFERENCING NEW TABLE AS entries FOR EACH STATEMENT EXECUTE FUNCTION keylane.count_waiting();

ALTER TABLE ONLY keylane.stock
    ADD CONSTRAINT stock_sku_fkey FOREIGN KEY (sku) REFERENCES keylane.items(sku);

ALTER TABLE ONLY keylane.waitlist_draws
    ADD CONSTRAINT waitlist_draws_sku_fkey FOREIGN KEY (sku) REFERENCES keylane.items(sku);

ALTER TABLE ONLY keylane.waitlists
    ADD CONSTRAINT waitlists_sku_fkey FOREIGN KEY (sku) REFERENCES keylane.items(sku);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_payee_fkey FOREIGN KEY (payee) REFERENCES public.wallets(id);

ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_payer_fkey FOREIGN KEY (payer) REFERENCES public.wallets(id);
