import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { Deployment } from '../deployment/deployment';
import { NEW_SCHEMA, OPERATIONS, requestOf } from '../deployment/operations';
import type { Script } from '../jobs';
import type { World } from '../world/world';
import { schedule, send } from './clients';
import { FAULTS, lockRowsForLong } from './faults';
import type { Scenario } from './scenario';
import { anyKeys, range } from './scenario';

const STORM_MS = 1500;
const CLIENTS = 3;
const SENDS_PER_CLIENT = 6;
const MAX_FAULTS = 8;

/** Each gives a job one kind of trouble. */
const TROUBLES: ((world: World, job: QueuedRequest, script: Script) => unknown)[] = [
  (_world, _job, script) => (script.failures = 1000),
  (_world, _job, script) => (script.failures = 1),
  (world, _job, script) => (script.takesMs = world.between(50, 1500)),
  (world, _job, script) =>
    Object.assign(script, { ignoresSignal: true, takesMs: world.between(50, 1500) }),
  (world, _job, script) => (script.defers = { ms: world.between(0, 400), all: world.chance(0.3) }),
  (world, _job, script) => (script.afterCommitFailsUntil = world.between(0, STORM_MS)),
  (_world, job, script) => (script.lookUpThrows = job.namesId),
  (world, job) => (job.expiresAt = world.now + world.between(1, 500)),
  (world, job) => (job.idempotency = `idempotency-${world.between(1, 2)}`),
  (_world, job) => (job.version = NEW_SCHEMA),
];

/** A seed has only some of the types, troubles and faults, so that those few meet each other often. */
function someOf<T>(world: World, all: T[]): T[] {
  return range(world.between(1, all.length)).map(() => world.pick(all));
}

/** Jobs of every kind on a few keys, while processes and stores fail. */
class Storm {
  private readonly world: World;
  private readonly keys: string[];
  private readonly types: string[];
  private readonly troubles: typeof TROUBLES;
  private readonly troubledShare: number;
  private readonly locksNothing: boolean;
  private killersLeft: number;
  private jobs = 0;

  constructor(private readonly deployment: Deployment) {
    const world = (this.world = deployment.world);
    this.keys = range(world.pick([2, 4, 8, 16])).map((n) => `k${n}`);
    this.types = someOf(world, ['sell', 'sell', 'transfer', ...Object.keys(OPERATIONS)]);
    this.troubles = someOf(world, TROUBLES);
    this.troubledShare = world.pick([0, 0.1, 0.3]);
    this.locksNothing = world.chance(0.3);
    this.killersLeft = world.chance(0.1) ? world.between(1, 2) : 0;
  }

  async play(): Promise<void> {
    const { deployment, world } = this;
    const faults = someOf(world, Object.keys(FAULTS));
    for (const n of range(world.between(1, 3)))
      deployment.startWorker({ isOlder: n > 0 && world.chance(0.3) });
    deployment.network.loss = world.pick([0, 0, 0.01, 0.05]);
    await Promise.all([
      ...range(CLIENTS).map(() => this.runClient()),
      ...range(world.between(0, 3)).map(() => this.sometime(() => this.scheduleSome())),
      ...range(world.between(0, MAX_FAULTS)).map(() => this.sometime(() => this.harm(faults))),
      this.sometime(() => this.harmForLong()),
      world.sleep(STORM_MS),
    ]);
    deployment.network.loss = 0;
    deployment.history.calmSince = world.now;
  }

  private async sometime(work: () => unknown): Promise<void> {
    await this.world.sleep(this.world.between(0, STORM_MS));
    await work();
  }

  private async runClient(): Promise<void> {
    const { world } = this;
    for (let sends = 0; sends < SENDS_PER_CLIENT; sends += 1) {
      if (world.chance(0.5)) await world.sleep(world.between(0, (4 * STORM_MS) / SENDS_PER_CLIENT));
      await send(this.deployment, this.someJobs());
    }
  }

  private scheduleSome(): void {
    const { world } = this;
    schedule(this.deployment, this.someJobs(), world.now + world.pick([0, world.between(0, 500)]));
  }

  private harm(faults: string[]): unknown {
    const name = this.world.pick(faults);
    this.world.note(() => `fault: ${name}`);
    return FAULTS[name]?.(this.deployment, this.keys);
  }

  private harmForLong(): void {
    const { deployment, world, keys } = this;
    const { history, database, laneChange } = deployment;
    const locksRows = world.chance(0.2);
    if (locksRows) lockRowsForLong(deployment, keys.slice(0, 1));
    else if (world.chance(0.2) && !laneChange.isUnderWay) {
      history.lasting.lane = world.pick(database.lanes.all).name;
      database.setPaused(true, history.lasting.lane);
    }
    world.note(() => `lasting: ${JSON.stringify(history.lasting)}`);
  }

  /** Now and then they are a small flood on the same keys. */
  private someJobs(): QueuedRequest[] {
    const { world, keys, types } = this;
    if (world.chance(0.95))
      return range(world.between(1, 3)).map(() =>
        this.job(world.pick(types), anyKeys(world, keys)),
      );
    const [type, same] = [world.pick(types), anyKeys(world, keys)];
    return range(world.between(4, 10)).map(() => this.job(type, same));
  }

  private job(type: string, keys: string[]): QueuedRequest {
    const { world, locksNothing } = this;
    const script: Script = { keys, locksNothing, takesMs: world.pick([0, 0, 5, 20]) };
    const isGrouped = type === 'fetch' || type === 'mail';
    const group = isGrouped ? world.pick(['north', 'south']) : undefined;
    const job = requestOf(`j${(this.jobs += 1)}`, type, script, { group });
    if (world.chance(this.troubledShare)) world.pick(this.troubles)(world, job, script);
    if (this.killersLeft > 0 && world.chance(0.05)) {
      this.killersLeft -= 1;
      script.kills = true;
    }
    return job;
  }
}

export const storm: Scenario = {
  settingsFor: (world) => ({
    lanes: world.between(1, 3),
    headSize: world.pick([1, 3, 100]),
    batchSize: world.pick([1, 4, 100]),
    timersAtOnce: world.pick([2, 100]),
    flood: world.pick([
      { depth: 4, depthAlone: 8, jobs: 3 },
      { depth: 4000, depthAlone: 60_000, jobs: 50 },
    ]),
    databasePool: world.pick([4, 6, 10, 10]),
    leaseMs: world.pick([500, 1000]),
    stopGraceMs: world.pick([0, 300]),
    isSharded: world.chance(0.3),
  }),
  play: (deployment) => new Storm(deployment).play(),
  patience: { ms: 10_000, check: 'healing' },
};
