import type { Statement } from '../../platform/postgres/connect';
import { writeRows } from '../../platform/postgres/connect';
import type { Trace } from '../../platform/tracing/tracing';
import type { QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { Common, Operation } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { submissionOf } from '../operations/submission';
import type { Family } from '../routing/lanes';
import { backgroundFamily } from '../routing/lanes';
import { parkJobs } from './park';

const ENQUEUING_NOW = new WeakSet<object>();

function enqueuingNow(statements: Statement[]): Statement[] {
  for (const statement of statements) ENQUEUING_NOW.add(statement);
  return statements;
}

/** Whether the statement adds a job that may run at once, so that it is worth waking the schedulers. */
export function enqueuesNow(statement: Statement | string): boolean {
  return typeof statement === 'object' && ENQUEUING_NOW.has(statement);
}

/**
 * Parks requests directly. It is for notices and background tasks, which need not wait for any job in a
 * lane.
 */
export function parkWithoutLane(family: Family, requests: QueuedRequest[]): Statement[] {
  return enqueuingNow(
    parkJobs(
      family,
      requests.map((request) => ({ ...request, lane: '' })),
    ),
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
  const timers = writeRows('select keylane.set_timers(?)', timed.map(timerOf));
  return [
    ...(timed.some(({ runAt }) => runAt === undefined) ? enqueuingNow(timers) : timers),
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
