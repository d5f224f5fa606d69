import type { Family } from '../routing/lanes';
import type { BreakerState } from '../scheduling/breaker';
import type { LanePorts } from '../scheduling/ports';
import { assignLanes } from './assignment';
import { FamilyWorker } from './family-worker';
import type { WorkerParts } from './parts';

/** Takes the lanes that the roster gives this worker, and hands over the rest. */
export class Ownership {
  private readonly families = new Map<Family, FamilyWorker>();

  constructor(
    private readonly parts: WorkerParts,
    private readonly onFlood: LanePorts['onFlood'],
  ) {}

  /** The lanes that this worker owns, each with the state of its family's breaker. */
  get lanes(): Record<string, BreakerState> {
    return Object.fromEntries(
      [...this.families.values()].flatMap(({ owned, database }) =>
        [...owned.keys()].map((lane) => [lane, database.breaker.state]),
      ),
    );
  }

  wakeTimers(): void {
    for (const { scheduler } of this.families.values()) scheduler.wakeTimers();
  }

  async rebalance(): Promise<void> {
    const { presence, locks, settings } = this.parts;
    if (!presence.lanes) return;
    await presence.confirm();
    const owners = assignLanes(presence.members);
    const own = presence.lanes.all.filter(({ name }) => owners.get(name) === presence.id);
    for (const worker of this.families.values())
      for (const lane of worker.owned.keys())
        if (!own.some(({ name }) => name === lane)) void worker.release(lane);
    await Promise.all(
      own.map(async ({ name, family }) => {
        const worker =
          this.families.get(family) ?? new FamilyWorker(this.parts, family, this.onFlood);
        this.families.set(family, worker);
        if (worker.owned.has(name)) return;
        const lease = await locks.tryAcquire(`keylane/lane/${name}`, settings.leaseMs);
        if (lease) worker.own(name, lease);
      }),
    );
  }

  async handOver(): Promise<void> {
    await Promise.all([...this.families.values()].map((worker) => worker.stop()));
    this.families.clear();
  }
}
