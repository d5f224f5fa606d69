import { KEPT_PLANS } from './kept-plans';
import { LOCK_CLASS } from './locks';

/** The trigger on `orders`. It writes one row for each statement, however many orders that touched. */
const noteOrderChanges = `
create or replace function keylane.note_order_changes() returns trigger language plpgsql as $$
begin
  insert into keylane.order_changes (count, order_ids)
  select count(*), array_agg(id) from changed having count(*) > 0;
  return null;
end $$;`;

/**
 * Gives positions to at most `most` committed rows, and says whether rows may be left. Only readers
 * call it, so a batch that commits late gets a later position and is not skipped. A position is never
 * below the time in microseconds, so a restored database does not give out an old position again.
 */
const numberOrderChanges = `
create or replace function keylane.number_order_changes(most integer) returns boolean ${KEPT_PLANS} as $$
declare
  last bigint;
  numbered integer;
begin
  perform from keylane.order_changes where position is null limit 1;
  if not found then return false; end if;
  perform pg_advisory_xact_lock(${LOCK_CLASS}, keylane.lock_named('order changes'));
  select greatest(max(position), (extract(epoch from clock_timestamp()) * 1e6)::bigint)
  into last from keylane.order_changes;
  with due as (
    select id, last + row_number() over (order by id) as position
    from (select id from keylane.order_changes where position is null order by position, id limit most) c
  )
  update keylane.order_changes c set position = due.position from due where c.id = due.id;
  get diagnostics numbered = row_count;
  return numbered = most;
end $$;`;

export const orderChangeFunctions = [noteOrderChanges, numberOrderChanges].join('\n');
