import { setImmediate as nextTurn } from 'node:timers/promises';
import { pause } from '../../platform/pacing/waits';
import { sendTogether } from '../../platform/redis/connect';
import type { Stores } from '../stores/stores';
import type { LaneWorker } from './bullmq';
import { closeWorker, LANE_TOKEN, openQueue, openWorker } from './bullmq';
import type { Feed, LaneReader } from './reader';

/**
 * The most that a worker keeps in memory of one lane. `freshSize` limits what is taken between two reads, and
 * is about as much as one pass settles.
 */
const MOST = { envelopes: 512, size: 3 * 1024 * 1024, freshSize: 768 * 1024 };
const MAX_TAKEN_AT_ONCE = 64;
/**
 * One small envelope lowers the expected size only to this share. Asking for many large envelopes at once
 * would fill Redis with their replies, just when a backlog has left it little memory.
 */
const SIZE_KEPT = 0.9;
/**
 * BullMQ's wait for a job ends within a second. A wait this long means that it has no connection to wait on.
 */
const WAIT_OVERDUE_MS = 1500;
const POLL_MS = 200;
/** An idle lane is read this often, in case another worker has taken an envelope. */
const IDLE_LOOK_MS = 1000;

/** Drives the lane's BullMQ worker. It makes envelopes active, in order, and hands them to the reader. */
export class LaneFeed implements Feed {
  private readonly worker: LaneWorker;
  private readonly looking = setInterval(() => this.look(), POLL_MS);
  private taking: Promise<void> = Promise.resolve();
  private waitingSince?: number;
  private lookedAt = performance.now();
  /** About the size of the largest recent envelope. It decides how many are asked for at once. */
  private expectedSize = 256 * 1024;
  private warned = false;
  private stopped = false;

  constructor(
    private readonly parts: Pick<Stores, 'redis' | 'log'> & { presence: { id: string } },
    private readonly reader: LaneReader,
    private readonly onChange: () => void,
  ) {
    // Opening a queue stores its options, such as how many events it keeps.
    void openQueue(parts.redis, reader.keys);
    this.worker = openWorker(parts.redis, reader.keys, parts.presence.id);
  }

  take(count: number): Promise<void> {
    const taking = this.taking.then(() => this.takeWhileRoom(count));
    this.taking = taking.catch(() => undefined);
    return taking;
  }

  async takeAhead(count: number, thenWait: boolean): Promise<void> {
    this.lookedAt = performance.now();
    // The batch for the envelopes that were just read goes to PostgreSQL first.
    await nextTurn();
    // An error can be ignored here, because the next read meets the same error and reports it.
    await this.take(count).catch(() => undefined);
    if (thenWait) await this.waitForEnvelope();
  }

  /** Waits until one envelope arrives. That causes a read, which takes all further envelopes together. */
  private async waitForEnvelope(): Promise<void> {
    if (this.waitingSince !== undefined) return;
    for (let found = false; !found && this.room > 0;) {
      this.waitingSince = performance.now();
      found = await this.takeOne(true).catch(() => pause(POLL_MS).then(() => true));
      if (found) this.onChange();
    }
    this.waitingSince = undefined;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.looking);
    await closeWorker(this.worker);
  }

  private get room(): number {
    const { envelopes, size, freshSize } = this.reader.load;
    const bySize = Math.min(MOST.size - size, MOST.freshSize - freshSize) / this.expectedSize;
    return this.stopped ? 0 : Math.min(MOST.envelopes - envelopes, Math.ceil(bySize));
  }

  private async takeWhileRoom(most: number): Promise<void> {
    for (
      let left = most, count;
      (count = Math.min(left, this.room, MAX_TAKEN_AT_ONCE)) > 0;
      left -= count
    ) {
      sendTogether(this.parts.redis);
      const taken = await Promise.all(Array.from({ length: count }, () => this.takeOne(false)));
      if (taken.includes(false)) return;
    }
  }

  private async takeOne(block: boolean): Promise<boolean> {
    const job = await this.worker.getNextJob(LANE_TOKEN, { block });
    if (!job) return false;
    const size = await this.reader.keep(job);
    this.expectedSize = Math.max(size, this.expectedSize * SIZE_KEPT, 1);
    return true;
  }

  private look(): void {
    const now = performance.now();
    const isOverdue = now - (this.waitingSince ?? now) > WAIT_OVERDUE_MS;
    if (isOverdue || now - this.lookedAt > IDLE_LOOK_MS) this.onChange();
    // Warn only if the main connection works. If Redis cannot be reached at all, the reads report that.
    const mustWarn = isOverdue && this.parts.redis.status === 'ready';
    if (mustWarn && !this.warned) {
      this.parts.log.warn(
        { lane: this.reader.keys.lane },
        'No connection to wait on; Redis may be at its maxclients. The lane is polled',
      );
    }
    this.warned = mustWarn;
  }
}
