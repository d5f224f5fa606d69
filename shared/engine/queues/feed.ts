import { Alarm } from '../../platform/pacing/alarm';
import { realClock } from '../../platform/pacing/clock';
import { sendTogether } from '../../platform/redis/connect';
import type { Stores } from '../stores/stores';
import type { LaneWorker } from './bullmq';
import { closeWorker, LANE_TOKEN, openQueue, openWorker } from './bullmq';
import type { LaneReader } from './reader';

/** What a worker holds of a lane. It takes one pass's worth ahead, while PostgreSQL is busy with the last. */
const MOST = { envelopes: 512, size: 3 * 1024 * 1024, freshSize: 768 * 1024 };
const MAX_TAKEN_AT_ONCE = 64;
/** BullMQ's own wait ends within a second, unless it has no connection to wait on. */
const WAIT_OVERDUE_MS = 1500;
const POLL_MS = 200;

/** The lane's BullMQ worker. It makes envelopes active, in order, and hands them to the reader. */
export class LaneFeed {
  private readonly worker: LaneWorker;
  private readonly alarm = new Alarm(realClock);
  private waiting?: { since: number };
  private lastSize = 64 * 1024;
  private warned = false;
  private stopped = false;

  /** `onChange` is also called about once a second, in case another worker has taken an envelope. */
  constructor(
    private readonly parts: Pick<Stores, 'redis' | 'log'> & { presence: { id: string } },
    private readonly reader: LaneReader,
    private readonly onChange: () => void,
  ) {
    // Opening a queue stores its options, such as how many events it keeps.
    void openQueue(parts.redis, reader.keys);
    this.worker = openWorker(parts.redis, reader.keys, parts.presence.id);
    void this.run();
  }

  /** The reader may have room again. */
  nudge(): void {
    if (!this.waiting) this.alarm.ring();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.alarm.ring();
    await closeWorker(this.worker);
  }

  private async run(): Promise<void> {
    for (let wanted = MAX_TAKEN_AT_ONCE; !this.stopped;) {
      const { envelopes, size, freshSize } = this.reader.load;
      const room = Math.min(MOST.size - size, MOST.freshSize - freshSize) / this.lastSize;
      const count = Math.min(wanted, MOST.envelopes - envelopes, Math.ceil(room));
      if (count <= 0) {
        await this.alarm.sleep(POLL_MS);
        continue;
      }
      const taken = await this.take(count, false);
      wanted = taken === count ? Math.min(count * 2, MAX_TAKEN_AT_ONCE) : 1;
      if (taken === undefined) await this.alarm.sleep(POLL_MS);
      else if (taken < count) await this.waitForEnvelope();
    }
  }

  /** Gives how many there were, or undefined after an error. */
  private async take(count: number, block: boolean): Promise<number | undefined> {
    let taken: number | undefined;
    try {
      if (count > 1) sendTogether(this.parts.redis);
      const jobs = await Promise.all(
        Array.from({ length: count }, () => this.worker.getNextJob(LANE_TOKEN, { block })),
      );
      for (const job of jobs) if (job) this.lastSize = Math.max(await this.reader.keep(job), 1);
      taken = jobs.filter(Boolean).length;
    } catch {
      // The read that follows meets the same error and reports it, or finds what was taken.
    }
    if (taken !== 0 || block) this.onChange();
    return taken;
  }

  private async waitForEnvelope(): Promise<void> {
    if (!this.waiting) {
      this.waiting = { since: performance.now() };
      void this.take(1, true).then(() => {
        this.waiting = undefined;
        this.alarm.ring();
      });
    }
    const dueInMs = this.waiting.since + WAIT_OVERDUE_MS - performance.now();
    if (dueInMs <= 0) this.warn();
    else this.warned = false;
    await this.alarm.sleep(dueInMs > 0 ? dueInMs : POLL_MS);
  }

  /** If all of Redis is away, the reads report that. */
  private warn(): void {
    if (this.warned || this.parts.redis.status !== 'ready') return;
    this.warned = true;
    this.parts.log.warn(
      { lane: this.reader.keys.lane },
      'No connection to wait on; Redis may be at its maxclients. The lane is polled',
    );
  }
}
