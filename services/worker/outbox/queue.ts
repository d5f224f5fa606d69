import { Queue, Worker } from 'bullmq';
import type { RedisClient } from '../../../shared/redis/connect';

/** A job is completed as soon as it is taken: the claim in PostgreSQL is the lock. */
const NO_JOB_LOCK = '0';
/** How soon a job comes back whose worker died between taking and completing it. */
const STALLED_CHECK_EVERY_MS = 5000;

/** Shares out one destination's due deliveries among workers. It holds ids, and may lose them. */
export class DeliveryQueue {
  private readonly queue: Queue;
  private readonly worker: Worker;

  constructor(redis: RedisClient, redisPrefix: string, name: string) {
    const options = {
      connection: redis,
      prefix: `${redisPrefix}:{${name}}`,
      skipVersionCheck: true,
    };
    this.queue = new Queue('outbox', { ...options, streams: { events: { maxLen: 0 } } });
    // No processor: BullMQ's own loop would take jobs while the breaker is open.
    this.worker = new Worker('outbox', null, {
      ...options,
      autorun: false,
      skipLockRenewal: true,
      stalledInterval: STALLED_CHECK_EVERY_MS,
    });
    // The shared connection reports its own errors.
    this.queue.on('error', () => undefined);
    this.worker.on('error', () => undefined);
    void this.worker.startStalledCheckTimer();
  }

  /** An id that is already waiting keeps its place. */
  async add(ids: string[]): Promise<void> {
    await this.queue.addBulk(
      ids.map((jobId) => ({ name: 'delivery', data: {}, opts: { jobId, removeOnComplete: true } })),
    );
  }

  async take(most: number): Promise<string[]> {
    const waiting = Math.min(most, await this.queue.getWaitingCount());
    const ids = await Promise.all(
      Array.from({ length: waiting }, async () => {
        const job = await this.worker.getNextJob(NO_JOB_LOCK, { block: false });
        await job?.moveToCompleted(null, NO_JOB_LOCK, false);
        return job?.id ?? [];
      }),
    );
    return ids.flat();
  }

  async close(): Promise<void> {
    await Promise.all([this.worker.close(true), this.queue.close()]);
  }
}
