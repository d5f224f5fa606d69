/** A lane's Redis keys. They share a hash tag, so that a cluster spreads lanes but splits none. */
export interface LaneKeys {
  /** BullMQ's prefix and queue name. */
  prefix: string;
  queue: string;
  /** BullMQ's lists, newest first, and what precedes an envelope's id in the name of its hash. */
  wait: string;
  active: string;
  envelope: string;
  /** What BullMQ sets to wake a waiting worker. */
  marker: string;
  /** Hash of job id to note, for each request that is not yet settled. */
  notes: string;
  /** Hash of the lane's counters. */
  state: string;
  /** Set of job ids that an admin has told the lane to fail. */
  condemned: string;
  /** Hash of what is known about workers that died on the work at the head. */
  crashes: string;
}

export function laneKeys(redisPrefix: string, lane: string): LaneKeys {
  const prefix = `${redisPrefix}:{${lane}}`;
  return {
    prefix,
    queue: 'lane',
    wait: `${prefix}:lane:wait`,
    active: `${prefix}:lane:active`,
    envelope: `${prefix}:lane:`,
    marker: `${prefix}:lane:marker`,
    notes: `${prefix}:notes`,
    state: `${prefix}:state`,
    condemned: `${prefix}:condemned`,
    crashes: `${prefix}:crashes`,
  };
}

/** Channels ignore the database number, so the name tells deployments apart by itself. */
export function settledChannel(redisPrefix: string, deployment: string): string {
  return `${redisPrefix}:settled:${deployment}`;
}
