import { describeError } from '../../platform/logs/logger';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { BEGIN, inTransaction } from '../../platform/postgres/transaction';
import { SetupError } from '../../platform/settings/variables';
import type { EngineParts } from '../membership/parts';
import type { Catalog } from '../operations/catalog';
import type { Cron } from '../operations/cron';
import { nextTime } from '../operations/cron';
import { followUpOf } from '../operations/follow-ups';
import type { Operation } from '../operations/operation';
import { familyOf } from '../operations/operation';
import type { Submission } from '../operations/submission';
import { enqueueSubmissions, wakeFor } from '../waiting/enqueue';

const LOOK_EVERY_MS = 100;
/**
 * A scheduled background job expires if no worker has started it within this time. Otherwise it would wait
 * for ever after a deploy had removed its operation.
 */
const BACKGROUND_EXPIRY_MS = 3_600_000;

/** Makes the job for one time of a schedule. Throws if the schedule's input does not fit the schema. */
export function scheduledJob(operations: Catalog, operation: Operation): Submission {
  const { name, schedule } = operation;
  const expiresAt = familyOf(operation).laneless
    ? new Date(Date.now() + BACKGROUND_EXPIRY_MS)
    : undefined;
  try {
    return followUpOf(operation, schedule?.input ?? {}, { expiresAt }, operations.versionOf(name));
  } catch (error) {
    throw new SetupError(
      `The schedule of ${name} cannot run with its input: ${describeError(error)}`,
    );
  }
}

/**
 * Stores the schedule, and gives the time up to which its jobs have been enqueued. A new schedule starts
 * now. A changed schedule starts up to a second earlier, so that a time which was just due is not skipped.
 */
async function register(db: Database, operation: Operation): Promise<number> {
  const { cron, timeZone = 'UTC' } = operation.schedule as Cron;
  const [row] = await query<{ through: Date }>(
    db,
    `insert into keylane.schedules as s (type, cron, time_zone, background, through) values (?, ?, ?, ?, ?)
     on conflict (type) do update set cron = excluded.cron, time_zone = excluded.time_zone,
       through = case when (s.cron, s.time_zone) = (excluded.cron, excluded.time_zone) then s.through
                      else greatest(s.through, excluded.through - interval '1 second') end
     returning through`,
    [operation.name, cron, timeZone, familyOf(operation).laneless ?? false, new Date(Date.now())],
  );
  return Number(row?.through);
}

/**
 * Enqueues the jobs of scheduled operations. Every worker does so for the schedules that it has, so a
 * deploy that changes or removes a schedule needs no further step. For each due time, PostgreSQL lets only
 * one worker enqueue the job.
 */
export function startSchedules(parts: EngineParts): Stoppable {
  const { db, log, operations, presence, activity } = parts;
  const nextAt = new Map<Operation, number>();

  const fire = (due: Operation[], now: number): Promise<void> =>
    inTransaction(db, async (connection) => {
      const jobs = due.map((operation) => scheduledJob(operations, operation));
      // After downtime, a schedule may have been due several times. Only one job is enqueued for all of
      // them.
      const turns = due.map((operation, index) => ({
        sql: 'select keylane.take_turn(?, ?, ?, ?) as taken',
        values: [
          operation.name,
          new Date(nextAt.get(operation) as number),
          new Date(now),
          jobs[index]?.request.id,
        ],
      }));
      const opening = {
        sql: 'select keylane.begin_durably(?), set_config(?, ?, true)',
        values: [presence.binding.queues ?? null, 'idle_in_transaction_session_timeout', '2s'],
      };
      const [, , ...replies] = await connection.sendAll([BEGIN, opening, ...turns]);
      const won = jobs.filter((_, index) => replies[index]?.rows[0]?.taken);
      wakeFor(activity, await connection.sendAll([...enqueueSubmissions(won), 'COMMIT']));
    });

  return repeat('Running schedules', LOOK_EVERY_MS, log, async () => {
    for (const operation of operations.scheduled) {
      const schedule = operation.schedule as Cron;
      if (!nextAt.has(operation))
        nextAt.set(operation, nextTime(schedule, await register(db, operation)));
    }
    const now = Date.now();
    const due = operations.scheduled.filter(
      (operation) => (nextAt.get(operation) as number) <= now,
    );
    if (due.length === 0) return;
    await fire(due, now);
    for (const operation of due) nextAt.set(operation, nextTime(operation.schedule as Cron, now));
  });
}
