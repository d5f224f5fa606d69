import { pause } from '../../platform/pacing/waits';
import type { RedisClient } from '../../platform/redis/connect';
import {
  connectionFault,
  connectRedis,
  sendTogether,
  untilConnected,
} from '../../platform/redis/connect';
import { script } from '../../platform/redis/script';
import type { FinalJob } from '../jobs/job';
import { isQueued, untilAdded } from '../queues/bullmq';
import { completeEnvelopes, MAX_FAIL_REQUESTS, readLane } from '../queues/envelopes';
import type { LaneKeys } from '../queues/keys';
import { laneKeys } from '../queues/keys';
import { dropOrphanNotes } from '../queues/notes';
import type { Family } from '../routing/lanes';
import type { Envelope, LaneHead, Queues } from '../scheduling/ports';
import type { WorkerParts } from './parts';

const IDLE_WAIT_SECONDS = 1;
const AFTER_ERROR_MS = 200;
/** The key locks keep it safe, so a short lease costs nothing and a dead holder delays little. */
const CROSS_LEASE_MS = 1000;

const withoutNotes = script<string[]>(`
  local outside = {}
  for _, id in ipairs(redis.call('SRANDMEMBER', KEYS[1], ${MAX_FAIL_REQUESTS})) do
    if redis.call('HEXISTS', KEYS[2], id) == 0 then outside[#outside + 1] = id end
  end
  return outside`);

/** The worker's end of one family's lanes. */
export class RedisQueues implements Queues {
  private readonly keys = new Map<string, LaneKeys>();
  /** A connection for each lane that is awaited, since waiting blocks it. */
  private readonly waiting = new Map<string, RedisClient>();
  /** Lanes whose trouble with that connection has been logged. */
  private readonly warned = new Set<string>();

  constructor(
    private readonly parts: Pick<WorkerParts, 'redis' | 'settings' | 'locks' | 'log'>,
    private readonly family: Family,
    private readonly channel: string,
  ) {}

  read(lane: string): Promise<LaneHead> {
    sendTogether(this.parts.redis);
    return readLane(this.parts.redis, this.keysOf(lane));
  }

  areQueued(envelopes: [id: string, lane: string][]): Promise<boolean[]> {
    const { redis } = this.parts;
    sendTogether(redis);
    return Promise.all(envelopes.map(([id, lane]) => isQueued(redis, this.keysOf(lane), id)));
  }

  async untilAdded(lane: string): Promise<LaneHead | undefined> {
    const keys = this.keysOf(lane);
    const redis = this.waiting.get(lane) ?? connectRedis(this.parts.settings.redisUrl);
    this.waiting.set(lane, redis);
    try {
      await untilConnected(redis, AFTER_ERROR_MS);
      // Redis runs the read as soon as the wait ends, and answers both at once.
      sendTogether(redis);
      const [added, head] = await Promise.all([
        untilAdded(redis, keys, IDLE_WAIT_SECONDS),
        readLane(redis, keys),
      ]);
      if (!added && head.envelopes.length === 0) await dropOrphanNotes(redis, keys);
      this.warned.delete(lane);
      return head;
    } catch {
      this.warnOf(lane, connectionFault(redis));
      await pause(AFTER_ERROR_MS);
      return undefined;
    }
  }

  async tryLock(): Promise<(() => void) | undefined> {
    const lease = await this.parts.locks.tryAcquire(
      `keylane/across/${this.family.name}`,
      CROSS_LEASE_MS,
    );
    return lease && (() => void lease.release());
  }

  async announce(jobs: FinalJob[]): Promise<void> {
    if (jobs.length === 0) return;
    sendTogether(this.parts.redis);
    await this.parts.redis.publish(this.channel, JSON.stringify(jobs));
  }

  async complete(envelopes: Envelope[]): Promise<void> {
    const { redis } = this.parts;
    sendTogether(redis);
    await Promise.all(
      [...new Set(envelopes.map(({ lane }) => lane))].map((lane) =>
        completeEnvelopes(
          redis,
          this.keysOf(lane),
          envelopes.filter((envelope) => envelope.lane === lane),
        ),
      ),
    );
  }

  failRequestsOutside(lane: string): Promise<string[]> {
    const keys = this.keysOf(lane);
    return withoutNotes(this.parts.redis, [keys.failRequests, keys.notes]);
  }

  async dropFailRequests(lane: string, ids: string[]): Promise<void> {
    if (ids.length > 0) await this.parts.redis.srem(this.keysOf(lane).failRequests, ids);
  }

  /** Gives back the connection on which the lane was awaited. */
  close(lane: string): void {
    this.waiting.get(lane)?.disconnect();
    this.waiting.delete(lane);
  }

  closeAll(): void {
    for (const lane of [...this.waiting.keys()]) this.close(lane);
  }

  /** If all of Redis is away, the read that follows reports that. */
  private warnOf(lane: string, fault?: Error): void {
    if (!fault || this.warned.has(lane) || this.parts.redis.status !== 'ready') return;
    this.warned.add(lane);
    this.parts.log.warn(
      { lane, error: fault.message },
      'No connection to wait on; Redis may be at its maxclients. The lane is polled',
    );
  }

  private keysOf(lane: string): LaneKeys {
    const keys = this.keys.get(lane) ?? laneKeys(this.parts.settings.redisPrefix, lane);
    this.keys.set(lane, keys);
    return keys;
  }
}
