import { z } from 'zod';
import { withDeadline } from '../../platform/pacing/waits';
import { redisUnavailable } from '../../platform/redis/promptly';
import type { EngineParts } from '../membership/parts';
import { Roster } from '../membership/roster';
import type { Backlog } from '../queues/backlog';
import { readBacklogs } from '../queues/backlog';
import type { Lane } from '../routing/lanes';
import { breakerState } from '../scheduling/breaker';
import type { Stores } from '../stores/stores';
import { readLaneParking } from '../waiting/key-views';

const DATABASE_DEADLINE_MS = 1000;
const MONITORING_DEADLINE_MS = 2000;

export const laneView = z
  .object({
    name: z.string().describe('Such as `sales-0`.'),
    owner: z.string().nullable().describe('The id of the worker that owns the lane.'),
    depth: z.int().describe('Requests that are not yet settled, parked ones included.'),
    parked: z
      .int()
      .nullable()
      .describe('Those that are parked. Null while PostgreSQL cannot be asked.'),
    oldestAgeMs: z
      .int()
      .describe(
        'How long its first request has waited, leaving out tasks that rest between attempts.',
      ),
    paused: z.boolean().nullable().describe('Null while PostgreSQL cannot be asked.'),
    breaker: breakerState
      .nullable()
      .describe("That of its owner's way to PostgreSQL. Null with no owner."),
    blockedBy: z
      .object({
        jobId: z.uuid(),
        key: z.string().describe('Its first key.'),
        error: z.string().describe('Why it cannot end.'),
      })
      .optional()
      .describe('The oldest job that holds up its key. Other keys go on.'),
  })
  .meta({ title: 'Lane' });

export type LaneStatus = z.output<typeof laneView>;

/** Gives the status of each lane. It also works while PostgreSQL is down, when it is needed most. */
export async function describeLanes(stores: Stores, lanes: Lane[]): Promise<LaneStatus[]> {
  const { db, redis, settings } = stores;
  const [stored, members, backlogs] = await Promise.all([
    withDeadline(readLaneParking(db), DATABASE_DEADLINE_MS, 'PostgreSQL').catch(() => undefined),
    new Roster(redis, settings.redisPrefix).members(),
    readBacklogs(
      redis,
      settings.redisPrefix,
      lanes.map(({ name }) => name),
    ),
  ]).catch((error) => {
    throw redisUnavailable(error);
  });
  return lanes.map(({ name }, index) => {
    const owner = members.find(({ work }) => work?.lanes[name]);
    const { depth, oldestAgeMs } = backlogs[index] as Backlog;
    const row = stored?.find((each) => each.name === name);
    const parkedAgeMs = row?.firstAcceptedAt ? Date.now() - row.firstAcceptedAt.getTime() : 0;
    return {
      name,
      owner: owner?.id ?? null,
      depth: depth + (row?.parked ?? 0),
      parked: row?.parked ?? null,
      oldestAgeMs: Math.max(oldestAgeMs, parkedAgeMs),
      paused: row?.paused ?? null,
      breaker: owner?.work?.lanes[name] ?? null,
      blockedBy: row?.blockedBy ?? undefined,
    };
  });
}

/** Like `describeLanes`, but gives null if Redis does not answer, so that monitoring can go on. */
export function tryDescribeLanes(parts: EngineParts): Promise<LaneStatus[] | null> {
  const reading = parts.presence.untilLanes().then(({ all }) => describeLanes(parts, all));
  return withDeadline(reading, MONITORING_DEADLINE_MS, 'Redis').catch(() => null);
}
