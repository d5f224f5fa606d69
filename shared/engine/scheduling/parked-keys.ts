import { sleep } from '../../platform/pacing/alarm';
import type { LaneJob, LanePorts, Line } from './ports';

/** Above this many keys, all are forgotten. That is safe, and costs only one slow batch. */
const MAX_KEYS = 100_000;
/** At most once in `everyMs`, the lanes stand still for up to `waitMs`, so that a short line can run empty. */
const CATCH_UP = { waitMs: 100, lookMs: 5, everyMs: 1000 };

/**
 * Remembers which keys of a family have parked jobs. Another program may have locked the rows of such a key,
 * so new jobs on the key are parked without being part of a ledger's read. This only saves time. Order does
 * not depend on it, because each batch also asks PostgreSQL under its locks.
 */
export class ParkedKeys {
  private readonly keys = new Set<string>();
  private catchUpAt = 0;

  constructor(
    private readonly ports: Pick<LanePorts, 'store' | 'clock'>,
    private readonly shortLine: number,
  ) {}

  holdUp({ keys }: LaneJob): boolean {
    return this.keys.size > 0 && keys.some((key) => this.keys.has(key));
  }

  add(keys: string[]): void {
    if (this.keys.size > MAX_KEYS) this.keys.clear();
    for (const key of keys) this.keys.add(key);
  }

  /**
   * Checks the keys of these jobs, and forgets each key that has no parked job any more. Under steady load a
   * line might never run empty, because new jobs keep being parked behind the old ones. So now and then this
   * method waits for short lines to empty.
   */
  async refresh(jobs: LaneJob[]): Promise<void> {
    const { store, clock } = this.ports;
    if (this.keys.size === 0) return;
    const asked = [...new Set(jobs.flatMap(({ keys }) => keys))].filter((key) =>
      this.keys.has(key),
    );
    if (asked.length === 0) return;
    const isShort = ({ jobs, isStuck }: Line): boolean => jobs <= this.shortLine && !isStuck;
    let lines = await store.readLines(asked);
    if (clock.now() >= this.catchUpAt && lines.some(isShort)) {
      const giveUpAt = clock.now() + CATCH_UP.waitMs;
      this.catchUpAt = clock.now() + CATCH_UP.everyMs;
      while (lines.some(isShort) && clock.now() < giveUpAt) {
        await sleep(clock, CATCH_UP.lookMs);
        lines = await store.readLines(asked);
      }
    }
    for (const key of asked) this.keys.delete(key);
    this.add(lines.map(({ key }) => key));
  }
}
