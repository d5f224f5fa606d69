import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { Family, LaneCounts } from '../routing/lanes';
import { LaneMap } from '../routing/lanes';

/** What every process of one deployment must agree on. PostgreSQL holds the original. */
export interface Layout extends LaneCounts {
  deployment: string;
  /** Rises with each change of the counts. Where two layouts differ, the later one is right. */
  step: number;
}

export const NOT_MIGRATED = 'The database is not migrated; run keylane migrate';

/** For an error from one of Keylane's own statements: a schema, table or column is missing. */
export function isNotMigrated(error: unknown): boolean {
  return ['3F000', '42P01', '42703'].includes((Object(error) as { code?: string }).code ?? '');
}

export async function readLayout(db: Database): Promise<Layout> {
  const [row] = await query<{ layout: Layout }>(
    db,
    `select json_strip_nulls(json_build_object('deployment', id, 'step', layout_step, 'lanes', lane_count,
       'next', next_lane_count, 'last', last_lane_count)) as layout from keylane.deployment`,
  );
  if (!row) throw new Error('The database has no deployment row; run keylane migrate');
  return row.layout;
}

/** Of every feature, also those that this process does not run. */
export async function readLaneNames(db: Database): Promise<string[]> {
  const rows = await query<{ name: string }>(db, 'select name from keylane.lanes order by name');
  return rows.map(({ name }) => name);
}

/**
 * Stores the layout and gives it its lanes, unless the database has that step already. A new lane is
 * paused if the first lane of its set is.
 */
export async function writeLayout(
  db: Database,
  { step, lanes, next, last }: Layout,
): Promise<void> {
  await query(
    db,
    `with changed as (
       update keylane.deployment set layout_step = ?, lane_count = ?, next_lane_count = ?, last_lane_count = ?
       where layout_step < ? returning greatest(lane_count, next_lane_count, last_lane_count) as most
     ), dropped as (delete from keylane.lanes using changed where code & 65535 >= most)
     insert into keylane.lanes (name, code, paused)
     select left(name, -1) || n, code + n, paused
     from changed, keylane.lanes, generate_series(1, most - 1) n where name like '%-0' on conflict do nothing`,
    [step, lanes, next ?? null, last ?? null, step],
  );
}

/** The count is taken only the first time; afterwards the stored one stands. */
export async function createLayout(
  db: Database,
  families: readonly Family[],
  laneCount: number,
): Promise<void> {
  await query(db, 'insert into keylane.deployment (lane_count) values (?) on conflict do nothing', [
    laneCount,
  ]);
  const { all } = new LaneMap(families, await readLayout(db));
  await query(
    db,
    `insert into keylane.lanes (name, code) select * from unnest(?::text[], ?::integer[])
     on conflict (name) do update set code = excluded.code where lanes.code is null`,
    [all.map(({ name }) => name), all.map(({ code }) => code)],
  );
}
