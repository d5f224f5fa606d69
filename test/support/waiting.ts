import { until } from './until';

/** How many jobs are in the waiting table, leaving out background tasks. `where` is about their entry. */
export async function countParked(stack, where = 'true') {
  const [{ jobs }] = await stack.sql(
    `select coalesce(sum(jobs), 0)::integer as jobs from keylane.waiting
     where family <> 'background' and ${where}`,
  );
  return jobs;
}

/** Ends the rest of every job that waits to be tried again. */
export function skipRests(stack) {
  return stack.sql(`update keylane.waiting set until = now() where state = 'resting'`);
}

export function untilDue(stack) {
  return until(
    async () => (await stack.sql('select from keylane.timers where run_at <= now()')).length > 0,
  );
}
