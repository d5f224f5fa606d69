import { KEPT_PLANS } from './kept-plans';

export const scheduleFunctions = `
-- Says whether the caller is to enqueue the job for this time. Only one worker is told so for each
-- time, and none while the job of an earlier time is still waiting or running. "at" is the
-- present, so that one job stands for all the times that have passed.
create or replace function keylane.take_turn(of_type text, due timestamptz, at timestamptz, job uuid)
returns boolean
${KEPT_PLANS} as $$
declare
  last_job uuid;
begin
  update keylane.schedules set through = at where type = of_type and through < due
  returning last_job_id into last_job;
  if not found then return false; end if;
  -- After a deploy, no worker may be able to read the last run's input. This run then takes its place.
  delete from keylane.timers where id = last_job and set_aside_from is not null;
  if exists (select from keylane.timers where id = last_job)
    or exists (select from keylane.waiting_jobs where id = last_job) then return false; end if;
  update keylane.schedules set last_run_at = at, last_job_id = job where type = of_type;
  return true;
end $$;
`;
