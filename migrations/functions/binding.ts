export const bindingFunctions = `
-- Differs after a restart or a failover, and in a copy of the server's files.
create or replace function keylane.current_run() returns text language sql stable
return extract(epoch from pg_postmaster_start_time())::text;

create or replace function keylane.stamp(written_by xid) returns text language plpgsql stable as $$
begin
  return concat_ws('/', (select oid from pg_database where datname = current_database()),
                   to_regclass('keylane.deployment')::oid, written_by);
end $$;

-- With of_queues null, any queues will do.
create or replace function keylane.check_binding(of_queues uuid) returns void language plpgsql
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

-- For a transaction whose commit somebody is told of. It must be in the right database, and on disk.
create or replace function keylane.begin_durably(of_queues uuid) returns void language plpgsql as $$
begin
  perform keylane.check_binding(of_queues), set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
end $$;
`;
