/** Tells a row from its copy in another database. `writtenBy` is the id of the transaction that wrote it. */
function stampOf(writtenBy: string): string {
  return `concat_ws('/', (select oid from pg_database where datname = current_database()),
                    to_regclass('keylane.deployment')::oid, ${writtenBy})`;
}

export const bindingFunctions = `
-- Identifies this start of the PostgreSQL server. The value differs after a restart or a failover, and on a
-- server that runs from a copy of the files.
create or replace function keylane.current_run() returns text language sql stable
return extract(epoch from pg_postmaster_start_time())::text;

create or replace function keylane.stamp(written_by xid) returns text language plpgsql stable as $$
begin
  return ${stampOf('written_by')};
end $$;

-- Fails unless this database is bound to the queues "of_queues". If that is null, any queues are accepted.
create or replace function keylane.check_binding(of_queues uuid) returns void language plpgsql
set jit = off
as $$
begin
  perform from keylane.binding
  where run = keylane.current_run() and stamp = ${stampOf('xmin')}
    and queues = coalesce(of_queues, queues)
    -- A missing index shows that a restore has begun, because pg_restore --clean drops the indexes first. A
    -- job that was parked after that moment would be lost with its table.
    and to_regclass('keylane.binding_only_row') is not null;
  if not found then
    raise sqlstate 'KL004' using message = 'The database is not known to belong to these queues';
  end if;
end $$;

-- For a transaction whose commit is reported to somebody. Checks that this is the right database, and makes
-- the commit wait until it is on disk, even if synchronous_commit is off.
create or replace function keylane.begin_durably(of_queues uuid) returns void language plpgsql as $$
begin
  perform keylane.check_binding(of_queues), set_config('lock_timeout', '2s', true);
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
end $$;
`;
