/** A lane's Redis keys. They share a hash tag, so that a cluster spreads lanes but splits none. */
export interface LaneKeys {
  lane: string;
  /** The prefix of its BullMQ queue. */
  prefix: string;
  /** Hash of job id to note, for each request that is in the lane. */
  notes: string;
  /** Hash of the lane's counters. */
  state: string;
  /** Hash of key to how many requests in the lane have it as their first. */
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

/** Channels ignore the database number, so the name tells deployments apart by itself. */
export function settledChannel(redisPrefix: string, deployment: string): string {
  return `${redisPrefix}:settled:${deployment}`;
}
