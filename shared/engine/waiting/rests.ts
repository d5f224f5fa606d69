import type { Sql } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

/** SQL that gives when the job with this id is tried again, or null unless it is resting. */
export function retryTimeOf(jobId: string): string {
  return `(select until from keylane.waiting where state = 'resting'
    and position = (select position from keylane.waiting_jobs where waiting_jobs.id = ${jobId}))`;
}

/** Ends the rests of these jobs, so that they are tried again now. Gives how many of them were resting. */
export async function endRests(db: Sql, jobIds: string[]): Promise<number> {
  const ended = await query(
    db,
    `update keylane.waiting set until = least(until, now()) where position = any(array(
       select position from keylane.waiting where state = 'resting'
         and position = any(array(select position from keylane.waiting_jobs where id = any(?::uuid[])))
       for update skip locked))
     returning 1`,
    [jobIds],
  );
  return ended.length;
}
