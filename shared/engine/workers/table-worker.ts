import { realClock } from '../../platform/pacing/clock';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause, unlessAborted } from '../../platform/pacing/waits';
import { announce } from '../endings/announce';
import type { FullKeys } from '../membership/roster';
import { startSchedules } from '../schedules/recurring';
import { Scheduler } from '../scheduling/scheduler';
import { findFullKeys } from '../waiting/key-views';
import { DatabaseGuard } from './database-guard';
import type { WorkerParts } from './parts';
import { PostgresTable } from './postgres-table';

const COUNT_EVERY_MS = 1000;
/**
 * Counting the jobs of a million keys is slow. So each count is followed by a pause that is long enough to
 * keep counting at this share of the time, up to a limit of ten seconds.
 */
const COUNTING_SHARE = 0.02;

/** Connects the scheduler of the waiting table to PostgreSQL, and enqueues the jobs that have a schedule. */
export class TableWorker implements Stoppable {
  readonly scheduler: Scheduler;
  /** By family, the keys that have too many parked jobs. */
  full: Record<string, FullKeys> = {};
  private readonly database: DatabaseGuard;
  private readonly loops: Stoppable[];

  constructor(private readonly parts: WorkerParts) {
    const { operations, presence, settings, activity, log } = parts;
    this.database = new DatabaseGuard(presence, log, 'Parked jobs delayed; retrying');
    this.scheduler = new Scheduler(
      {
        table: new PostgresTable(parts, this.database.guard),
        operations,
        clock: realClock,
        announce: (jobs) => announce(parts, jobs),
        onPass: this.database.note,
        onAttempt: (attempt) => activity.emit('attempted', attempt),
        onBreaker(type, state) {
          if (state === 'open') log.warn({ type }, 'Task breaker opened');
          if (state === 'closed') log.info({ type }, 'Task breaker closed');
        },
      },
      settings,
    );
    this.loops = [
      startSchedules(parts),
      repeat('Counting parked jobs', COUNT_EVERY_MS, log, (stopping) => this.count(stopping)),
    ];
  }

  /** For each type of task, how many of its groups have a breaker that is not closed. */
  get openBreakers(): Record<string, number> {
    const tasks = this.scheduler.claimers.filter(({ terms }) => terms);
    return Object.fromEntries(
      tasks.map(({ type, breakers }) => [
        type,
        [...breakers.values()].filter(({ state }) => state !== 'closed').length,
      ]),
    );
  }

  async stop(): Promise<void> {
    await Promise.all([this.scheduler.stop(), ...this.loops.map((loop) => loop.stop())]);
    this.database.breaker.clear();
  }

  private async count(stopping: AbortSignal): Promise<void> {
    const { db, settings } = this.parts;
    const startedAt = performance.now();
    this.full = await unlessAborted(findFullKeys(db, settings.backlogLimit), stopping);
    await pause(
      Math.min((performance.now() - startedAt) / COUNTING_SHARE, 10 * COUNT_EVERY_MS),
      stopping,
    );
  }
}
