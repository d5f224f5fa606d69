export const timers = `
-- Jobs that have yet to join their line. A row goes in the transaction that settles or parks its job.
create table keylane.timers (
  -- It carries the job's route, so the row does not depend on the lane count.
  id uuid primary key,
  family text collate "C" not null,
  run_at timestamptz not null,
  position bigint generated always as identity,
  idempotency uuid,
  request json not null
);
create index timers_due on keylane.timers (family, run_at, position);
create unique index timers_idempotency on keylane.timers (idempotency) where idempotency is not null;

-- A time that has passed counts as now, so that no job is put before one that is already due.
create function keylane.add_timers(given json) returns void language plpgsql as $$
begin
  insert into keylane.timers (id, family, run_at, idempotency, request)
  select id, family, greatest("runAt", statement_timestamp()), idempotency, request
  from json_to_recordset(given)
    as timer(id uuid, family text, "runAt" timestamptz, idempotency uuid, request json)
  on conflict do nothing;
end $$;
`;
