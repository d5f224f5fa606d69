/**
 * A lane's Redis keys. They share a hash tag, so a Redis Cluster keeps them together on one node, while
 * different lanes can be on different nodes.
 */
export interface LaneKeys {
  lane: string;
  /** The prefix of its BullMQ queue. */
  prefix: string;
  /** Hash of job id to note, for each request that is in the lane. */
  notes: string;
  /** Hash of the lane's counters. */
  state: string;
  /** Hash of key to the number of requests in the lane whose first key it is. */
  counts: string;
}

export function laneKeys(redisPrefix: string, lane: string): LaneKeys {
  const prefix = `${redisPrefix}:{${lane}}`;
  return {
    lane,
    prefix,
    notes: `${prefix}:notes`,
    state: `${prefix}:state`,
    counts: `${prefix}:counts`,
  };
}

/** All databases of a Redis server share their channels, so the name must include the deployment's id. */
export function settledChannel(redisPrefix: string, deployment: string): string {
  return `${redisPrefix}:settled:${deployment}`;
}
