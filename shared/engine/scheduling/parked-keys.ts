import { sleep } from '../../platform/pacing/alarm';
import type { LaneJob, LanePorts, Line } from './ports';

/** Forgetting the keys costs one slow batch. */
const MAX_KEYS = 100_000;
/** The lanes stand still this long, this often, so that a short line can run empty. */
const CATCH_UP = { waitMs: 100, lookMs: 5, everyMs: 1000 };

/**
 * The keys that a family's lanes have parked jobs on. Their rows may be locked, so their jobs are
 * left out of a ledger's read. This only saves time: each batch asks PostgreSQL under its locks.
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
   * Forgets those of the jobs' keys that have no parked job any more. Under steady load new jobs
   * would be parked behind the draining ones for ever, so now and then it waits for short lines.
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
