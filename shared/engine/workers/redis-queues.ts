import { withDeadline } from '../../platform/pacing/waits';
import { sendTogether } from '../../platform/redis/connect';
import type { Marks } from '../jobs/job';
import { OldEnvelopes } from '../old-formats/envelopes';
import { IN_LANE, queueOf } from '../queues/bullmq';
import { LaneFeed } from '../queues/feed';
import { laneKeys } from '../queues/keys';
import { markLanes, measureLane } from '../queues/notes';
import { LaneReader } from '../queues/reader';
import type { Family, LaneMap } from '../routing/lanes';
import type { Envelope, LaneHead, LaneLoad, Queues } from '../scheduling/ports';
import type { WorkerParts } from './parts';

/**
 * The lease of the lock for settling other workers' envelopes. It is short, so that a holder that has died
 * delays the others little. A lease that ends too early does no harm, because the key locks in PostgreSQL let
 * only one worker decide a job.
 */
const CROSS_LEASE_MS = 1000;
const COMPLETE_DEADLINE_MS = 1000;

/** The worker's end of one family's lanes. */
export class RedisQueues implements Queues {
  private readonly readers = new Map<string, LaneReader>();
  /** Only the lanes that this worker owns have a feed. */
  private readonly feeds = new Map<string, LaneFeed>();
  private readonly oldEnvelopes: OldEnvelopes;

  constructor(
    private readonly parts: WorkerParts,
    private readonly family: Family,
    private readonly wake: (lane: string) => void,
  ) {
    this.oldEnvelopes = new OldEnvelopes(
      (lane) => queueOf(parts.redis, this.readerOf(lane).keys).getRanges(IN_LANE, 0, -1, true),
      () => (parts.presence.lanes as LaneMap).ofFamily(family),
    );
  }

  /** Starts to take the lane's envelopes. */
  open(lane: string): void {
    this.feeds.set(lane, new LaneFeed(this.parts, this.readerOf(lane), () => this.wake(lane)));
  }

  async close(lane: string): Promise<void> {
    const ending = Promise.all([
      this.feeds.get(lane)?.stop(),
      this.readers.get(lane)?.untilCompleted(),
    ]);
    this.feeds.delete(lane);
    this.readers.delete(lane);
    await withDeadline(ending, COMPLETE_DEADLINE_MS, 'Redis').catch(() => undefined);
  }

  read(lane: string): Promise<LaneHead> {
    return this.readerOf(lane).read(this.feeds.get(lane));
  }

  mark(lanes: string[]): Promise<Marks> {
    return markLanes(
      this.parts.redis,
      lanes.map((lane) => this.readerOf(lane).keys),
    );
  }

  measure(lanes: string[]): Promise<LaneLoad[]> {
    const { redis } = this.parts;
    sendTogether(redis);
    return Promise.all(lanes.map((lane) => measureLane(redis, this.readerOf(lane).keys)));
  }

  async tryLock(): Promise<(() => void) | undefined> {
    const lease = await this.parts.locks.tryAcquire(
      `keylane/across/${this.family.name}`,
      CROSS_LEASE_MS,
    );
    return lease && (() => void lease.release());
  }

  complete(envelopes: Envelope[]): void {
    sendTogether(this.parts.redis);
    for (const lane of new Set(envelopes.map((envelope) => envelope.lane))) {
      this.readerOf(lane).complete(envelopes.filter((envelope) => envelope.lane === lane));
    }
  }

  private readerOf(lane: string): LaneReader {
    const { redis, settings } = this.parts;
    const reader =
      this.readers.get(lane) ??
      new LaneReader(redis, laneKeys(settings.redisPrefix, lane), this.oldEnvelopes, () =>
        this.wake(lane),
      );
    this.readers.set(lane, reader);
    return reader;
  }
}
