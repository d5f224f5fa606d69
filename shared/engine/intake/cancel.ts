import { Problem, unavailable } from '../../platform/input/problem';
import { withDeadline } from '../../platform/pacing/waits';
import { cancelling, notedOf, withdraw } from '../endings/withdraw';
import type { Cancellation, JobView } from '../jobs/job';
import { findRecords, viewOf } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import { CANCELLED } from '../operations/outcome';
import type { Intake } from './intake';
import type { Connected } from './waiters';

/** Long enough for a task's worker to learn of the cancel, and for a task that obeys its signal to stop. */
const TASK_STOP_WAIT_MS = 2000;
const DATABASE_DEADLINE_MS = 2500;

function rethrowAsProblem(error: unknown): never {
  if (error instanceof Problem) throw error;
  throw unavailable(
    'PostgreSQL is unavailable. Cancel again to learn whether it took effect.',
    error,
  );
}

/**
 * Cancels a job for a caller. The answer is read from the job's record afterwards, so it is right even if a
 * batch decided the job first, or if the job had been cancelled before.
 */
export async function cancelJob(
  parts: EngineParts,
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
  // The reason alone is not enough, because an operation may itself refuse a job with `job_cancelled`.
  const cancelled = record.withdrawn === true && record.outcome.reason === CANCELLED.reason;
  return { cancelled, job: viewOf(record) };
}
