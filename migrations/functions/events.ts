/**
 * Gives positions to at most `most` rows of committed events, and says whether rows may be left.
 * Only readers of the log call it and take its lock. So a batch never waits for a reader, and a batch
 * that commits late gets a later position and is not skipped.
 */
export const eventFunctions = `
create or replace function keylane.number_events(most integer) returns boolean language plpgsql
set enable_seqscan = off set jit = off
as $$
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
end $$;`;
