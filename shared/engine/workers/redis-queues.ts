import { pause } from '../../platform/pacing/waits';
import { sendTogether } from '../../platform/redis/connect';
import { script } from '../../platform/redis/script';
import type { FinalJob, StoredEnvelope } from '../jobs/job';
import { completeEntries, isQueued, OrderedQueue, readHead } from '../queues/bullmq';
import type { LaneKeys } from '../queues/keys';
import { laneKeys } from '../queues/keys';
import { dropOrphanNotes } from '../queues/notes';
import type { Family } from '../routing/lanes';
import type { Envelope, LaneHead, LaneJob, Queues } from '../scheduling/ports';
import type { WorkerParts } from './parts';

const MAX_FAIL_REQUESTS = 1000;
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
  private readonly open = new Map<
    string,
    { keys: LaneKeys; queue: OrderedQueue<StoredEnvelope> }
  >();

  constructor(
    private readonly parts: Pick<WorkerParts, 'redis' | 'settings' | 'locks'>,
    private readonly family: Family,
    private readonly channel: string,
  ) {}

  async read(lane: string): Promise<LaneHead> {
    const { redis } = this.parts;
    const { keys } = this.lane(lane);
    sendTogether(redis);
    const [entries, failRequests] = await Promise.all([
      readHead<StoredEnvelope>(redis, keys),
      redis.srandmember(keys.failRequests, MAX_FAIL_REQUESTS),
    ]);
    const envelopes = entries.map(({ data, ...entry }): Envelope => {
      const { requests, marks } = Array.isArray(data) ? { requests: data, marks: undefined } : data;
      for (const job of requests as LaneJob[]) job.lane = lane;
      return { ...entry, lane, marks, jobs: requests as LaneJob[] };
    });
    return { envelopes, failRequests };
  }

  areQueued(envelopes: [id: string, lane: string][]): Promise<boolean[]> {
    const { redis } = this.parts;
    sendTogether(redis);
    return Promise.all(envelopes.map(([id, lane]) => isQueued(redis, this.lane(lane).keys, id)));
  }

  async untilAdded(lane: string): Promise<void> {
    const { keys, queue } = this.lane(lane);
    try {
      if (!(await queue.untilAdded(IDLE_WAIT_SECONDS)))
        await dropOrphanNotes(this.parts.redis, keys);
    } catch {
      // The read that follows reports it.
      await pause(AFTER_ERROR_MS);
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
      [...new Set(envelopes.map(({ lane }) => lane))].flatMap((lane) => {
        const { keys } = this.lane(lane);
        const own = envelopes.filter((envelope) => envelope.lane === lane);
        const ids = own.flatMap(({ jobs }) => jobs.map(({ id }) => id));
        return [
          redis.call('HDEL', [keys.notes, ...ids]),
          completeEntries(
            redis,
            keys,
            own.map(({ id }) => id),
          ),
        ];
      }),
    );
  }

  failRequestsOutside(lane: string): Promise<string[]> {
    const { keys } = this.lane(lane);
    return withoutNotes(this.parts.redis, [keys.failRequests, keys.notes]);
  }

  async dropFailRequests(lane: string, ids: string[]): Promise<void> {
    if (ids.length > 0) await this.parts.redis.srem(this.lane(lane).keys.failRequests, ids);
  }

  /** Gives back the connection on which the lane was awaited. */
  async close(lane: string): Promise<void> {
    await this.open.get(lane)?.queue.stopWaiting();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.open.values()].map(({ queue }) => queue.close()));
  }

  private lane(name: string): { keys: LaneKeys; queue: OrderedQueue<StoredEnvelope> } {
    const known = this.open.get(name);
    if (known) return known;
    const keys = laneKeys(this.parts.settings.redisPrefix, name);
    const lane = { keys, queue: new OrderedQueue<StoredEnvelope>(this.parts.redis, keys) };
    this.open.set(name, lane);
    return lane;
  }
}
