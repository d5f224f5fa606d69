import { hash } from 'node:crypto';

/** Seeded choices. Each user of them has a name, so that one's draws do not shift another's. */
export class Dice {
  private draws = 0;

  constructor(
    private readonly seed: number,
    private readonly name: string,
  ) {}

  /** From `min` to `max`, both included. */
  between(min: number, max: number): number {
    const digest = hash('sha1', `${this.seed} ${this.name} ${(this.draws += 1)}`);
    return min + (parseInt(digest.slice(0, 8), 16) % (max - min + 1));
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }
}
