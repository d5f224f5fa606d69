import { z } from 'zod';
import { time } from '../../platform/input/fields';
import type { Page, PageQuery } from '../../platform/input/paging';
import { readCursor, toPage } from '../../platform/input/paging';
import type { Database, Sql } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { FullKeys } from '../membership/roster';
import type { Family } from '../routing/lanes';
import type { Line } from '../scheduling/ports';

/**
 * The most full keys that are reported by name. The jobs of any further full keys count towards the limit
 * of their family.
 */
const MAX_FULL_KEYS = 100;

/** The name of the lane of the entry `e`. */
export const LANE_OF_ENTRY = `(select name from keylane.lanes
  where code = keylane.lane_code(e.route, (select lane_count from keylane.deployment)))`;

/** The first entry, `e`, of the line `l`. */
const FIRST_ENTRY = `lateral (select * from keylane.waiting where position = (
  select position from keylane.line_entries where family = l.family and key = l.key
  order by position limit 1) offset 0) e`;

export const parkedKeyView = z
  .object({
    family: z.string().describe('The set of lanes that the key belongs to, such as `sales`.'),
    key: z.string().describe('What the jobs contend for.'),
    jobs: z.int().describe('How many are parked on it.'),
    jobId: z.uuid().describe('The first of them.'),
    type: z.string().describe('The operation of the first.'),
    lane: z.string().describe('The lane of the first.'),
    acceptedAt: time.describe('When the first was accepted.'),
    error: z
      .string()
      .nullable()
      .describe('Why the last try of the first did not end, if it has had one.'),
    stuck: z
      .boolean()
      .describe('Whether the first cannot end. A task that rests between attempts is not stuck.'),
  })
  .meta({ title: 'ParkedKey' });

export type ParkedKey = z.output<typeof parkedKeyView>;

/** Lists the keys that have parked jobs, sorted by family and key. */
export async function listParkedKeys(
  db: Database,
  page: PageQuery & { stuck?: boolean },
): Promise<Page<ParkedKey>> {
  const [family, key] = readCursor(page, z.tuple([z.string(), z.string()])) ?? ['', ''];
  const ofStuck =
    'and (l.family, l.key) in (select family, unnest(keys) from keylane.waiting where stuck) and stuck';
  const rows = await query<Omit<ParkedKey, 'acceptedAt'> & { acceptedAt: Date }>(
    db,
    `select l.family, key, l.jobs::integer, ids[1] as "jobId", type, coalesce(${LANE_OF_ENTRY}, '') as lane,
       accepted_at as "acceptedAt", error, stuck
     from keylane.lines l, ${FIRST_ENTRY}
     where (l.family, key) > (?, ?) ${page.stuck ? ofStuck : ''} order by l.family, key limit ?`,
    [family, key, page.limit + 1],
  );
  const keys = rows.map((row) => ({ ...row, acceptedAt: row.acceptedAt.toISOString() }));
  return toPage(keys, page, (row) => [row.family, row.key]);
}

/** Gives the line of each of these keys that has parked jobs. */
export function readLines(db: Sql, { name }: Family, keys: string[]): Promise<Line[]> {
  return query(
    db,
    `select key, l.jobs::float8, e.error is not null or e.state = 'resting' as "isStuck"
     from unnest(?::text[]) named,
       lateral (select * from keylane.lines where family = ? and key = named offset 0) l, ${FIRST_ENTRY}`,
    [keys, name],
  );
}

export interface LaneParking {
  name: string;
  paused: boolean;
  parked: number;
  /**
   * When the oldest parked job that is stuck, or could run now, was accepted. Tasks between attempts, and
   * the jobs behind them, are left out.
   */
  firstAcceptedAt: Date | null;
  blockedBy: { jobId: string; key: string; error: string } | null;
}

/** Gives for each lane whether it is paused, and a summary of its parked jobs. */
export function readLaneParking(db: Database): Promise<LaneParking[]> {
  return query(
    db,
    `with by_lane as (
       select keylane.lane_code(route, (select lane_count from keylane.deployment)) as code,
         sum(jobs) filter (where keys <> '{}') as jobs,
         min(accepted_at) filter (where stuck or state in ('ready', 'claimed') and tries = 0) as first,
         min(position) filter (where stuck) as blocker
       from keylane.waiting group by 1)
     select name, paused, coalesce(jobs, 0)::integer as parked, first as "firstAcceptedAt",
       (select json_build_object('jobId', ids[1], 'key', coalesce(keys[1], ''), 'error', error)
        from keylane.waiting where position = blocker) as "blockedBy"
     from keylane.lanes left join by_lane using (code)`,
  );
}

/**
 * Finds, by family, the keys that have `limit` or more parked jobs. A whole family is full when its other
 * keys together have `limit` jobs for each lane.
 */
export async function findFullKeys(db: Database, limit: number): Promise<Record<string, FullKeys>> {
  const rows = await query<FullKeys & { family: string }>(
    db,
    `with full_keys as materialized (
       select family, key from keylane.lines where jobs >= ? order by jobs desc limit ${MAX_FULL_KEYS})
     select family, coalesce(array_agg(key::text) filter (where f is not null), '{}') as keys,
       coalesce(sum(jobs) filter (where f is null), 0) >= ?::bigint * (select lane_count + 1 from keylane.deployment) as all
     from keylane.lines left join full_keys f using (family, key) group by 1`,
    [limit, limit],
  );
  return Object.fromEntries(
    rows.flatMap(({ family, ...full }) =>
      full.all || full.keys.length > 0 ? [[family, full]] : [],
    ),
  );
}
