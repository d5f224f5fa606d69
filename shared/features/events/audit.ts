import type { Check } from '../../engine/audit/check';

export const logHasNoGaps: Check = {
  name: 'the event log has no gaps',
  sql: `
    select format('events %s to %s are missing', previous + 1, before) as finding from (
      select before, lag(position) over (order by position, before) as previous from (
        select position, position - count as before from keylane.event_batches where position is not null
        union all select pruned, null from keylane.event_log
        union all select head + 1, head from keylane.event_log) edges) steps
    where previous <> before`,
};

/** Checks that each job of these types has an event, unless its result says it changed nothing. */
export function eventsCheck(subject: string, jobTypes: string[]): Check {
  return {
    name: `each ${subject} change has its event`,
    // The lines are not read as JSON, because PostgreSQL refuses some text that a user's event may
    // hold. The extra second allows for a job that is recorded later than it was decided.
    sql: `
      select format('job %s (%s) has no event', id, type) as finding from keylane.jobs j
      where case when status = 'succeeded' and type in ('${jobTypes.join(`', '`)}')
          then outcome #>> '{result,changed}' is distinct from 'false' end
        and finished_at > (select complete_after + case when pruned > 0 then interval '1 second' else '0' end
                           from keylane.event_log)
        and not exists (select from keylane.event_batches, string_to_table(events, chr(10)) line
          where left(split_part(line, '"jobId":"', 2), 36) = j.id::text)`,
  };
}
