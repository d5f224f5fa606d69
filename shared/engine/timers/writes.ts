import type { Statement } from '../../platform/postgres/connect';
import { writeRows } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import { isoTime } from '../jobs/times';
import type { Operation } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { submissionOf } from '../operations/submission';

/** A row for `keylane.add_timers`. */
export function timerOf({ request, family, runAt }: Submission): object {
  const at = runAt === undefined ? undefined : isoTime(runAt);
  return { id: request.id, family: family.name, runAt: at, request };
}

/** The jobs exist if and only if the transaction that runs these commits. */
export function addTimers(submissions: Submission[]): Statement[] {
  return writeRows('select keylane.add_timers(?)', submissions.map(timerOf));
}

export interface InternalJob {
  operation: Pick<Operation, 'name' | 'keys' | 'family' | 'lane' | 'resolveKeys'>;
  /** As the operation's schema would give it. */
  input: unknown;
  /** Default: as soon as the transaction has committed. */
  runAt?: Date | number;
}

/** For a built-in ledger's `changes`. No caller can cancel these jobs. */
export function scheduleJobs(jobs: InternalJob[]): Statement[] {
  return addTimers(
    jobs.map(({ operation, input, runAt }) => {
      const submission = submissionOf(operation as Operation, input, { runAt: runAt?.valueOf() });
      submission.request.internal = true;
      return submission;
    }),
  );
}

/** For the transaction that settles or parks these jobs. */
export function dropTimers(jobs: QueuedRequest[]): Statement[] {
  const ids = jobs.filter(({ timer }) => timer).map(({ id }) => id);
  if (ids.length === 0) return [];
  return [{ sql: 'delete from keylane.timers where id = any(?::uuid[])', values: [ids] }];
}
