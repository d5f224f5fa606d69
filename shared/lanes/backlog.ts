import type { RedisClient } from '../redis/connect';
import { LUA_NOW, script } from '../redis/script';
import type { LaneKeys } from './keys';
import { laneKeys } from './keys';
import type { Lane } from './lanes';

export interface Backlog {
  /** Requests that are not yet settled. */
  depth: number;
  envelopes: number;
  oldestAgeMs: number;
  /** The ids of the oldest and the newest envelope, if there are any. */
  first?: string;
  last?: string;
}

const measure = script<[number, number, number, string | null, string | null]>(`
  ${LUA_NOW}
  local wait, active = KEYS[1], KEYS[2]
  local first = redis.call('LINDEX', active, -1) or redis.call('LINDEX', wait, -1)
  local addedAt = first and redis.call('HGET', ARGV[1] .. first, 'timestamp')
  return {
    redis.call('HLEN', KEYS[3]),
    redis.call('LLEN', wait) + redis.call('LLEN', active),
    math.max(now - (addedAt or now), 0),
    first,
    redis.call('LINDEX', wait, 0) or redis.call('LINDEX', active, 0),
  }`);

export async function readBacklog(redis: RedisClient, keys: LaneKeys): Promise<Backlog> {
  const [depth, envelopes, oldestAgeMs, first, last] = await measure(
    redis,
    [keys.wait, keys.active, keys.notes],
    [keys.envelope],
  );
  return { depth, envelopes, oldestAgeMs, first: first ?? undefined, last: last ?? undefined };
}

export function readBacklogs(
  redis: RedisClient,
  redisPrefix: string,
  lanes: Lane[],
): Promise<Backlog[]> {
  return Promise.all(lanes.map(({ name }) => readBacklog(redis, laneKeys(redisPrefix, name))));
}
