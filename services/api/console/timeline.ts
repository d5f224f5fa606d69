import { z } from 'zod';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';

export const WINDOW_SECONDS = 60;
/** The top of the chart: no more rows than this are read for one second. */
const MAX_JOBS_PER_SECOND = 200_000;
/** A refresh stops once it has read this many jobs; older seconds fill in on later ones. */
export const JOBS_PER_REFRESH = 25_000;
const SECONDS_PER_STATEMENT = 3;
/** A job is stamped before its commit, so a second is first read when it is this long past. */
const FIRST_READ_AFTER_MS = 500;

export const second = z.object({
  at: z.iso.datetime().describe('When the second began.'),
  succeeded: z.int().describe('Jobs that succeeded in it.'),
  rejected: z.int().describe('Jobs that were refused in it.'),
  failed: z.int().describe('Jobs that failed in it.'),
  p50Ms: z.number().nullable().describe('Median time from acceptance to decision.'),
  p99Ms: z.number().nullable().describe('The 99th percentile of that time.'),
});

export type Second = z.output<typeof second>;

/** With the bounds as values, not as a join, the planner knows how little of the table this is. */
const ONE_SECOND = `
  select ?::timestamptz as start,
    count(*) filter (where status = 'succeeded')::int as succeeded,
    count(*) filter (where status = 'rejected')::int as rejected,
    count(*) filter (where status = 'failed')::int as failed,
    percentile_disc(array[0.5, 0.99]) within group (order by wait_ms) as waits
  from (
    select status, greatest(1000 * date_part('epoch', finished_at - accepted_at), 0) as wait_ms
    from keylane.jobs where finished_at >= ? and finished_at < ?
    order by finished_at limit ${MAX_JOBS_PER_SECOND}) jobs`;

interface Summary extends Pick<Second, 'succeeded' | 'rejected' | 'failed'> {
  start: Date;
  waits: [p50Ms: number, p99Ms: number] | null;
}

/**
 * What the whole deployment decided, second by second, from the outcome table that every worker
 * writes. A second is read twice: when it has just passed, and when its slowest batch has ended.
 */
export class Timeline {
  private readonly known = new Map<number, { second: Second; readAt: number }>();

  constructor(
    private readonly db: Database,
    private readonly batchTimeoutMs: number,
  ) {}

  /** Oldest first. Seconds that have not been read yet are left out. */
  get seconds(): Second[] {
    return [...this.known].sort(([a], [b]) => a - b).map(([, { second }]) => second);
  }

  async refresh(now = Date.now()): Promise<void> {
    const newest = Math.floor((now - FIRST_READ_AFTER_MS) / 1000) * 1000 - 1000;
    const starts = Array.from({ length: WINDOW_SECONDS }, (_, age) => newest - age * 1000);
    for (const start of this.known.keys()) if (!starts.includes(start)) this.known.delete(start);
    const due = starts.filter((start) => {
      const readAt = this.known.get(start)?.readAt;
      const completeAt = start + 1000 + this.batchTimeoutMs;
      return readAt === undefined || (readAt < completeAt && completeAt <= now);
    });
    for (let jobs = 0; due.length > 0 && jobs < JOBS_PER_REFRESH;) {
      jobs += await this.read(due.splice(0, SECONDS_PER_STATEMENT), now);
    }
  }

  /** Says how many jobs it read. */
  private async read(starts: number[], readAt: number): Promise<number> {
    const rows = await query<Summary>(
      this.db,
      starts.map(() => ONE_SECOND).join(' union all '),
      starts.flatMap((start) => [start, start, start + 1000].map((ms) => new Date(ms))),
    );
    let total = 0;
    for (const { start, waits, ...counts } of rows) {
      const [p50Ms, p99Ms] = waits ?? [null, null];
      const second = { at: start.toISOString(), ...counts, p50Ms, p99Ms };
      this.known.set(start.getTime(), { second, readAt });
      total += counts.succeeded + counts.rejected + counts.failed;
    }
    return total;
  }
}
