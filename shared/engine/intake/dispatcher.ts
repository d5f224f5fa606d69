import { Problem, unavailable } from '../../platform/input/problem';
import { Gatherer } from '../../platform/pacing/gatherer';
import { pause } from '../../platform/pacing/waits';
import type { RedisClient } from '../../platform/redis/connect';
import { sendTogether, untilConnected } from '../../platform/redis/connect';
import { RedisGuard } from '../../platform/redis/guard';
import { promptly } from '../../platform/redis/promptly';
import type { Activity } from '../jobs/activity';
import type { QueuedJob, QueuedRequest } from '../jobs/job';
import type { Presence } from '../membership/presence';
import type { Submission } from '../operations/submission';
import { addEnvelope } from '../queues/envelopes';
import type { LaneKeys } from '../queues/keys';
import { laneKeys } from '../queues/keys';
import type { Notes } from '../queues/notes';
import { markLanes, writeNotes } from '../queues/notes';
import type { Family, Lane, LaneMap, Route } from '../routing/lanes';
import { lanesToMark } from '../scheduling/marks';
import type { EngineSettings } from '../stores/settings';

const RECONNECT_GRACE_MS = 500;
const MAX_ENVELOPE_CHARS = 128 * 1024;
/** The most requests for one lane that may wait in this process to be put into an envelope. */
const MAX_UNSENT = 100_000;
/** An envelope costs Redis and both processes about as much as twenty of its requests do. */
const CROWD_WAIT_MS = 2;
const SWITCH_LOOK_MS = 2;

interface Target {
  lane: Lane;
  keys: LaneKeys;
  /**
   * Ordinary and urgent requests never share an envelope, because urgent ones are still accepted when Redis
   * is too full for ordinary ones.
   */
  ordinary: Gatherer<Submission, QueuedJob | undefined>;
  urgent: Gatherer<Submission, QueuedJob | undefined>;
}

/** The lanes of one step of the layout, with the requests that are on their way to those lanes. */
interface Routing {
  step: number;
  lanes: LaneMap;
  targets: Map<string, Target>;
}

function backlogFull(): Problem {
  const detail = 'Too many requests are waiting in this lane or on this key. Try again shortly.';
  return new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 1 });
}

async function untilSent({ targets }: Routing): Promise<void> {
  while ([...targets.values()].some(({ ordinary, urgent }) => !ordinary.isIdle || !urgent.isIdle))
    await pause(SWITCH_LOOK_MS);
}

/** Adds requests to their lanes. Requests for one lane that arrive together share one envelope. */
export class Dispatcher {
  readonly guard: RedisGuard;
  private routing?: Routing;
  /**
   * Set while this process changes to a new layout, and resolves when all requests of the old layout have
   * been sent. New requests wait for it. Otherwise a new request could reach its key's new lane before an
   * earlier one has reached the old lane.
   */
  private switching?: Promise<void>;
  /** True once Redis has answered CROSSSLOT, which means that one script cannot read several lanes. */
  private sharded = false;

  constructor(
    private readonly redis: RedisClient,
    private readonly settings: EngineSettings,
    private readonly presence: Presence,
    private readonly activity: Activity,
  ) {
    this.guard = new RedisGuard(redis, settings);
    presence.followLayout = () => this.followLayout();
  }

  /** Resolves once Redis will keep the request. */
  async dispatch(submission: Submission): Promise<QueuedJob> {
    if (!this.routing) await this.presence.untilKnown();
    if (this.switching) await this.switching;
    const target = this.targetOf(submission.route);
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

  private followLayout(): number | undefined {
    const { presence, routing } = this;
    const take = (): void => {
      const { layout, lanes } = presence;
      this.routing = layout && lanes && { step: layout.step, lanes, targets: new Map() };
      this.switching = undefined;
    };
    if (!routing) take();
    else if (routing.step !== presence.layout?.step)
      this.switching ??= untilSent(routing).then(take);
    return this.routing?.step;
  }

  private targetOf(route: Route): Target {
    const routing = this.routing as Routing;
    const lane = routing.lanes.of(route) as Lane;
    const known = routing.targets.get(lane.name);
    if (known) return known;
    const gatherer = (): Target['urgent'] =>
      new Gatherer((submissions) => this.asMember(() => this.send(routing, target, submissions)), {
        maxWeight: MAX_ENVELOPE_CHARS,
        weigh: (submission) => submission.size,
        sourceOf: ({ route }) => route.keyHash,
        crowdWaitMs: CROWD_WAIT_MS,
      });
    const target: Target = {
      lane,
      keys: this.keysOf(lane),
      ordinary: gatherer(),
      urgent: gatherer(),
    };
    routing.targets.set(lane.name, target);
    return target;
  }

  private keysOf({ name }: Lane): LaneKeys {
    return laneKeys(this.settings.redisPrefix, name);
  }

  private asMember<T>(work: () => Promise<T>): Promise<T> {
    const joined = untilConnected(this.redis, RECONNECT_GRACE_MS).then(() =>
      this.presence.confirm(),
    );
    return promptly(joined.then(work));
  }

  private async send(
    routing: Routing,
    { lane, keys }: Target,
    submissions: Submission[],
  ): Promise<(QueuedJob | undefined)[]> {
    const requests = submissions.map(({ request }) => request);
    const size = submissions.reduce((sum, submission) => sum + submission.size, 0);
    const urgent = submissions.every((submission) => submission.urgent);
    const limit = urgent ? Number.MAX_SAFE_INTEGER : this.settings.backlogLimit;
    const rivals = lanesToMark(routing.lanes, lane, requests).map((rival) => this.keysOf(rival));
    this.assertCurrent(routing);
    const sent = await this.guard.keep({ key: keys.notes, bytes: size, urgent }, async () => {
      const { number, marks, places } = await this.note(keys, requests, rivals, limit);
      // A request that has a note already is a repeat. It is sent again all the same, and the worker drops
      // it.
      const accepted = requests.filter((_, index) => places[index]);
      if (accepted.length === 0) return places;
      // The envelopes of several lanes are often ready together.
      sendTogether(this.redis);
      await addEnvelope(this.redis, keys, { number, marks, size, requests: accepted });
      this.activity.emit('accepted', accepted);
      return places;
    });
    await this.presence.confirm();
    this.assertCurrent(routing);
    return sent;
  }

  private assertCurrent({ step }: Routing): void {
    if (!this.presence.mayStillRouteBy(step))
      throw unavailable(
        'The lane count changed while this process stood still. Send the request again.',
      );
  }

  /**
   * Writes the requests' notes, numbers their envelope, and reads its marks of the `rivals`. The marks are
   * never read after the envelope gets its number. A mark therefore names only an earlier envelope, and two
   * envelopes can never wait for each other.
   */
  private async note(
    keys: LaneKeys,
    requests: QueuedRequest[],
    rivals: LaneKeys[],
    limit: number,
  ): Promise<Notes> {
    try {
      if (!this.sharded) return await writeNotes(this.redis, keys, requests, { rivals, limit });
    } catch (error) {
      if (!String(error).includes('CROSSSLOT')) throw error;
      this.sharded = true;
    }
    const marks = await markLanes(this.redis, rivals);
    return { ...(await writeNotes(this.redis, keys, requests, { rivals: [], limit })), marks };
  }

  /**
   * Whether too many jobs are parked on one of the request's keys, or in its whole family. Parked jobs are
   * not in Redis, so the workers count them and report the full keys on the roster.
   */
  private isFull({ name }: Family, { keys }: QueuedRequest): boolean {
    return this.presence.members.some(({ work }) => {
      const full = work?.full[name];
      return full && (full.all || full.keys.some((key) => keys.includes(key)));
    });
  }
}
