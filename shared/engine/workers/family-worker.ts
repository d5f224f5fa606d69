import { once } from 'node:events';
import type { Lease } from '../../platform/locks/lease';
import type { Logger } from '../../platform/logs/logger';
import { describeError } from '../../platform/logs/logger';
import { isBreakerRefusal } from '../../platform/pacing/breakers';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause, withDeadline } from '../../platform/pacing/waits';
import type { TakenLane } from '../batches/fence';
import { resetTakeovers, takeLane } from '../batches/fence';
import type { BatchParts } from '../batches/parts';
import type { FullKeys } from '../parking/views';
import { findFullKeys } from '../parking/views';
import { settledChannel } from '../queues/keys';
import type { Family, LaneMap } from '../routing/lanes';
import { defaultFamily } from '../routing/lanes';
import type { Clock } from '../scheduling/ports';
import { Scheduler } from '../scheduling/scheduler';
import type { Layout } from '../stores/layout';
import { DatabaseBreaker } from './breaker';
import type { WorkerParts } from './parts';
import { PostgresJobs } from './postgres-jobs';
import { RedisQueues } from './redis-queues';
import { StoredTasks } from './stored-tasks';
import { StoredTimers } from './stored-timers';

/** How long a lane that is handed over waits for its batches. A slower job is run again. */
const HAND_OVER_MS = 1000;
const TAKE_RETRY_MS = 250;
const COUNT_EVERY_MS = 1000;
/** Counting a million parked jobs takes a while, so it gets no more than this share of the time. */
const COUNTING_SHARE = 0.02;

const realClock: Clock = {
  now: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

interface HeldLane {
  leaving: AbortController;
  finished: Promise<void>;
  epoch?: string;
}

/** Parked jobs leave most of the pool to the lanes, the other families and the API. */
function concurrencyOf(family: Family, poolSize: number): number {
  return Math.max(Math.floor(poolSize / (family === defaultFamily ? 2 : 5)), 1);
}

/** Connects one family's scheduler to the stores, and holds the lanes that this worker has of it. */
export class FamilyWorker {
  readonly breaker: DatabaseBreaker;
  readonly held = new Map<string, HeldLane>();
  full?: FullKeys;
  private readonly log: Logger;
  private readonly queues: RedisQueues;
  private readonly tasks: StoredTasks;
  private readonly scheduler: Scheduler;
  private readonly counting: Stoppable;
  private lastError?: string;

  constructor(
    private readonly parts: WorkerParts,
    private readonly family: Family,
    private readonly lanes: LaneMap,
  ) {
    const { db, operations, presence, settings } = parts;
    const log = (this.log = parts.log.child({ family: family.name }));
    this.breaker = new DatabaseBreaker(log);
    const guard: BatchParts['guard'] = async (step) => {
      presence.assertFit();
      return this.breaker.guard(step);
    };
    const channel = settledChannel(settings.redisPrefix, (presence.layout as Layout).deployment);
    this.queues = new RedisQueues(parts, family, channel);
    const batchParts: BatchParts = {
      ...{ db, family, lanes, operations, guard },
      defaultTimeoutMs: settings.batchTimeoutMs,
      recordBatch: (decided) => parts.recordBatch(decided),
    };
    const jobs = new PostgresJobs(batchParts, parts);
    this.tasks = new StoredTasks(batchParts, { ...parts, log }, jobs);
    this.scheduler = new Scheduler(
      {
        queues: this.queues,
        jobs,
        tasks: this.tasks,
        timers: new StoredTimers(batchParts, parts),
        operations,
        clock: realClock,
        onPass: (error) => this.noteOutage(error),
        onFenced: (lane) => this.noteFenced(lane),
        onRecovered: () =>
          void Promise.all([...this.held.keys()].map((lane) => this.resetTakeovers(lane))),
      },
      {
        lanes: lanes.ofFamily(family),
        batchSize: settings.batchSize,
        concurrency: concurrencyOf(family, settings.databasePool),
      },
    );
    this.counting = repeat('Counting parked jobs', COUNT_EVERY_MS, log, (stopping) =>
      this.count(stopping),
    );
  }

  /** Works through the lane until the lease is lost or `release` is called. */
  hold(lane: string, lease: Lease): void {
    const leaving = new AbortController();
    lease.signal.addEventListener('abort', () => leaving.abort());
    const finished = this.keep(lane, lease, leaving.signal).finally(() => this.held.delete(lane));
    this.held.set(lane, { leaving, finished });
  }

  async release(lane: string): Promise<void> {
    const held = this.held.get(lane);
    held?.leaving.abort();
    await held?.finished;
  }

  /** Hands over every lane, and finishes the transactions under way. */
  async stop(): Promise<void> {
    const stopping = [this.scheduler.stop(), this.counting.stop()];
    await Promise.all([...stopping, ...[...this.held.keys()].map((lane) => this.release(lane))]);
    this.breaker.shutdown();
    this.tasks.close();
    this.queues.closeAll();
  }

  private async keep(lane: string, lease: Lease, leaving: AbortSignal): Promise<void> {
    const taken = await this.take(lane, leaving);
    if (taken) {
      (this.held.get(lane) as HeldLane).epoch = taken.epoch;
      this.log.debug({ lane, epoch: taken.epoch }, 'Lane taken');
      this.scheduler.own(lane, taken.epoch, taken.takeovers);
      if (!leaving.aborted) await once(leaving, 'abort');
      // An orderly hand-over is no crash, even if a slow job does not end in time for it.
      const ending = [
        this.scheduler.disown(lane),
        ...(lease.held ? [this.resetTakeovers(lane)] : []),
      ];
      await withDeadline(Promise.all(ending), HAND_OVER_MS, 'A batch').catch(() => undefined);
      this.queues.close(lane);
    }
    await lease.release();
  }

  private async take(lane: string, leaving: AbortSignal): Promise<TakenLane | undefined> {
    const { db, presence } = this.parts;
    while (!leaving.aborted) {
      try {
        return await this.breaker.guard(() => takeLane(db, lane, presence.binding.queues));
      } catch (error) {
        this.noteOutage(error);
        await pause(TAKE_RETRY_MS, leaving);
      }
    }
    return undefined;
  }

  private async resetTakeovers(lane: string): Promise<void> {
    const epoch = this.held.get(lane)?.epoch;
    if (epoch) await resetTakeovers(this.parts.db, lane, epoch).catch(() => undefined);
  }

  private noteFenced(lane: string): void {
    this.log.warn({ lane }, 'Another worker has taken this lane');
    void this.release(lane);
  }

  private noteOutage(thrown?: unknown): void {
    if (isBreakerRefusal(thrown)) return;
    const error = thrown === undefined ? undefined : describeError(thrown);
    if (error && error !== this.lastError)
      this.log.warn({ error }, 'Lanes delayed; retrying in place');
    this.lastError = error;
  }

  private async count(stopping: AbortSignal): Promise<void> {
    const { db, settings } = this.parts;
    const startedAt = performance.now();
    const lanes = this.lanes.ofFamily(this.family).length;
    this.full = this.scheduler.hasParkedJobs
      ? await findFullKeys(db, this.family, settings.backlogLimit, lanes)
      : undefined;
    await pause((performance.now() - startedAt) / COUNTING_SHARE, stopping);
  }
}
