import type { RedisClient } from '../../platform/redis/connect';
import type { Marks } from '../jobs/job';
import { IN_LANE, queueOf } from './bullmq';
import type { LaneKeys } from './keys';
import { laneKeys } from './keys';

export interface Backlog {
  /** Requests that are in the lane. */
  depth: number;
  oldestAgeMs: number;
  /** The id and the number of the lane's oldest envelope, if the lane has any. */
  oldest?: { id: string; number: number };
}

export async function readBacklog(redis: RedisClient, keys: LaneKeys): Promise<Backlog> {
  const queue = queueOf(redis, keys);
  const [[id], depth] = await Promise.all([
    queue.getRanges(IN_LANE, 0, 0, true),
    redis.hlen(keys.notes),
  ]);
  if (id === undefined) return { depth, oldestAgeMs: 0 };
  const job = await queue.getJob(id);
  // If the envelope is gone, it was completed between the two reads. The lane is moving, so the age is given
  // as 0.
  const oldestAgeMs = job ? Math.max(Date.now() - job.timestamp, 0) : 0;
  return { depth, oldestAgeMs, oldest: { id, number: job?.data.number ?? -Infinity } };
}

export function readBacklogs(
  redis: RedisClient,
  redisPrefix: string,
  lanes: string[],
): Promise<Backlog[]> {
  return Promise.all(lanes.map((lane) => readBacklog(redis, laneKeys(redisPrefix, lane))));
}

/** Finds the first marked lane whose oldest envelope is still within the mark. */
export async function findLaneBehind(
  redis: RedisClient,
  redisPrefix: string,
  marks: Marks,
): Promise<string | undefined> {
  const lanes = Object.keys(marks);
  const backlogs = await readBacklogs(redis, redisPrefix, lanes);
  return lanes.find(
    (lane, index) => (backlogs[index]?.oldest?.number ?? Infinity) <= (marks[lane] as number),
  );
}
