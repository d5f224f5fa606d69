import type { Marks } from '../../../shared/engine/jobs/job';
import type { Envelope, LaneHead, Queues } from '../../../shared/engine/scheduling/ports';
import { inLane } from '../jobs';
import type { Process } from '../world/process';
import { Feed } from './feed';
import type { Redis, Stored } from './redis';

const CROSS_LEASE_MS = 1000;
const AFTER_ERROR_MS = 200;

/** One worker's end of the lanes. It stands for `RedisQueues`. */
export class ModelQueues implements Queues {
  private readonly feeds = new Map<string, Feed>();
  /** A worker parses each envelope once, and the scheduler knows it by its identity. */
  private readonly parsed = new Map<Stored, Envelope>();
  /** The ids of envelopes whose jobs are in PostgreSQL. A read passes over them. */
  private readonly completing = new Set<string>();

  constructor(
    private readonly process: Process,
    private readonly redis: Redis,
    /** How many envelopes one read may make active. */
    private readonly headSize: number,
    private readonly wake: (lane: string) => void,
  ) {}

  open(lane: string): void {
    const { process, redis, headSize } = this;
    this.feeds.set(
      lane,
      new Feed(
        process,
        () => redis.lane(lane),
        headSize,
        () => this.wake(lane),
      ),
    );
  }

  close(lane: string): void {
    this.feeds.get(lane)?.stop();
    this.feeds.delete(lane);
  }

  async read(lane: string): Promise<LaneHead> {
    const passed = [...this.completing];
    const feed = this.feeds.get(lane);
    const { active, listed } = await this.process.call(() => {
      feed?.take(passed);
      const all = this.redis.lane(lane).envelopes.filter(({ id }) => !passed.includes(id));
      return { active: all.filter(({ isActive }) => isActive), listed: all.length };
    });
    if (active.length === listed) feed?.waitForEnvelope();
    const envelopes = active.map((stored) => this.parse(lane, stored));
    return { envelopes, isWhole: active.length === listed };
  }

  measure(lanes: string[]): ReturnType<Queues['measure']> {
    return this.process.call(() => lanes.map((lane) => this.redis.measure(lane)));
  }

  mark(lanes: string[]): Promise<Marks> {
    return this.process.call(() => this.redis.mark(lanes));
  }

  async tryLock(): Promise<(() => void) | undefined> {
    const { process, redis } = this;
    const lease = await process.call(() => {
      if (redis.isDown || process.now() < redis.crossLock.until) return undefined;
      return (redis.crossLock = { until: process.now() + CROSS_LEASE_MS });
    });
    return lease && (() => void process.call(() => (lease.until = 0)).catch(() => undefined));
  }

  complete(envelopes: Envelope[]): void {
    for (const lane of new Set(envelopes.map((envelope) => envelope.lane)))
      void this.completeIn(
        lane,
        envelopes.filter((envelope) => envelope.lane === lane),
      );
  }

  private async completeIn(lane: string, envelopes: Envelope[]): Promise<void> {
    const ids = envelopes.map(({ id }) => id);
    const jobIds = envelopes.flatMap(({ jobs }) => jobs.map(({ id }) => id));
    for (const id of ids) this.completing.add(id);
    try {
      await this.process.call(() => this.redis.complete(lane, ids, jobIds));
    } catch {
      await this.process.sleep(AFTER_ERROR_MS);
      this.wake(lane);
    }
    for (const id of ids) this.completing.delete(id);
  }

  private parse(lane: string, stored: Stored): Envelope {
    const { id, number, marks, requests } = stored;
    if (!this.parsed.has(stored)) {
      const jobs = requests.map((request) => inLane(request, lane));
      this.parsed.set(stored, { id, lane, number, marks, jobs });
    }
    return this.parsed.get(stored) as Envelope;
  }
}
