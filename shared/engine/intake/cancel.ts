import { Problem, unavailable } from '../../platform/input/problem';
import { withDeadline } from '../../platform/pacing/waits';
import type { Cancellation, JobView } from '../jobs/job';
import { findRecords, viewOf } from '../jobs/records';
import { CANCELLED } from '../operations/outcome';
import type { WithdrawalParts } from '../endings/withdraw';
import { cancelling, notedOf, withdraw } from '../endings/withdraw';
import type { Intake } from './intake';
import type { Connected } from './waiters';

/** Enough for a task's worker to hear of it, and for a task that heeds its signal to stop. */
const TASK_STOP_WAIT_MS = 2000;
const DATABASE_DEADLINE_MS = 2500;

function rethrowAsProblem(error: unknown): never {
  if (error instanceof Problem) throw error;
  throw unavailable(
    'PostgreSQL is unavailable. Cancel again to learn whether it took effect.',
    error,
  );
}

/** The answer is read from the job's record, so it is true whoever won a race, and on a repeat. */
export async function cancelJob(
  parts: WithdrawalParts,
  intake: Intake,
  job: JobView,
  waitMs = 0,
  caller?: Connected,
): Promise<Cancellation> {
  const { id } = job;
  const inTime = <T>(step: Promise<T>): Promise<T> =>
    withDeadline(step, DATABASE_DEADLINE_MS, 'PostgreSQL').catch(rethrowAsProblem);
  let latest = job;
  if (job.status === 'queued') {
    if (parts.operations.get(job.type)?.cancellable === false)
      throw new Problem(409, 'not_cancellable', `A job of ${job.type} cannot be cancelled.`);
    await inTime(withdraw(parts, [id], { ...cancelling, byCaller: true, noted: notedOf(job) }));
    latest = (await intake.read(id, Math.max(waitMs, TASK_STOP_WAIT_MS), caller)) ?? job;
  }
  const [record] = await inTime(findRecords(parts.db, 'id', [id]));
  if (!record) return { cancelled: null, job: latest };
  // An operation may have a refusal of that name too.
  const cancelled = record.withdrawn === true && record.outcome.reason === CANCELLED.reason;
  return { cancelled, job: viewOf(record) };
}
