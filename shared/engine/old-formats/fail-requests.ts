import type { RedisClient } from '../../platform/redis/connect';

/** Formats 1 and 2 kept an admin's requests to fail jobs in a set for each lane. This carries them out. */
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
