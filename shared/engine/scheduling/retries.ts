import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import type { Clock } from '../../platform/pacing/clock';
import type { FinalJob } from '../jobs/job';
import type { JobEnding } from '../operations/operation';
import type { Entry, LaneJob, Release } from './ports';

/** A batch from a lane gives up on a locked row this soon. */
export const LANE_LOCK_WAIT_MS = 100;

export interface Backoff {
  backoffMs: number;
  maxBackoffMs: number;
}

/** For an outage and for a stuck job. Both are tried for as long as it takes. */
export const UNTIL_IT_WORKS: Backoff = { backoffMs: 20, maxBackoffMs: 500 };

/** Up to this share of a rest is left out by chance, so that jobs which failed together spread out. */
const JITTER = 0.25;

/** The one retry rule. The rest doubles with each failure in a row, up to a limit. */
export function restAfter(
  failures: number,
  { backoffMs, maxBackoffMs }: Backoff,
  chance: { random(): number } = Math,
): number {
  return Math.min(backoffMs * 2 ** (failures - 1), maxBackoffMs) * (1 - JITTER * chance.random());
}

/**
 * The first three lapses may have been caused by another job in the same worker. After those, the entry is a
 * suspect and runs on its own, so three more lapses are taken as proof.
 */
const LAPSES_BEFORE_FAILING = SUSPECT_AFTER_LAPSES + 3;
const KILLED = 'The job killed or stalled';

export function endingAfterLapses(lapses: number): JobEnding | undefined {
  if (lapses < LAPSES_BEFORE_FAILING) return undefined;
  return { status: 'failed', error: `${KILLED} ${lapses} workers` };
}

export function isFailedForLapses(job: FinalJob): boolean {
  return job.status === 'failed' && job.error.startsWith(KILLED);
}

export function waitsForDefinition(type: string): string {
  return `It waits for a worker that knows this definition of the operation ${type}`;
}

/** For a job that cannot end now, through no fault of its own. */
export function stuck(error: string, { tries }: Entry, clock: Clock): Omit<Release, 'position'> {
  return { error, stuck: true, failed: true, restMs: restAfter(tries + 1, UNTIL_IT_WORKS, clock) };
}

/**
 * For a job that this worker's schema cannot read. The entry stays ready, but only a worker with a different
 * definition of the operation may claim it.
 */
export function unreadable({ type }: LaneJob): Omit<Release, 'position'> {
  return { state: 'ready', error: waitsForDefinition(type), stuck: true, refused: type };
}
