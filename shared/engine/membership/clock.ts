import type { RedisClient } from '../../platform/redis/connect';
import { LUA_NOW, script } from '../../platform/redis/script';
import { SetupError } from '../../platform/settings/variables';

/**
 * How far a process's clock may differ from Redis's. A hold expires this long after its deadline, so even a
 * clock that is this far ahead expires no hold early.
 */
export const MAX_CLOCK_SKEW_MS = 1000;

const readTime = script<number>(`${LUA_NOW} return now`);

/**
 * Compares this process's clock with Redis's. All the processes of a deployment must agree on deadlines,
 * and Redis's clock is their common reference.
 */
export class ClockCheck {
  /**
   * The bounds of Redis's time minus `performance.now()`. The exact value is unknown, because the reply
   * takes time to arrive. `performance.now()` is used because setting the machine's clock does not change
   * it.
   */
  private offset?: { least: number; most: number };

  constructor(
    private readonly redis: RedisClient,
    private readonly redisPrefix: string,
  ) {}

  async measure(): Promise<void> {
    const sentAt = performance.now();
    // The script does not read the key. The key only makes every process ask the same node of a cluster.
    const time = await readTime(this.redis, [`${this.redisPrefix}:{roster}:members`]);
    this.offset = { least: time - performance.now(), most: time - sentAt };
  }

  /**
   * An error if this machine's clock is too far from Redis's. It uses the last measurement and asks no
   * store, so it notices at once when someone sets the clock.
   */
  get fault(): SetupError | undefined {
    if (!this.offset) return undefined;
    // The process may be paused between these readings. Using `after` for "ahead" and `before` for "behind"
    // means that such a pause can never cause a false alarm.
    const [before, time, after] = [performance.now(), Date.now(), performance.now()];
    const ahead = time - after - this.offset.most > MAX_CLOCK_SKEW_MS;
    const behind = before + this.offset.least - time > MAX_CLOCK_SKEW_MS;
    if (!ahead && !behind) return undefined;
    return new SetupError(
      `The clock of this machine is more than ${MAX_CLOCK_SKEW_MS} ms ${ahead ? 'ahead of' : 'behind'} ` +
        "Redis's, so it would misjudge deadlines. Keep both in time with NTP.",
    );
  }
}
