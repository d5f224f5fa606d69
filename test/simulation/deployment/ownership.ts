import type { LaneScheduler } from '../../../shared/engine/scheduling/lane-scheduler';
import type { Session } from '../postgres/session';
import { ask } from '../postgres/session';
import type { ModelQueues } from '../redis/queues';

const TAKE_RETRY_MS = 250;
const HAND_OVER_MS = 1000;

/** By lane, who has its lease. */
export type Leases = Map<string, Ownership>;

interface Held {
  epoch?: string;
  isLeaving: boolean;
}

/** The lanes of one worker. It stands for `Ownership` and `FamilyWorker`. */
export class Ownership {
  private readonly held = new Map<string, Held>();

  constructor(
    private readonly session: Session,
    private readonly leases: Leases,
    private readonly queues: ModelQueues,
    private readonly scheduler: LaneScheduler,
  ) {}

  /** Takes the lanes that the roster gives it, once their leases are free, and hands over the rest. */
  rebalance(own: string[]): void {
    const { held, leases } = this;
    for (const lane of held.keys())
      if (!own.includes(lane) || leases.get(lane) !== this) this.release(lane);
    for (const lane of own) if (!held.has(lane) && !leases.has(lane)) void this.take(lane);
  }

  release(lane: string): void {
    void this.leave(lane);
  }

  async handOver(): Promise<void> {
    await Promise.all([...this.held.keys()].map((lane) => this.leave(lane)));
  }

  async resetTakeovers(lane: string): Promise<void> {
    const { session } = this;
    const epoch = this.held.get(lane)?.epoch;
    await ask(session, () => session.database.resetTakeovers(lane, epoch)).catch(() => undefined);
  }

  private async take(lane: string): Promise<void> {
    const { session } = this;
    const { process, database } = session;
    const held: Held = { isLeaving: false };
    this.held.set(lane, held);
    this.leases.set(lane, this);
    while (!held.isLeaving) {
      const taken = await ask(session, () => database.takeLane(lane)).catch(() => undefined);
      if (taken && !held.isLeaving) {
        process.world.note(() => `${process.name} takes ${lane}: ${JSON.stringify(taken)}`);
        held.epoch = taken.epoch;
        this.queues.open(lane);
        return this.scheduler.own(lane, taken.epoch, taken.takeovers);
      }
      await process.sleep(TAKE_RETRY_MS);
    }
  }

  private async leave(lane: string): Promise<void> {
    const held = this.held.get(lane);
    if (!held || held.isLeaving) return;
    held.isLeaving = true;
    const hasLease = (): boolean => this.leases.get(lane) === this;
    const ending = [this.scheduler.disown(lane), hasLease() && this.resetTakeovers(lane)];
    await Promise.race([Promise.all(ending), this.session.process.sleep(HAND_OVER_MS)]);
    this.queues.close(lane);
    this.held.delete(lane);
    if (hasLease()) this.leases.delete(lane);
  }
}
