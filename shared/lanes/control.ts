import type { Deployment } from '../deployment/deployment';
import { notFound } from '../input/problem';
import { routeOfId } from '../jobs/ids';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import { laneKeys } from './keys';
import type { Route } from './lanes';
import { laneName } from './lanes';
import { redisUnavailable } from '../redis/promptly';

/**
 * Pauses or resumes one lane, or all, and gives their names. It waits for the batch in flight, so
 * nothing commits in a paused lane once it returns. Intake goes on.
 */
export async function setPaused(db: Database, paused: boolean, lane?: string): Promise<string[]> {
  const rows = await query<{ name: string }>(db, 'select name from keylane.lanes order by name');
  const names = rows.map(({ name }) => name).filter((name) => name === (lane ?? name));
  if (names.length === 0) throw notFound('lane');
  // One at a time: holding one lane's row while waiting for the next would stall the first.
  for (const name of names) {
    await query(db, 'update keylane.lanes set paused = ? where name = ?', [paused, name]);
  }
  return names;
}

/** Tells the job's lane to record it as failed when its turn comes, instead of running it. */
export async function condemnJob(
  { redis, settings, presence }: Deployment,
  jobId: string,
): Promise<void> {
  const lane = laneName(routeOfId(jobId) as Route, (await presence.untilKnown()).lanes);
  await redis.sadd(laneKeys(settings.redisPrefix, lane).condemned, jobId).catch((error) => {
    throw redisUnavailable(error);
  });
}
