import { defaultFamily, keyRoute, LaneMap, multiKeyRoute } from '../../shared/engine/routing/lanes';
import { lanesToMark } from '../../shared/engine/scheduling/marks';
import { Scheduler } from '../../shared/engine/scheduling/scheduler';
import { assignLanes } from '../../shared/engine/workers/assignment';
import { PostgresModel } from './postgres';
import { RedisModel } from './redis';
import { TasksModel } from './tasks';
import { TimersModel } from './timers';
import { Process } from './world';

const REBALANCE_EVERY_MS = 150;

/** Operation to its ledger. `recent` is one that older workers lack. */
const LEDGERS = { sell: {}, claim: {}, handle: undefined, recent: {} };
LEDGERS.confirm = LEDGERS.sell;

/** Real schedulers on modelled stores, with APIs that queue as the real ones do. */
export class Deployment {
  readonly lanes;
  readonly redis;
  readonly postgres;
  readonly timers;
  readonly tasks;
  readonly workers = [];
  readonly owners = new Map();
  readonly options;

  constructor(
    private readonly world,
    public loss,
  ) {
    this.lanes = new LaneMap([defaultFamily], world.between(1, 3));
    this.redis = new RedisModel(world, this.lanes.all, world.pick([1, 3, 100]));
    this.postgres = new PostgresModel(world);
    this.timers = new TimersModel(world, this);
    this.tasks = new TasksModel(world, this.postgres);
    this.options = {
      lanes: this.lanes.all,
      batchSize: world.pick([1, 4, 100]),
      concurrency: world.between(1, 3),
    };
    this.rebalance();
  }

  get liveWorkers() {
    return this.workers.filter(({ process }) => !process.dead);
  }

  laneOf(keys) {
    return this.lanes.of(
      keys.length > 1 ? multiKeyRoute(defaultFamily) : keyRoute(defaultFamily, keys[0]),
    );
  }

  /** Resolves when the requests are accepted. After a lost message it sends them again. */
  async send(api, lane, requests) {
    for (;;) {
      try {
        return await this.trySend(api, lane, requests);
      } catch {
        await api.sleep(5);
      }
    }
  }

  async trySend(api, lane, requests, onAdded?) {
    const marks = {};
    await Promise.all(
      lanesToMark(this.lanes, lane, requests).map(async ({ name }) => {
        const id = await api.call(() => this.redis.newestId(name));
        if (id) marks[name] = id;
      }),
    );
    return api.call(() => {
      this.redis.add(lane.name, requests, marks);
      onAdded?.();
    });
  }

  startWorker({ older }) {
    const process = new Process(this.world, `worker-${this.workers.length + 1}`, this.loss);
    const has = (type) => type !== 'recent' || !older;
    const worker = {
      process,
      older,
      /** What it believes it owns. */
      epochs: new Map(),
      operations: {
        has,
        knows: ({ type }) => has(type),
        ledgerOf: ({ type }) => (has(type) ? LEDGERS[type] : undefined),
        taskOf: ({ type }) => (type === 'task' ? this.tasks.terms : undefined),
      },
      adopts: (type) =>
        type === 'task' || (type === 'recent' && this.liveWorkers.some((other) => other.older)),
    };
    const ports = {
      queues: this.redis.portFor(process),
      jobs: this.postgres.portFor(worker),
      timers: this.timers.portFor(process),
      tasks: this.tasks.portFor(process),
      operations: worker.operations,
      clock: process,
      onPass: (error) => {
        if (error) this.world.note(() => `${process.name} meets an error: ${error.message}`);
        if (error instanceof TypeError || error instanceof RangeError)
          this.postgres.faults.push(error.stack);
      },
      onFenced: (lane) => {
        worker.epochs.delete(lane);
        if (this.owners.get(lane) === worker) this.owners.delete(lane);
      },
      onRecovered: () => undefined,
    };
    this.workers.push(Object.assign(worker, { scheduler: new Scheduler(ports, this.options) }));
  }

  /** A worker that does not respond loses its lanes without hearing of it. */
  private rebalance() {
    const { world, postgres, owners } = this;
    world.after(REBALANCE_EVERY_MS, () => this.rebalance());
    if (postgres.down) return;
    const responding = this.workers.filter(({ process }) => process.responds && !process.leaving);
    const members = responding.map(({ process }) => ({
      id: process.name,
      work: { reachesDatabase: true, namingIds: [] },
    }));
    for (const [lane, name] of assignLanes(this.lanes.all, members)) {
      const [last, next] = [
        owners.get(lane),
        responding.find(({ process }) => process.name === name),
      ];
      if (!next || next === last) continue;
      if (last?.process.responds) {
        last.epochs.delete(lane);
        void last.scheduler.disown(lane);
      }
      const epoch = postgres.takeLane(lane);
      world.note(() => `${name} takes ${lane} in epoch ${epoch}`);
      owners.set(lane, next);
      next.epochs.set(lane, epoch);
      next.scheduler.own(lane, epoch, world.chance(0.05) ? 3 : 1);
    }
  }
}
