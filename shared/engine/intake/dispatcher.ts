import { Problem } from '../../platform/input/problem';
import { Gatherer } from '../../platform/pacing/gatherer';
import type { RedisClient } from '../../platform/redis/connect';
import { untilConnected } from '../../platform/redis/connect';
import { RedisGuard } from '../../platform/redis/guard';
import { promptly } from '../../platform/redis/promptly';
import type { Activity } from '../jobs/activity';
import type { Marks, QueuedJob, QueuedRequest } from '../jobs/job';
import type { Presence } from '../membership/presence';
import type { Submission } from '../operations/submission';
import { measureQueue } from '../queues/bullmq';
import type { NewEnvelope } from '../queues/envelopes';
import { addEnvelope } from '../queues/envelopes';
import type { LaneKeys } from '../queues/keys';
import { laneKeys } from '../queues/keys';
import type { Family, Lane, LaneMap } from '../routing/lanes';
import { lanesToMark } from '../scheduling/marks';
import type { EngineSettings } from '../stores/settings';

const RECONNECT_GRACE_MS = 500;
const MAX_ENVELOPE_CHARS = 128 * 1024;
/** Requests of one lane that may wait in this process for their envelope. */
const MAX_UNSENT = 100_000;

interface LaneQueue {
  lane: Lane;
  keys: LaneKeys;
  /** Separate, so that urgent requests may use memory that is closed to ordinary ones. */
  ordinary: Gatherer<Submission, QueuedJob | undefined>;
  urgent: Gatherer<Submission, QueuedJob | undefined>;
}

function backlogFull(): Problem {
  const detail = 'Too many requests are waiting in this lane or on this key. Try again shortly.';
  return new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 1 });
}

/** Puts requests in line. Those for one lane that arrive together share one BullMQ job. */
export class Dispatcher {
  readonly guard: RedisGuard;
  private readonly queues = new Map<string, LaneQueue>();
  /** Redis has refused a script that spans lanes, as a cluster does. */
  private sharded = false;

  /** `redis` is for this alone, since waiting for replicas blocks a connection. */
  constructor(
    private readonly redis: RedisClient,
    private readonly settings: EngineSettings,
    private readonly presence: Presence,
    private readonly activity: Activity,
  ) {
    this.guard = new RedisGuard(redis, settings);
  }

  /** Resolves once Redis will keep the request. */
  async dispatch(submission: Submission): Promise<QueuedJob> {
    const lanes = this.presence.lanes ?? (await this.presence.untilLanes());
    const target = this.queueOf(lanes.of(submission.route) as Lane);
    if (!submission.urgent && this.isFull(target.lane.family, submission.request))
      throw backlogFull();
    const gatherer = submission.urgent ? target.urgent : target.ordinary;
    const queued = gatherer.size < MAX_UNSENT ? await gatherer.add(submission) : undefined;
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

  /** Throws a 503 unless this process may add data that is no job, such as a cart, to Redis. */
  assertRoomToStore(bytes: number): Promise<void> {
    return this.asMember(() => this.guard.assertRoomToStore(bytes));
  }

  close(): void {
    this.redis.disconnect();
  }

  private queueOf(lane: Lane): LaneQueue {
    const known = this.queues.get(lane.name);
    if (known) return known;
    const keys = laneKeys(this.settings.redisPrefix, lane.name);
    const gatherer = (): LaneQueue['urgent'] =>
      new Gatherer((submissions) => this.asMember(() => this.send(target, submissions)), {
        maxWeight: MAX_ENVELOPE_CHARS,
        weigh: (submission) => submission.size,
      });
    const target: LaneQueue = { lane, keys, ordinary: gatherer(), urgent: gatherer() };
    this.queues.set(lane.name, target);
    return target;
  }

  private asMember<T>(work: () => Promise<T>): Promise<T> {
    const joined = untilConnected(this.redis, RECONNECT_GRACE_MS).then(() =>
      this.presence.confirm(),
    );
    return promptly(joined.then(work));
  }

  private send(target: LaneQueue, submissions: Submission[]): Promise<(QueuedJob | undefined)[]> {
    const { lane, keys } = target;
    const requests = submissions.map(({ request }) => request);
    const bytes = submissions.reduce((sum, submission) => sum + submission.size, 0);
    const urgent = submissions.every((submission) => submission.urgent);
    const backlogLimit = urgent ? undefined : this.settings.backlogLimit;
    const rivals = lanesToMark(this.presence.lanes as LaneMap, lane, requests).map(
      (rival) => this.queueOf(rival).keys,
    );
    return this.guard.keep({ key: keys.notes, bytes, urgent }, async () => {
      const places = await this.add(keys, rivals, { requests, backlogLimit });
      const accepted = requests.filter((_, index) => places[index]);
      if (accepted.length > 0) this.activity.emit('accepted', accepted);
      return places;
    });
  }

  /** Marks are read before the envelope is added, so they point back in time and form no circle. */
  private async add(
    keys: LaneKeys,
    rivals: LaneKeys[],
    envelope: NewEnvelope,
  ): Promise<(QueuedJob | undefined)[]> {
    try {
      if (!this.sharded) return await addEnvelope(this.redis, keys, { ...envelope, rivals });
    } catch (error) {
      if (!String(error).includes('CROSSSLOT')) throw error;
      this.sharded = true;
    }
    const marks: Marks = {};
    await Promise.all(
      rivals.map(async (rival) => {
        const { newestId } = await measureQueue(this.redis, rival);
        if (newestId) marks[rival.lane] = newestId;
      }),
    );
    return addEnvelope(this.redis, keys, { ...envelope, marks });
  }

  /** Parked jobs have left Redis, so workers say on the roster which keys have too many. */
  private isFull({ name }: Family, { keys }: QueuedRequest): boolean {
    return this.presence.members.some(({ work }) => {
      const full = work?.full[name];
      return full && (full.all || full.keys.some((key) => keys.includes(key)));
    });
  }
}
