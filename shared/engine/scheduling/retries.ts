import type { BatchErrorKind } from './ports';

/** A batch that other keys wait for gives up on a locked row this soon. */
export const LANE_LOCK_WAIT_MS = 100;
/** Shorter still while parked keys are sorted out, since each locked one costs this much. */
export const FIRST_LOCK_WAIT_MS = 20;
/**
 * Shared among the stuck jobs, so that each gets its retry within a few seconds and a lone one
 * keeps its place among the row's waiters.
 */
const LOCK_WAIT_PER_ROUND_MS = 2000;
const FIRST_REST_MS = 20;
const MAX_REST_MS = 500;
/** Workers that died while running one job alone, before that job is failed. */
const DEATHS_BEFORE_FAILING = 3;

/** A task that this many workers have died in runs apart from other such tasks, to find the killer. */
export const SUSPECT_AFTER_DEATHS = 2;
const MAX_TASK_REST_MS = 3_600_000;

export function taskRestMs(firstMs: number, failures: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), MAX_TASK_REST_MS);
}

export function backoffMs(failuresInARow: number): number {
  return Math.min(FIRST_REST_MS * 2 ** (failuresInARow - 1), MAX_REST_MS);
}

export function retryLockWaitMs(stuckJobs: number): number {
  const share = Math.floor(LOCK_WAIT_PER_ROUND_MS / Math.max(stuckJobs, 1));
  return Math.max(share, FIRST_LOCK_WAIT_MS);
}

/** What becomes of parked jobs whose batch did not commit. */
export type NextStep = 'put-back' | 'narrow' | 'drop' | 'fail' | 'stuck';

export function afterError(
  kind: BatchErrorKind | 'outage',
  batchSize: number,
  threwBefore: boolean,
): NextStep {
  if (kind === 'outage' || kind === 'fenced' || kind === 'paused' || kind === 'busy') return 'drop';
  if (batchSize > 1) return 'narrow';
  if (kind === 'blocked') return 'stuck';
  // Twice alone, so that a passing fault which looks like a defect fails nobody.
  return kind === 'timeout' || threwBefore ? 'fail' : 'put-back';
}

/** `excused` of them may have been the doing of another job. */
export function errorAfterDeaths(deaths: number, excused = 0): string | undefined {
  return deaths - excused >= DEATHS_BEFORE_FAILING ? `The job killed ${deaths} workers` : undefined;
}

export function errorByAdmin(waitedFor?: string): string {
  return `Failed by an administrator${waitedFor ? `; it was waiting because of: ${waitedFor}` : ''}`;
}
