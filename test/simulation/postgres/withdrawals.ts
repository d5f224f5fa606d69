import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { JobEnding } from '../../../shared/engine/operations/operation';
import { EXPIRED } from '../../../shared/engine/operations/outcome';
import type { Database } from './database';
import { Transaction } from './locks';
import { firstJobOf } from './table';

const KEY_WAIT_MS = 2000;
export const FAILED_BY_ADMIN = { status: 'failed', error: 'Failed by an administrator' } as const;

export interface Withdrawal {
  ending: JobEnding;
  /** Also drops a decided job whose work after the commit keeps failing. */
  givesUp?: boolean;
}

/** It stands for engine/endings/withdraw.ts. A task that is running is told to stop instead. */
function withdrawNow(
  database: Database,
  job: QueuedRequest,
  { ending, givesUp }: Withdrawal,
): void {
  const { table, records, timers, world } = database;
  const row = table.rowOfJob.get(job.id);
  const record = records.byId.get(job.id);
  const isRunning =
    row?.state === 'claimed' && firstJobOf(row).id === job.id && (row.until as number) > world.now;
  if (!record && isRunning && job.task) return void (row.stopWith ??= ending);

  const incomplete = !row && !timers.some((timer) => timer.job.id === job.id);
  if (record ? givesUp || (record.withdrawn && !isRunning) : !isRunning) {
    table.leave([job.id]);
    database.dropTimers([job.id]);
  }
  if (!record)
    records.add({ job, ending, sequence: records.nextSequence(), withdrawn: true, incomplete });
}

/** Under the lock of the key in the job's note, so that no batch is about to park the job. */
export async function withdraw(
  database: Database,
  job: QueuedRequest,
  withdrawal: Withdrawal,
): Promise<void> {
  const { locks } = database;
  const transaction = new Transaction();
  locks.begin(transaction, []);
  const isLocked = await locks.take(transaction, [`key ${job.keys[0]}`], KEY_WAIT_MS);
  if (isLocked && !database.isDown) withdrawNow(database, job, withdrawal);
  locks.end(transaction);
}

/** The sweep for parked jobs, whose turn may be far off. */
export function expireParkedJobs(database: Database): void {
  const { table, world } = database;
  const parked = [...table.rows.values()].flatMap(({ jobs }) => jobs);
  for (const job of parked.filter(({ expiresAt = Infinity }) => expiresAt <= world.now))
    withdrawNow(database, job, { ending: EXPIRED });
}
