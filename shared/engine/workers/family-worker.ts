import { once } from 'node:events';
import type { Lease } from '../../platform/locks/lease';
import type { Logger } from '../../platform/logs/logger';
import { realClock } from '../../platform/pacing/clock';
import { repeat } from '../../platform/pacing/repeat';
import { pause, withDeadline } from '../../platform/pacing/waits';
import type { TakenLane } from '../batches/fence';
import { resetTakeovers, takeLane } from '../batches/fence';
import { announce } from '../endings/announce';
import { failingByHand, notedOf, withdraw } from '../endings/withdraw';
import { serveOldFailRequests } from '../old-formats/fail-requests';
import { laneKeys } from '../queues/keys';
import { readNotes } from '../queues/notes';
import { clearOrphanNotes } from '../queues/orphans';
import type { Family, LaneMap } from '../routing/lanes';
import { LaneScheduler } from '../scheduling/lane-scheduler';
import type { LanePorts } from '../scheduling/ports';
import { DatabaseGuard } from './database-guard';
import type { WorkerParts } from './parts';
import { PostgresLanes } from './postgres-lanes';
import { RedisQueues } from './redis-queues';

/**
 * How long a hand-over waits for the lane's batches. If a batch takes longer, the next owner runs its jobs
 * again.
 */
const HAND_OVER_MS = 1000;
const TAKE_RETRY_MS = 250;
const ORPHANS_EVERY_MS = 2000;
/**
 * Deciding `depth` jobs takes about a quarter of a second, and the lane's other keys would wait that long.
 * Parking `depthAlone` jobs takes about a second, and the first job to arrive on another key waits that long.
 */
const FLOOD = { depth: 4000, depthAlone: 60_000, jobs: 50 };

interface OwnedLane {
  leaving: AbortController;
  finished: Promise<void>;
  epoch?: string;
}

/** Connects one family's lane scheduler to the stores, and keeps the family's lanes that this worker owns. */
export class FamilyWorker {
  readonly owned = new Map<string, OwnedLane>();
  readonly database: DatabaseGuard;
  readonly scheduler: LaneScheduler;
  private readonly log: Logger;
  private readonly queues: RedisQueues;

  constructor(
    private readonly parts: WorkerParts,
    family: Family,
    onFlood: LanePorts['onFlood'],
  ) {
    const { operations, presence, settings } = parts;
    this.log = parts.log.child({ family: family.name });
    this.database = new DatabaseGuard(presence, this.log, 'Lanes delayed; retrying in place');
    this.queues = new RedisQueues(parts, family, (lane) => this.scheduler.wake(lane));
    this.scheduler = new LaneScheduler(
      {
        queues: this.queues,
        store: new PostgresLanes({ ...parts, family, guard: this.database.guard }),
        operations,
        clock: realClock,
        lanes: () => presence.lanes as LaneMap,
        announce: (jobs) => announce(parts, jobs),
        onPass: this.database.note,
        onFlood,
        onFenced: (lane) => this.noteFenced(lane),
        onRecovered: (lane) => void this.resetTakeovers(lane),
      },
      { family, batchSize: settings.batchSize, flood: FLOOD },
    );
  }

  /** Works through the lane until the lease is lost or `release` is called. */
  own(lane: string, lease: Lease): void {
    const leaving = new AbortController();
    lease.signal.addEventListener('abort', () => leaving.abort());
    const finished = this.keep(lane, lease, leaving.signal).finally(() => this.owned.delete(lane));
    this.owned.set(lane, { leaving, finished });
  }

  async release(lane: string): Promise<void> {
    const owned = this.owned.get(lane);
    owned?.leaving.abort();
    await owned?.finished;
  }

  /** Hands over every lane, and finishes the transactions under way. */
  async stop(): Promise<void> {
    await Promise.all([
      this.scheduler.stop(),
      ...[...this.owned.keys()].map((lane) => this.release(lane)),
    ]);
    this.database.breaker.clear();
  }

  private async keep(lane: string, lease: Lease, leaving: AbortSignal): Promise<void> {
    const taken = await this.take(lane, leaving);
    if (taken) {
      (this.owned.get(lane) as OwnedLane).epoch = taken.epoch;
      this.log.debug({ lane, epoch: taken.epoch }, 'Lane taken');
      this.queues.open(lane);
      this.scheduler.own(lane, taken.epoch, taken.takeovers);
      const clearing = repeat('Clearing notes', ORPHANS_EVERY_MS, this.log, (stopping) =>
        clearOrphanNotes(this.parts, lane, stopping),
      );
      if (!leaving.aborted) await once(leaving, 'abort');
      // If the lease is still held, this is an orderly hand-over and not a crash. So the count of takeovers
      // is reset, even if a slow batch does not end in time.
      const ending = [
        this.scheduler.disown(lane),
        clearing.stop(),
        ...(lease.held ? [this.resetTakeovers(lane)] : []),
      ];
      await withDeadline(Promise.all(ending), HAND_OVER_MS, 'A batch').catch(() => undefined);
      await this.queues.close(lane);
    }
    await lease.release();
  }

  private async take(lane: string, leaving: AbortSignal): Promise<TakenLane | undefined> {
    const { db, presence } = this.parts;
    while (!leaving.aborted) {
      try {
        await this.serveOldFailRequests(lane);
        return await this.database.guard(() => takeLane(db, lane, presence.binding.queues));
      } catch (error) {
        this.database.note(error);
        await pause(TAKE_RETRY_MS, leaving);
      }
    }
    return undefined;
  }

  private serveOldFailRequests(lane: string): Promise<void> {
    const { redis, settings } = this.parts;
    const keys = laneKeys(settings.redisPrefix, lane);
    return serveOldFailRequests(redis, keys.prefix, async (id) => {
      const [note] = await readNotes(redis, keys, [id]);
      return withdraw(this.parts, [id], { ...failingByHand, noted: note && notedOf(note) });
    });
  }

  private async resetTakeovers(lane: string): Promise<void> {
    const epoch = this.owned.get(lane)?.epoch;
    if (epoch) await resetTakeovers(this.parts.db, lane, epoch).catch(() => undefined);
  }

  private noteFenced(lane: string): void {
    this.log.warn({ lane }, 'Another worker has taken this lane');
    void this.release(lane);
  }
}
