export const binding = `
-- By Redis's clock, when a process last saw this database together with its queues.
alter table keylane.deployment add column alive_at bigint not null default 0;

-- A row with no events stands for all positions that a restore may have forgotten.
alter table keylane.event_batches alter count type bigint;

-- Ties this database to one set of queues in Redis. It has no primary key, so that pg_repack,
-- which would copy the row, leaves it alone.
create table keylane.binding (
  queues uuid,
  -- Where processes have found those queues.
  addresses text[] not null default '{}',
  -- The run of the server that the queues were last known to belong to.
  run text,
  -- Where, and in which transaction, the row was written. A dump keeps this but not the row's
  -- xmin, so a restored row gives itself away.
  stamp text
);
create unique index binding_only_row on keylane.binding ((true));
alter table keylane.binding replica identity full;
insert into keylane.binding (queues) values (null);

-- Differs after a restart or a failover, and in a copy of the server's files.
create function keylane.current_run() returns text language sql stable
return extract(epoch from pg_postmaster_start_time())::text;

create function keylane.stamp(written_by xid) returns text language plpgsql stable as $$
begin
  return concat_ws('/', (select oid from pg_database where datname = current_database()),
                   to_regclass('keylane.deployment')::oid, written_by);
end $$;

-- With of_queues null, any queues will do.
create function keylane.check_binding(of_queues uuid) returns void language plpgsql
set jit = off
as $$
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

-- held: lane to the epoch under which the worker owns it. deciding: lanes whose jobs are decided.
create function keylane.check_lanes(held json, deciding text[]) returns void language plpgsql as $$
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
`;
