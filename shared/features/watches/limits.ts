import { Problem } from '../../platform/input/problem';

const RETRY_SECONDS = { least: 2, spread: 8 };

/** The time to retry is random, so that a crowd which was refused together does not return together. */
export function tooManyWatchers(why: string): Problem {
  const retryAfterSeconds = RETRY_SECONDS.least + Math.round(Math.random() * RETRY_SECONDS.spread);
  return new Problem(429, 'too_many_watchers', why, { retryAfterSeconds });
}

/** Allows `perSecond` reads on average. Up to `burst` that were not used can be used at once. */
export class ReadAllowance {
  private left: number;
  private countedAt = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.left = burst;
  }

  /** Throws a 429 if none is left. */
  take(): void {
    const now = performance.now();
    this.left = Math.min(this.left + ((now - this.countedAt) / 1000) * this.perSecond, this.burst);
    this.countedAt = now;
    if (this.left < 1) {
      throw tooManyWatchers(`This API reads ${this.perSecond} watch links a second at most.`);
    }
    this.left -= 1;
  }
}
