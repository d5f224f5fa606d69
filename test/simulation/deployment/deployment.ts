import type { LaneOptions } from '../../../shared/engine/scheduling/admission';
import type { SchedulerOptions } from '../../../shared/engine/scheduling/scheduler';
import { assignLanes } from '../../../shared/engine/workers/assignment';
import { History } from '../history';
import { Database } from '../postgres/database';
import { expireParkedJobs } from '../postgres/withdrawals';
import { Redis } from '../redis/redis';
import type { Network } from '../world/process';
import type { World } from '../world/world';
import { Api } from './api';
import { LaneChange } from './lane-change';
import type { Member } from './member';
import type { Leases } from './ownership';
import { Worker } from './worker';

const BEAT_EVERY_MS = 125;
const EXPIRE_EVERY_MS = 1000;
const MAX_RESTART_MS = 300;

export interface Settings extends SchedulerOptions, Pick<LaneOptions, 'flood'> {
  lanes: number;
  /** How many envelopes of one lane one read takes at most. */
  headSize: number;
  timersAtOnce: number;
  /** Redis is a cluster, so marks are read in a round trip of their own. */
  isSharded: boolean;
}

/** Two APIs and some workers on modelled stores. */
export class Deployment {
  readonly history = new History();
  readonly network: Network = { loss: 0 };
  readonly redis: Redis;
  readonly database: Database;
  readonly leases: Leases = new Map();
  readonly laneChange = new LaneChange(this);
  readonly apis: Api[];
  /** Those that are alive, or that the roster still lists. */
  private listed: Worker[] = [];
  private started = 0;

  constructor(
    readonly world: World,
    readonly settings: Settings,
  ) {
    this.redis = new Redis(world);
    this.database = new Database(world, settings.lanes);
    this.apis = ['api-1', 'api-2'].map((name) => new Api(this, name));
    this.every(BEAT_EVERY_MS, () => this.beat());
    this.every(EXPIRE_EVERY_MS, () => this.database.isDown || expireParkedJobs(this.database));
  }

  /** Those that are alive and have not been asked to stop. */
  get workers(): Worker[] {
    return this.listed.filter(({ process, isLeaving }) => !process.isDead && !isLeaving);
  }

  get members(): Member[] {
    return [...this.apis, ...this.listed];
  }

  startWorker({ isOlder } = { isOlder: false }): void {
    this.world.after(0, () => {
      const worker = new Worker(this, `worker-${(this.started += 1)}`, isOlder);
      this.world.running = worker.process;
      this.listed.push(worker);
    });
  }

  /** Kills the worker, and starts another of its release a little later. */
  restart(worker: Worker, cause?: string): void {
    worker.kill(cause);
    if (!worker.isLeaving)
      this.world.after(this.world.between(0, MAX_RESTART_MS), () => this.startWorker(worker));
  }

  private every(ms: number, work: () => unknown): void {
    this.world.after(ms, () => {
      work();
      this.every(ms, work);
    });
  }

  /** A worker that is silent for a lease loses its lanes without hearing of it. */
  private beat(): void {
    const { world, redis, leases } = this;
    this.laneChange.advance();
    for (const member of this.members) if (member.process.responds && !redis.isDown) member.beat();
    for (const { ownership } of this.listed.filter(({ isListed }) => !isListed))
      for (const [lane, holder] of leases) if (holder === ownership) leases.delete(lane);
    this.listed = this.listed.filter(({ process, isListed }) => isListed || !process.isDead);
    if (redis.isDown) return;

    const candidates = this.listed.filter(({ isListed, isLeaving }) => isListed && !isLeaving);
    const owners = assignLanes(
      candidates.map(({ process, lanes }) => ({
        id: process.name,
        work: { reachesDatabase: true, namingIds: [], serves: lanes.all.map(({ name }) => name) },
      })),
    );
    for (const { process, ownership, lanes } of candidates.filter(
      (each) => each.process.responds,
    )) {
      const own = lanes.all.filter(({ name }) => owners.get(name) === process.name);
      world.running = process;
      ownership.rebalance(own.map(({ name }) => name));
    }
  }
}
