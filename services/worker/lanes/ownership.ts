import type { Deployment } from '../../../shared/deployment/deployment';
import type { WorkerReport } from '../../../shared/deployment/roster';
import type { Lane } from '../../../shared/lanes/lanes';
import { allLanes } from '../../../shared/lanes/lanes';
import type { Layout } from '../../../shared/lanes/layout';
import { assignLanes } from './assignment';
import { LaneRunner } from './runner';

/** How long a lane stays away from this worker after it met an operation it does not know. */
const LACK_MEMORY_MS = 10_000;

/** Takes the lanes that the roster gives this worker, and hands over the rest. */
export class Ownership {
  reachesDatabase = true;
  private readonly runners = new Map<string, LaneRunner>();
  private readonly lacks = new Map<string, { operation: string; until: number }>();

  constructor(private readonly deployment: Deployment) {}

  get report(): WorkerReport {
    return {
      reachesDatabase: this.reachesDatabase,
      operations: this.deployment.ownOperations.map(({ name }) => name),
      lanes: Object.fromEntries([...this.runners].map(([name, { report }]) => [name, report])),
      lacks: Object.fromEntries([...this.lacks].map(([name, { operation }]) => [name, operation])),
    };
  }

  async rebalance(): Promise<void> {
    const { presence } = this.deployment;
    const { layout } = presence;
    if (!layout) return;
    if (presence.expelled.aborted) return this.handOver();
    await presence.confirm();
    this.noteLacks();
    const lanes = allLanes(layout.lanes);
    const owners = assignLanes(lanes, presence.members);
    await Promise.all(
      lanes.map(async (lane) => {
        const runner = this.runners.get(lane.name);
        if (owners.get(lane.name) !== presence.id) void runner?.stop();
        else if (!runner) await this.take(lane, layout);
      }),
    );
  }

  async handOver(): Promise<void> {
    await Promise.all([...this.runners.values()].map((runner) => runner.stop()));
  }

  private async take(lane: Lane, layout: Layout): Promise<void> {
    const { locks, settings } = this.deployment;
    const lease = await locks.tryAcquire(`keylane/lane/${lane.name}`, settings.leaseMs);
    if (!lease) return;
    const runner = new LaneRunner(this.deployment, lane, layout, lease);
    this.runners.set(lane.name, runner);
    void runner.finished.then(() => this.runners.delete(lane.name));
  }

  private noteLacks(): void {
    const now = performance.now();
    for (const [name, { until }] of this.lacks) if (until < now) this.lacks.delete(name);
    for (const [name, { lacks }] of this.runners) {
      if (lacks) this.lacks.set(name, { operation: lacks, until: now + LACK_MEMORY_MS });
    }
  }
}
