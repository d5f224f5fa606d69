import type { RedisClient } from '../../platform/redis/connect';

/**
 * Fails the jobs that an admin asked to fail before the upgrade. Formats 1 and 2 kept the ids of those jobs
 * in a Redis set for each lane.
 */
export async function serveOldFailRequests(
  redis: RedisClient,
  lanePrefix: string,
  fail: (id: string) => Promise<unknown>,
): Promise<void> {
  const set = `${lanePrefix}:condemned`;
  for (const id of await redis.smembers(set)) {
    await fail(id);
    await redis.srem(set, id);
  }
}
