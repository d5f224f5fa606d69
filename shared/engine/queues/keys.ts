import type { QueueKeys } from './bullmq';
import { queueKeys } from './bullmq';

/** A lane's Redis keys. They share a hash tag, so that a cluster spreads lanes but splits none. */
export interface LaneKeys extends QueueKeys {
  lane: string;
  /** Hash of job id to note, for each request that is not yet settled. */
  notes: string;
  /** Hash of the lane's counters. */
  state: string;
  /** Set of job ids that an admin has told the lane to fail. */
  failRequests: string;
}

export function laneKeys(redisPrefix: string, lane: string): LaneKeys {
  const prefix = `${redisPrefix}:{${lane}}`;
  return {
    ...queueKeys(prefix, 'lane'),
    lane,
    notes: `${prefix}:notes`,
    state: `${prefix}:state`,
    failRequests: `${prefix}:condemned`,
  };
}

/** Channels ignore the database number, so the name tells deployments apart by itself. */
export function settledChannel(redisPrefix: string, deployment: string): string {
  return `${redisPrefix}:settled:${deployment}`;
}
