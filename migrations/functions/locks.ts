/** The first key of every advisory lock that Keylane takes. It is "keyl" in ASCII. */
export const LOCK_CLASS = 1_801_812_332;

/**
 * The second key of an advisory lock says what is locked. A stripe of job keys has 0 or more, and the lock
 * for migrations has -1. Every other lock has a name, which `lock_named` hashes to -2 or less.
 */
export const lockFunctions = `
create or replace function keylane.lock_named(name text) returns integer language sql immutable
return -2 - (hashtext(name) & 1073741823);

-- Gets rid of a frozen worker, by ending the other connections of this login that hold the lock. The function
-- runs with "role = none", because a role that the login has set may not be allowed to end them.
create or replace function keylane.end_holders(lock integer, only_if_idle boolean) returns void
language plpgsql set role = none as $$
begin
  perform pg_terminate_backend(pid) from pg_locks l join pg_stat_activity a using (pid)
  where locktype = 'advisory' and granted and classid = ${LOCK_CLASS} and objsubid = 2
    and objid = lock::oid and a.datname = current_database() and usename = session_user
    and pid <> pg_backend_pid() and (wait_event = 'ClientRead' or not only_if_idle);
end $$;
`;
