import { KEPT_PLANS } from './kept-plans';

export const timerFunctions = `
-- Adds timers, except for jobs that are already parked or have ended. A time in the past counts as now, so
-- that a new job is never put before a job that is already due. The result says whether any of them is
-- due at once.
create or replace function keylane.set_timers(given json) returns boolean ${KEPT_PLANS} as $$
declare
  is_due boolean;
begin
  with added as (insert into keylane.timers (id, family, run_at, idempotency, request)
  select id, family, greatest("runAt", statement_timestamp()), idempotency, request
  from json_to_recordset(given)
    as timer(id uuid, family text, "runAt" timestamptz, idempotency uuid, request json)
  where not exists (select from keylane.waiting_jobs w where w.id = timer.id offset 0)
    and not exists (select from keylane.jobs j where j.id = timer.id offset 0)
  on conflict do nothing returning run_at)
  select min(run_at) = statement_timestamp() into is_due from added;
  return is_due;
end $$;

-- Adds a caller's timers, and gives the stored timers that have the same idempotency keys, whether new or
-- old. If the table already has about "most" timers, the function adds nothing and gives null.
create or replace function keylane.accept_timers(given json, of_deployment uuid, most float8)
returns text ${KEPT_PLANS} as $$
begin
  if not exists (select from keylane.deployment where id = of_deployment) then
    raise exception 'This transaction is not in the database that Keylane was given';
  end if;
  if (select reltuples from pg_class where oid = 'keylane.timers'::regclass) >= most then
    return null;
  end if;
  perform keylane.set_timers(given);
  return (select coalesce(json_agg(json_build_object(
            'runAt', coalesce(set_aside_from, run_at), 'request', request)), '[]')
          from keylane.timers where idempotency = any(array(
            select idempotency from json_to_recordset(given) as timer(idempotency uuid))));
end $$;
`;
