import type { Statement } from '../../platform/postgres/connect';
import { writeRows } from '../../platform/postgres/connect';
import type { Reply } from '../../platform/postgres/round-trip';
import type { Trace } from '../../platform/tracing/tracing';
import type { Activity } from '../jobs/activity';
import type { QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { Common, Operation } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { submissionOf } from '../operations/submission';
import type { Family } from '../routing/lanes';
import { backgroundFamily } from '../routing/lanes';
import { parkJobs } from './park';

/** Wakes this worker's schedulers, if the replies of a committed transaction say that there is new work. */
export function wakeFor(activity: Activity, replies: Reply[]): void {
  for (const news of ['ready', 'due'] as const)
    if (replies.some(({ rows }) => rows[0]?.[news] === true)) activity.emit(news);
}

/**
 * Parks requests directly. It is for notices and background tasks, which need not wait for any job in a
 * lane.
 */
export function parkWithoutLane(family: Family, requests: QueuedRequest[]): Statement[] {
  return parkJobs(
    family,
    requests.map((request) => ({ ...request, lane: '' })),
  );
}

/** A row for `keylane.set_timers`. */
export function timerOf({ request, family, runAt }: Submission): object {
  const at = runAt === undefined ? undefined : isoTime(runAt);
  return { id: request.id, family: family.name, runAt: at, request };
}

/** The jobs exist if and only if the transaction that runs these statements commits. */
export function enqueueSubmissions(submissions: Submission[]): Statement[] {
  const timed = submissions.filter(({ family }) => !family.laneless);
  const background = submissions.filter(({ family }) => family.laneless);
  return [
    ...writeRows('select keylane.set_timers(?) as due', timed.map(timerOf)),
    ...parkWithoutLane(
      backgroundFamily,
      background.map(({ request }) => request),
    ),
  ];
}

export interface JobToEnqueue extends Trace {
  operation: Pick<Operation, 'name' | 'keys'> & Partial<Common<never, never, never, never>>;
  /** As the operation's schema would give it. */
  input: unknown;
  /** Default: as soon as the transaction has committed. */
  runAt?: Date | number;
  expiresAt?: Date | number;
}

export function submissionFor({
  operation,
  input,
  runAt,
  expiresAt,
  ...trace
}: JobToEnqueue): Submission {
  return submissionOf(operation as never, input, {
    ...trace,
    runAt: runAt?.valueOf(),
    expiresAt: expiresAt?.valueOf(),
  });
}

/**
 * Gives statements that enqueue jobs. A ledger's `changes` uses it for a job that results from the whole
 * batch. A job that results from one other job uses `job.enqueue` instead.
 */
export function enqueueJobs(jobs: JobToEnqueue[]): Statement[] {
  return enqueueSubmissions(jobs.map(submissionFor));
}
