import { randomUUID } from 'node:crypto';
import { Queue } from 'bullmq';
import type { Activity } from '../deployment/activity';
import type { Presence } from '../deployment/presence';
import { Problem } from '../input/problem';
import type { QueuedJob, QueuedRequest } from '../jobs/job';
import type { Parcel } from '../jobs/request';
import { Gatherer } from '../pacing/gatherer';
import type { RedisClient } from '../redis/connect';
import { sendTogether, untilConnected } from '../redis/connect';
import { RedisGuard } from '../redis/guard';
import type { Settings } from '../settings/settings';
import type { LaneKeys } from './keys';
import { laneKeys } from './keys';
import { laneName } from './lanes';
import type { Noted } from './notes';
import { writeNotes } from './notes';
import { promptly } from '../redis/promptly';

const RECONNECT_GRACE_MS = 500;
const MAX_ENVELOPE_CHARS = 128 * 1024;
/** Requests of one lane that may wait in this process for their envelope. */
const MAX_UNSENT = 100_000;
/** Nearer the backlog limit than this, each envelope is checked against it before it is added. */
const BACKLOG_HEADROOM = 10_000;

interface Outlet {
  keys: LaneKeys;
  queue: Queue;
  /** As of this process's last envelope. */
  backlog: number;
  /** Separate, so that urgent requests may use memory that is closed to ordinary ones. */
  ordinary: Gatherer<Parcel, QueuedJob | undefined>;
  urgent: Gatherer<Parcel, QueuedJob | undefined>;
}

function backlogFull(): Problem {
  const detail = 'Too many requests are waiting in this lane. Try again shortly.';
  return new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 1 });
}

/** Puts requests in line. Those for one lane that arrive together share one BullMQ job. */
export class Dispatcher {
  readonly guard: RedisGuard;
  private readonly outlets = new Map<string, Outlet>();

  /** `redis` is for this alone, since waiting for replicas blocks a connection. */
  constructor(
    private readonly redis: RedisClient,
    private readonly settings: Settings,
    private readonly presence: Presence,
    private readonly activity: Activity,
  ) {
    this.guard = new RedisGuard(redis, settings);
  }

  /** Resolves once Redis will keep the request. */
  async dispatch(parcel: Parcel): Promise<QueuedJob> {
    const { lanes } = this.presence.layout ?? (await this.presence.untilKnown());
    const outlet = this.outlet(laneName(parcel.route, lanes));
    const gatherer = parcel.urgent ? outlet.urgent : outlet.ordinary;
    const queued = gatherer.size < MAX_UNSENT ? await gatherer.add(parcel) : undefined;
    if (!queued) throw backlogFull();
    return queued;
  }

  /** Throws the 503 that an ordinary request would get now. */
  assertOpen(): Promise<void> {
    return this.asMember(async () => {
      await this.presence.untilKnown();
      await this.guard.assertOpen();
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.outlets.values()].map(({ queue }) => queue.close()));
    this.redis.disconnect();
  }

  private outlet(lane: string): Outlet {
    const known = this.outlets.get(lane);
    if (known) return known;
    const keys = laneKeys(this.settings.redisPrefix, lane);
    const queue = new Queue(keys.queue, {
      connection: this.redis,
      prefix: keys.prefix,
      skipVersionCheck: true,
      streams: { events: { maxLen: 0 } },
    });
    // The shared connection reports its own errors.
    queue.on('error', () => undefined);
    const gatherer = (): Outlet['urgent'] =>
      new Gatherer((parcels) => this.asMember(() => this.send(outlet, parcels)), {
        maxWeight: MAX_ENVELOPE_CHARS,
        weigh: (parcel) => parcel.size,
      });
    const outlet: Outlet = {
      keys,
      queue,
      backlog: Infinity,
      ordinary: gatherer(),
      urgent: gatherer(),
    };
    this.outlets.set(lane, outlet);
    return outlet;
  }

  private asMember<T>(work: () => Promise<T>): Promise<T> {
    const joined = untilConnected(this.redis, RECONNECT_GRACE_MS).then(() =>
      this.presence.confirm(),
    );
    return promptly(joined.then(work));
  }

  private send(outlet: Outlet, parcels: Parcel[]): Promise<(QueuedJob | undefined)[]> {
    const { keys } = outlet;
    const { backlogLimit } = this.settings;
    const requests = parcels.map(({ request }) => request);
    const bytes = parcels.reduce((sum, parcel) => sum + parcel.size, 0);
    const urgent = parcels.every((parcel) => parcel.urgent);
    return this.guard.keep({ key: keys.notes, bytes, urgent }, async () => {
      let noted: Noted;
      if (urgent || outlet.backlog + BACKLOG_HEADROOM < backlogLimit) {
        // All will be let in, so the envelope need not wait for the notes' reply.
        sendTogether(this.redis);
        [noted] = await Promise.all([
          writeNotes(this.redis, keys, requests),
          this.enqueue(outlet, requests),
        ]);
      } else {
        noted = await writeNotes(this.redis, keys, requests, backlogLimit);
        await this.enqueue(
          outlet,
          requests.filter((_, index) => noted.places[index]),
        );
      }
      outlet.backlog = noted.backlog;
      return noted.places;
    });
  }

  /** A repeat goes in again: whoever noted it first may have died before this step. */
  private async enqueue({ queue }: Outlet, requests: QueuedRequest[]): Promise<void> {
    if (requests.length === 0) return;
    // BullMQ's own counter would reuse ids after Redis is emptied, and a worker that slept
    // through that could then complete an envelope it never settled.
    await queue.add('envelope', requests, { jobId: randomUUID(), removeOnComplete: true });
    this.activity.emit('accepted', requests);
  }
}
