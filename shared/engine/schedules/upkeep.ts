import { query } from '../../platform/postgres/connect';
import { pruning } from '../../platform/postgres/prune';
import { withdraw } from '../endings/withdraw';
import { deleteRecords } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import { EXPIRED } from '../operations/outcome';
import { readBacklogs } from '../queues/backlog';
import { readLaneNames } from '../stores/layout';
import type { Sweep } from './sweeps';
import { EVERY_MINUTE, keptSince, pruneSweep, ROWS_PER_STEP } from './sweeps';

const JOBS_PER_STEP = 500;

/**
 * Ends the parked jobs that have expired. A job in a lane needs no sweep, because its expiry is checked
 * when its turn comes. But the turn of a parked job may be far off.
 */
const expireParkedJobs: Sweep<EngineParts> = {
  name: 'expire-jobs',
  cron: '* * * * * *',
  async step(parts) {
    const due = await query<{ id: string }>(
      parts.db,
      `select id from keylane.waiting_jobs where expires_at <= now() order by expires_at limit ${JOBS_PER_STEP}`,
    );
    if (due.length > 0)
      await withdraw(
        parts,
        due.map(({ id }) => id),
        { endingOf: () => EXPIRED },
      );
    return due.length === JOBS_PER_STEP;
  },
};

/**
 * Deletes the records that are older than the retention. The age of the oldest request in any lane is added
 * to the retention, because that request may be a repeat, and must still find the job that it repeats.
 */
export const pruneJobs: Sweep<EngineParts> = {
  name: 'prune-jobs',
  cron: EVERY_MINUTE,
  async step({ db, redis, settings }) {
    const since = keptSince(settings).getTime();
    const backlogs = await readBacklogs(redis, settings.redisPrefix, await readLaneNames(db));
    const before = new Date(since - Math.max(...backlogs.map(({ oldestAgeMs }) => oldestAgeMs)));
    return (await deleteRecords(db, before, ROWS_PER_STEP)) === ROWS_PER_STEP;
  },
};

/**
 * The times that pass while an operation is deployed without its schedule are not missed times. If the
 * schedule is put back, it must wait for its next time, and not run at once as it does after downtime.
 */
export const passOverRemovedSchedules: Sweep<EngineParts> = {
  name: 'pass-over-schedules',
  cron: EVERY_MINUTE,
  async step({ db, operations, presence }) {
    const scheduled = presence.members.flatMap(({ work }) => work?.scheduled ?? []);
    const types = operations.own.flatMap(({ name, schedule }) =>
      schedule || scheduled.includes(name) ? [] : name,
    );
    await query(db, 'update keylane.schedules set through = now() where type = any(?::text[])', [
      types,
    ]);
    return false;
  },
};

const deleteStarts = pruning('keylane.task_starts', 'until');

export const engineSweeps = [
  expireParkedJobs,
  pruneJobs,
  passOverRemovedSchedules,
  pruneSweep('prune-task-starts', (db, _keptSince, limit) =>
    deleteStarts(db, new Date(Date.now() - 10_000), limit),
  ),
];
