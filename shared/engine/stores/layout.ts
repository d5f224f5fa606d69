// The layout is the id of a deployment and its lane count. Every process must use the same layout, or two
// requests on one key could go to different lanes and lose their order. PostgreSQL holds the original.
// Redis has a copy, so that an API can start while PostgreSQL is down.
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { Family, LaneCounts } from '../routing/lanes';
import { LaneMap } from '../routing/lanes';

export interface Layout extends LaneCounts {
  deployment: string;
  /** Rises with each change of the counts. Of two layouts, the one with the higher step is right. */
  step: number;
}

export const NOT_MIGRATED = 'The database is not migrated; run keylane migrate';

/** Whether one of Keylane's own statements failed because a schema, a table or a column is missing. */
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

/** Gives the names of the lanes of every feature, including features that this process does not run. */
export async function readLaneNames(db: Database): Promise<string[]> {
  const rows = await query<{ name: string }>(db, 'select name from keylane.lanes order by name');
  return rows.map(({ name }) => name);
}

/**
 * Stores the layout, and adds or deletes rows of `keylane.lanes` to match. It does nothing if the database
 * has that step or a later one. A new lane is paused if the first lane of its set is paused.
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

/**
 * Creates the deployment's row and any missing lanes. `laneCount` is used only for a new deployment. An
 * existing deployment keeps its stored count.
 */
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
