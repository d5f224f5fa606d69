import { pruneSweep } from '../../engine/schedules/sweeps';
import type { Sql, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import { pruning } from '../../platform/postgres/prune';

export const HOUR_MS = 3_600_000;
/**
 * Uses are kept this much longer than they count, because another worker's clock may be behind this
 * one.
 */
const CLOCK_MARGIN_MS = 60_000;

/** How often something may happen in any hour. */
export interface Limit {
  /** The id of the allowance, which is the row that counts the uses of this limit. */
  id: string;
  perHour: number;
  /**
   * Uses within one step of this length share one entry, which keeps the row of a high limit small.
   */
  stepMs?: number;
}

interface Use {
  /** When it stops counting, in milliseconds since 1970. */
  until: number;
  count: number;
  /** An admin has lifted the limits, so this use no longer counts. */
  lifted?: true;
}

// All rows are locked by one statement and in one order, so that batches cannot deadlock. An upsert
// is used because it also locks a row that did not exist yet. It gives the row as the previous
// holder of the lock left it.
const LOCK = `
  insert into keylane.allowances (id) select unnest(?::text[]) collate "C" order by 1
  on conflict (id) do update set uses = allowances.uses returning id, uses`;

const SAVE = `
  insert into keylane.allowances (id, uses, expires_at)
  select * from json_to_recordset(?) as a(id text, uses json, "expiresAt" timestamptz)
  on conflict (id) do update set uses = excluded.uses, expires_at = excluded.expires_at`;

/** What has been used of the hourly limits that one batch may touch. */
export class Allowances {
  private readonly changed = new Set<string>();

  constructor(private readonly uses: Map<string, Use[]>) {}

  /**
   * Several lanes may use the same allowance. A batch keeps its locks until it commits, so such
   * batches take turns.
   */
  static async lock(sql: Sql, ids: string[]): Promise<Allowances> {
    const rows =
      ids.length > 0
        ? await query<{ id: string; uses: Use[] }>(sql, LOCK, [[...new Set(ids)]])
        : [];
    return new Allowances(new Map(rows.map(({ id, uses }) => [id, uses])));
  }

  /**
   * Only for showing the limits. It takes no lock, so the caller must not spend from the result.
   */
  static async read(sql: Sql, ids: string[]): Promise<Allowances> {
    const rows = await query<{ id: string; uses: Use[] }>(
      sql,
      `select id, coalesce(uses, '[]') as uses from unnest(?::text[]) id left join keylane.allowances using (id)`,
      [ids],
    );
    return new Allowances(new Map(rows.map(({ id, uses }) => [id, uses])));
  }

  /**
   * Gives the time from which one more use is allowed. A time in the past means that it is allowed
   * now.
   */
  roomAt({ id, perHour }: Limit): Date {
    const counted = this.usesOf(id).filter(({ lifted }) => !lifted);
    let total = 0;
    for (const { until, count } of counted.sort((a, b) => b.until - a.until)) {
      total += count;
      if (total >= perHour) return new Date(until);
    }
    return new Date(0);
  }

  spend({ id, stepMs }: Limit, at: Date): void {
    const now = at.getTime();
    // A step counts until its last moment is an hour old, so no hour ever exceeds the limit.
    const until = (stepMs ? now - (now % stepMs) + stepMs : now) + HOUR_MS;
    const kept = this.usesOf(id).filter((use) => use.until > now - CLOCK_MARGIN_MS);
    const same = kept.find((use) => use.until === until && !use.lifted);
    if (same) same.count += 1;
    else kept.push({ until, count: 1 });
    this.uses.set(id, kept);
    this.changed.add(id);
  }

  lift(id: string): void {
    for (const use of this.usesOf(id)) {
      use.lifted = true;
      this.changed.add(id);
    }
  }

  /** The limit, plus the uses of the last hour that were lifted. */
  allowedInHour({ id, perHour }: Limit, at: Date): number {
    return this.usesOf(id)
      .filter(({ until, lifted }) => lifted && until > at.getTime())
      .reduce((total, { count }) => total + count, perHour);
  }

  changes(): Statement[] {
    const rows = [...this.changed].map((id) => {
      const uses = this.usesOf(id);
      const last = uses.reduce((time, { until }) => Math.max(time, until), 0);
      return { id, uses, expiresAt: new Date(last + CLOCK_MARGIN_MS) };
    });
    return writeRows(SAVE, rows);
  }

  private usesOf(id: string): Use[] {
    const uses = this.uses.get(id);
    if (!uses) throw new Error('An allowance was used without its lock');
    return uses;
  }
}

const deleteAllowances = pruning('keylane.allowances', 'expires_at');

/**
 * An allowance is of no use once its uses stop counting, so it is deleted then and not after the
 * retention.
 */
export const pruneAllowances = pruneSweep('prune-allowances', (db, _keptSince, limit) =>
  deleteAllowances(db, new Date(), limit),
);
