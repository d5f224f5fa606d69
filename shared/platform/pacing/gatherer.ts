interface Entry<Item, Answer> {
  item: Item;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

export interface GatherLimits<Item> {
  maxWeight: number;
  weigh?: (item: Item) => number;
}

/**
 * Turns many calls into few. There is no timer: a lone item leaves in the same turn of the event
 * loop, and a group is whatever arrived while the previous one was away.
 */
export class Gatherer<Item, Answer> {
  private waiting: Entry<Item, Answer>[] = [];
  private busy = false;

  constructor(
    private readonly send: (items: Item[]) => Promise<Answer[]>,
    private readonly limits: GatherLimits<Item>,
  ) {}

  get size(): number {
    return this.waiting.length;
  }

  get isIdle(): boolean {
    return !this.busy;
  }

  add(item: Item): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ item, resolve, reject });
      if (this.busy) return;
      this.busy = true;
      setImmediate(() => void this.drain());
    });
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0) {
      const group = this.takeGroup();
      try {
        const answers = await this.send(group.map((entry) => entry.item));
        group.forEach((entry, index) => entry.resolve(answers[index] as Answer));
      } catch (error) {
        // Fail the waiting items too: each group would otherwise wait out its own deadline.
        for (const entry of [...group, ...this.waiting.splice(0)]) entry.reject(error);
      }
    }
    this.busy = false;
  }

  private takeGroup(): Entry<Item, Answer>[] {
    const { maxWeight, weigh } = this.limits;
    let weight = 0;
    let count = 0;
    for (const { item } of this.waiting) {
      weight += weigh?.(item) ?? 1;
      if (weight > maxWeight && count > 0) break;
      count += 1;
    }
    return this.waiting.splice(0, count);
  }
}
