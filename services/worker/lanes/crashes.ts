import type { LaneKeys } from '../../../shared/lanes/keys';
import { Turns } from '../../../shared/locks/turns';
import type { RedisClient } from '../../../shared/redis/connect';
import { script } from '../../../shared/redis/script';

/** Takeovers in a row, of the same unfinished work, the first owner's included, before its jobs are run alone. */
const TAKEOVERS_BEFORE_CARE = 3;
/** Deaths of a worker while it ran one job alone, before that job is failed. */
export const DEATHS_BEFORE_FAILING = 3;

// KEYS[3] is a hash: `takeovers`, and for each job that is or was running alone, its attempts.
const countTakeover = script<number>(`
  if redis.call('EXISTS', KEYS[1], KEYS[2]) > 0 then return redis.call('HINCRBY', KEYS[3], 'takeovers', 1) end
  redis.call('DEL', KEYS[3])
  return 0`);

/** One suspect at a time in the whole process, or a killer would take other lanes' with it. */
const dock = new Turns();

/** Finds a job that kills its worker, which no catch block can. The count outlives the process. */
export class CrashWatch {
  private takeovers = 0;

  constructor(
    private readonly redis: RedisClient,
    private readonly keys: LaneKeys,
  ) {}

  get careful(): boolean {
    return this.takeovers >= TAKEOVERS_BEFORE_CARE;
  }

  async begin(): Promise<void> {
    const { active, wait, crashes } = this.keys;
    this.takeovers = await countTakeover(this.redis, [active, wait, crashes]);
  }

  /** The inherited work is done, or is being handed over by a worker that is alive and well. */
  async acquit(): Promise<void> {
    if (this.takeovers === 0) return;
    await this.redis.del(this.keys.crashes);
    this.takeovers = 0;
  }

  /** Runs one job's attempt, telling it how often a worker has died in that job before. */
  async observe<T>(
    jobId: string,
    stop: AbortSignal,
    attempt: (deaths: number) => Promise<T>,
  ): Promise<T> {
    const leave = await dock.take(['dock'], stop);
    try {
      const deaths = (await this.redis.hincrby(this.keys.crashes, jobId, 1)) - 1;
      try {
        return await attempt(deaths);
      } finally {
        await this.redis.hdel(this.keys.crashes, jobId).catch(() => undefined);
      }
    } finally {
      leave();
    }
  }
}
