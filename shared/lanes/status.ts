import type { Blocker, BreakerState } from '../deployment/roster';
import { Roster } from '../deployment/roster';
import type { Stores } from '../deployment/stores';
import { withDeadline } from '../pacing/waits';
import { query } from '../postgres/connect';
import { readBacklogs } from './backlog';
import { allLanes } from './lanes';
import { redisUnavailable } from '../redis/promptly';

const DATABASE_DEADLINE_MS = 1000;

export interface LaneStatus {
  name: string;
  owner: string | null;
  depth: number;
  oldestAgeMs: number;
  /** Null while PostgreSQL cannot be asked. */
  paused: boolean | null;
  breaker: BreakerState | null;
  blockedBy?: Blocker;
}

/** Works without PostgreSQL, since that is when it is needed most. */
export async function describeLanes(stores: Stores, laneCount: number): Promise<LaneStatus[]> {
  const { db, redis, settings } = stores;
  const lanes = allLanes(laneCount);
  const pausing = query<{ name: string }>(db, 'select name from keylane.lanes where paused');
  const [paused, members, backlogs] = await Promise.all([
    withDeadline(pausing, DATABASE_DEADLINE_MS, 'PostgreSQL').catch(() => undefined),
    new Roster(redis, settings.redisPrefix).members(),
    readBacklogs(redis, settings.redisPrefix, lanes),
  ]).catch((error) => {
    throw redisUnavailable(error);
  });
  return lanes.map(({ name }, index) => {
    const owner = members.find(({ worker }) => worker?.lanes[name]);
    const report = owner?.worker?.lanes[name];
    return {
      name,
      owner: owner?.id ?? null,
      depth: backlogs[index]?.depth ?? 0,
      oldestAgeMs: backlogs[index]?.oldestAgeMs ?? 0,
      paused: paused?.some((row) => row.name === name) ?? null,
      breaker: report?.breaker ?? null,
      blockedBy: report?.blockedBy,
    };
  });
}
