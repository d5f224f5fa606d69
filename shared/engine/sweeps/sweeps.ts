import type { Locks } from '../../platform/locks/locks';
import type { Logger } from '../../platform/logs/logger';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause } from '../../platform/pacing/waits';
import type { Prune } from '../../platform/postgres/prune';
import { deleteRecords } from '../jobs/records';
import type { Presence } from '../membership/presence';
import { readBacklogs } from '../queues/backlog';
import type { EngineSettings } from '../stores/settings';
import type { Stores } from '../stores/stores';

/** A chore for one worker at a time, done in small steps. */
export interface Sweep<Parts> {
  name: string;
  everyMs: number;
  /** Gives true while there is more to do. */
  step(parts: Parts): Promise<boolean>;
}

export const ROWS_PER_STEP = 2000;
const PRUNE_EVERY_MS = 60_000;
const REST_BETWEEN_STEPS_MS = 20;
/** Steps are safe to overlap, so a short lease costs nothing and a dead holder delays little. */
const SWEEP_LEASE_MS = 1000;

export function keptSince({ retentionDays }: EngineSettings): Date {
  return new Date(Date.now() - retentionDays * 86_400_000);
}

/** Deletes what is older than the retention. */
export function pruneSweep(name: string, prune: Prune): Sweep<Pick<Stores, 'db' | 'settings'>> {
  return {
    name,
    everyMs: PRUNE_EVERY_MS,
    step: async ({ db, settings }) =>
      (await prune(db, keptSince(settings), ROWS_PER_STEP)) === ROWS_PER_STEP,
  };
}

/** A repeat that is still in a lane must find the job that it repeats, however long it waits. */
export const pruneJobs: Sweep<Pick<Stores, 'db' | 'redis' | 'settings'> & { presence: Presence }> =
  {
    name: 'prune-jobs',
    everyMs: PRUNE_EVERY_MS,
    async step({ db, redis, settings, presence }) {
      const since = keptSince(settings).getTime();
      const { all } = await presence.untilLanes();
      const backlogs = await readBacklogs(redis, settings.redisPrefix, all);
      const before = new Date(since - Math.max(...backlogs.map(({ oldestAgeMs }) => oldestAgeMs)));
      return (await deleteRecords(db, before, ROWS_PER_STEP)) === ROWS_PER_STEP;
    },
  };

export async function sweepOnce<Parts>(
  parts: Parts & { locks: Locks },
  sweep: Sweep<Parts>,
  stopping?: AbortSignal,
): Promise<void> {
  const lease = await parts.locks.tryAcquire(`keylane/sweep/${sweep.name}`, SWEEP_LEASE_MS);
  if (!lease) return;
  try {
    while ((await sweep.step(parts)) && lease.held && !stopping?.aborted) {
      await pause(REST_BETWEEN_STEPS_MS, stopping);
    }
  } finally {
    await lease.release();
  }
}

export function startSweep<Parts>(
  parts: Parts & { locks: Locks; log: Logger; presence: Presence },
  sweep: Sweep<Parts>,
): Stoppable {
  return repeat(`The sweep ${sweep.name}`, sweep.everyMs, parts.log, async (stopping) => {
    if (parts.presence.layout) await sweepOnce(parts, sweep, stopping);
  });
}
