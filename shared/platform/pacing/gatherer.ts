import { pause } from './waits';

/** A group of this many items is large enough, so it does not wait for more. */
const LARGE_GROUP = 64;

interface Entry<Item, Answer> {
  item: Item;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

export interface GatherLimits<Item> {
  maxWeight: number;
  weigh?: (item: Item) => number;
  /** Items of one source keep their order. Sources take turns when not all items fit in one group. */
  sourceOf?: (item: Item) => unknown;
  /**
   * For groups that are costly. After a group of several items, the next group waits this long for more,
   * since the items are coming from a crowd. After a group of one item, nothing waits.
   */
  crowdWaitMs?: number;
}

/**
 * Turns many calls into few. An item that is alone is sent in the same turn of the
 * event loop. Items that arrive while a group is being sent form the next group.
 */
export class Gatherer<Item, Answer> {
  private readonly waiting = new Map<unknown, Entry<Item, Answer>[]>();
  private count = 0;
  private busy = false;
  private lastSize = 0;

  constructor(
    private readonly send: (items: Item[]) => Promise<Answer[]>,
    private readonly limits: GatherLimits<Item>,
  ) {}

  get size(): number {
    return this.count;
  }

  get isIdle(): boolean {
    return !this.busy;
  }

  add(item: Item): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const [source, entry] = [this.limits.sourceOf?.(item), { item, resolve, reject }];
      if (!this.waiting.get(source)?.push(entry)) this.waiting.set(source, [entry]);
      this.count += 1;
      if (this.busy) return;
      this.busy = true;
      setImmediate(() => void this.drain());
    });
  }

  private async drain(): Promise<void> {
    while (this.count > 0) {
      const { crowdWaitMs, maxWeight } = this.limits;
      if (crowdWaitMs && this.lastSize > 1 && this.count < LARGE_GROUP) await pause(crowdWaitMs);
      const group = this.takeGroup(maxWeight);
      this.lastSize = group.length;
      try {
        const answers = await this.send(group.map((entry) => entry.item));
        group.forEach((entry, index) => entry.resolve(answers[index] as Answer));
      } catch (error) {
        // The waiting items fail too. Otherwise each later group would wait for its own timeout,
        // one after another.
        for (const entry of [...group, ...this.takeGroup(Infinity)]) entry.reject(error);
      }
    }
    this.busy = false;
  }

  /** Takes the next group. A source whose items do not all fit goes behind the other sources. */
  private takeGroup(maxWeight: number): Entry<Item, Answer>[] {
    const group: Entry<Item, Answer>[] = [];
    let weight = 0;
    for (const [source, entries] of this.waiting) {
      const before = group.length;
      for (const entry of entries) {
        weight += this.limits.weigh?.(entry.item) ?? 1;
        if (weight > maxWeight && group.length > 0) break;
        group.push(entry);
      }
      entries.splice(0, group.length - before);
      this.waiting.delete(source);
      if (entries.length > 0) this.waiting.set(source, entries);
      if (weight > maxWeight) break;
    }
    this.count -= group.length;
    return group;
  }
}
