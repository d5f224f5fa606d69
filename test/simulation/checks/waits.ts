import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import { laneOf, scriptOf } from '../jobs';
import type { Evidence } from './evidence';

/** Whether the job itself needs a row or a lane that a lasting fault keeps from it. */
export function isStuck(
  { history, database }: Omit<Evidence, 'decided'>,
  job: QueuedRequest,
): boolean {
  const { keys, lane } = history.lasting;
  return (
    laneOf(database.lanes, job) === lane || scriptOf(job).keys.some((key) => keys.includes(key))
  );
}

/** What a job may have to wait for. */
export function claimsOf(job: QueuedRequest): string[] {
  const { keys } = scriptOf(job);
  return job.idempotency ? [...keys, job.idempotency] : keys;
}

/**
 * Promises 5 and 6. A job's turn has come when it is accepted, the faults are over, and the jobs
 * before it on its own keys have ended. From then on, nothing else may delay it for long.
 */
export function* checkWaits(evidence: Evidence, patienceMs: number): Iterable<string> {
  const { history, database } = evidence;
  const freeSince = new Map<string, number>();
  for (const { job, at, withdrawn } of database.records.byId.values()) {
    const sent = history.sent.get(job.id);
    const turnAt = Math.max(
      sent?.isTimer ? sent.sentAt : (sent?.acceptedAt ?? at),
      history.calmSince,
      isStuck(evidence, job) ? history.lasting.until : 0,
      ...claimsOf(job).map((key) => freeSince.get(key) ?? 0),
    );
    if (!sent?.isInCrowd && !sent?.mayBeLost && !withdrawn && at - turnAt > patienceMs)
      yield `${job.id} ended ${Math.round(at - turnAt)} ms after its turn had come`;
    for (const key of claimsOf(job)) freeSince.set(key, at);
  }
}
