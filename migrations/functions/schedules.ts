import { KEPT_PLANS } from './kept-plans';

export const scheduleFunctions = `
-- Says whether the caller is to enqueue the job for the time "due". Only one worker gets true for each time,
-- and no worker does while the job of an earlier time is still waiting or running. "at" is the present, and
-- all times up to "at" count as done. So after an hour with no worker, a job for every minute runs once and
-- not sixty times.
create or replace function keylane.take_turn(of_type text, due timestamptz, at timestamptz, job uuid)
returns boolean
${KEPT_PLANS} as $$
declare
  last_job uuid;
begin
  update keylane.schedules set through = at where type = of_type and through < due
  returning last_job_id into last_job;
  if not found then return false; end if;
  -- The previous job's timer may have been set aside, because after a deploy no worker can read its input.
  -- That timer would block the schedule for ever, so the new job takes its place.
  delete from keylane.timers where id = last_job and set_aside_from is not null;
  if exists (select from keylane.timers where id = last_job)
    or exists (select from keylane.waiting_jobs where id = last_job) then return false; end if;
  update keylane.schedules set last_run_at = at, last_job_id = job where type = of_type;
  return true;
end $$;
`;
