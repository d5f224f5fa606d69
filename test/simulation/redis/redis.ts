import type { Marks, QueuedRequest, StoredEnvelope } from '../../../shared/engine/jobs/job';
import type { LaneLoad } from '../../../shared/engine/scheduling/ports';
import { idsOf } from '../jobs';
import { Outage } from '../world/process';
import type { World } from '../world/world';

/** A lane's BullMQ job. */
export interface Stored extends Omit<StoredEnvelope, 'size'> {
  id: string;
  /** Some worker has taken it. It stays active when that worker dies. */
  isActive: boolean;
}

interface Lane {
  /** In the order in which they were added, which need not be that of their numbers. */
  envelopes: Stored[];
  /** Maps the id of each request to its first key. A note is written before its envelope is added. */
  notes: Map<string, string | undefined>;
  lastNumber: number;
  /** The BullMQ workers that are blocked until an envelope comes. */
  waiting: (() => void)[];
}

/** What Redis holds. Each method is one atomic command or script. */
export class Redis {
  isDown = false;
  /** When the lock for other workers' lanes is free again. */
  crossLock = { until: 0 };
  private readonly lanes = new Map<string, Lane>();
  private added = 0;

  constructor(private readonly world: World) {}

  lane(name: string): Lane {
    if (this.isDown) throw new Outage('Redis is down');
    if (!this.lanes.has(name))
      this.lanes.set(name, { envelopes: [], notes: new Map(), lastNumber: 0, waiting: [] });
    return this.lanes.get(name) as Lane;
  }

  mark(names: string[]): Marks {
    const marks: Marks = {};
    for (const name of names) {
      const { notes, lastNumber } = this.lane(name);
      if (notes.size > 0) marks[name] = lastNumber;
    }
    return marks;
  }

  measure(lane: string): LaneLoad {
    const { notes } = this.lane(lane);
    return { lane, jobs: notes.size, keys: new Set(notes.values()).size };
  }

  /** Gives the number for the envelope of these requests. */
  note(name: string, requests: QueuedRequest[]): number {
    const lane = this.lane(name);
    for (const { id, keys } of requests) lane.notes.set(id, keys[0]);
    return (lane.lastNumber += 1);
  }

  add(name: string, envelope: Omit<StoredEnvelope, 'size'>): void {
    const { envelopes, waiting } = this.lane(name);
    const { number, marks, requests } = envelope;
    this.world.note(() => `${name} #${number} ${JSON.stringify(marks)} gets ${idsOf(requests)}`);
    envelopes.push({ number, marks, requests, id: `e${(this.added += 1)}`, isActive: false });
    for (const wake of waiting.splice(0)) wake();
  }

  complete(name: string, ids: string[], jobIds: string[]): void {
    const lane = this.lane(name);
    for (const id of jobIds) lane.notes.delete(id);
    lane.envelopes = lane.envelopes.filter(({ id }) => !ids.includes(id));
  }

  /** Numbers follow the clock, so they go on rising. Gives the ids of the requests that are lost. */
  empty(): string[] {
    return [...this.lanes.values()].flatMap((lane) => {
      const lost = [...lane.notes.keys()];
      lane.notes.clear();
      lane.envelopes = [];
      return lost;
    });
  }
}
