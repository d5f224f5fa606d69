import type { Database, Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { excludingBatches } from '../batches/exclusion';
import type { Family } from '../routing/lanes';
import type { Step } from './eraser';
import type { Person } from './person';
import { ERASED, mentions, needlesOf, scrub, scrubJson } from './person';

/** The most rows that one step fetches. Each may be a megabyte or two long. */
const MAX_MATCHES = 25;

export type Cells = Record<string, string | null>;

/** A table that may name the person anywhere in some of its columns, so that every row must be read. */
export interface Place {
  table: string;
  /** A unique column with an index, and its type. */
  id: [column: string, type: 'uuid' | 'bigint'];
  /**
   * Maps each column to what it holds. `json lines` and `json text` are JSON in a column of the type text.
   * `user id` is text that may also be a bare user id.
   */
  columns: Record<string, 'text' | 'user id' | 'json' | 'jsonb' | 'json text' | 'json lines'>;
  /** How many rows one step looks at. */
  rows: number;
  /** The family whose batches read and write these rows, if any. Its batches wait while rows are scrubbed. */
  family?: Family;
  /** Makes further changes to a row in which the person was found. */
  adjust?(scrubbed: Cells, before: Cells): Cells;
}

type Found = Cells & { rowId: string };

function scrubRow({ columns, ...place }: Place, row: Cells, person: Person): Cells {
  const cells = Object.entries(columns).map(([name, holds]): [string, string | null] => {
    const cell = row[name] ?? null;
    if (holds === 'user id' && person.userIds.includes(cell ?? '')) return [name, ERASED];
    if (!cell || holds === 'text' || holds === 'user id')
      return [name, scrub(cell, person) as string | null];
    const parts = holds === 'json lines' ? cell.split('\n') : [cell];
    return [name, parts.map((part) => scrubJson(part, person)).join('\n')];
  });
  const scrubbed = Object.fromEntries(cells);
  const changed = cells.some(([name, cell]) => cell !== row[name]);
  return (changed && place.adjust?.(scrubbed, row)) || scrubbed;
}

function updateOf(
  { table, id: [id, idType], columns }: Place,
  row: Found,
  cells: Cells,
): Statement {
  const names = Object.keys(columns);
  const sets = Object.entries(columns).map(
    ([name, holds]) => `${name} = ?::${holds.includes(' ') ? 'text' : holds}`,
  );
  // The update skips a row that has changed since it was read. The step then reads the same page again.
  const unchanged = names.map((name) => `${name}::text is not distinct from ?`);
  return {
    sql: `update ${table} set ${sets.join()} where ${id} = ?::${idType} and ${unchanged.join(' and ')} returning 1`,
    values: [...names.map((name) => cells[name]), row.rowId, ...names.map((name) => row[name])],
  };
}

/** Makes the step that erases the person from one table, a page of rows at a time. */
export function scanning(place: Place): Step<{ db: Database }> {
  const {
    table,
    id: [id, idType],
    family,
  } = place;
  const names = Object.keys(place.columns);
  const searched = Object.entries(place.columns).flatMap(([name, holds]) =>
    holds === 'user id' ? [name, `'"userId":' || to_json(${name})`] : `${name}::text`,
  );
  return async ({ db }, { person, cursor }) => {
    const [page] = await query<{ last: string | null; found: Found[] }>(
      db,
      `with page as materialized (
         select ${id} as row_id, ${names.join()} from ${table}
         where ${id} is not null and (?::${idType} is null or ${id} > ?::${idType}) order by 1 limit ${place.rows})
       select (select row_id::text from page order by page.row_id desc limit 1) as last,
         array(select to_json(cells) from page,
                 lateral (select concat_ws('"', '', ${searched.join()}, '') offset 0) whole(text),
                 lateral (select row_id::text as "rowId", ${names.map((name) => `${name}::text`).join()}) cells
               where ${mentions('whole.text')} order by row_id limit ${MAX_MATCHES}) as found`,
      [cursor, cursor, needlesOf(person)],
    );
    if (!page?.last) return 'done';

    const updates = page.found.flatMap((row) => {
      const cells = scrubRow(place, row, person);
      return names.every((name) => cells[name] === row[name]) ? [] : updateOf(place, row, cells);
    });
    const changed: unknown[][] = [];
    if (family && updates.length > 0)
      changed.push(...(await excludingBatches(db, family, updates)).map(({ rows }) => rows));
    else for (const { sql, values } of updates) changed.push(await query(db, sql, values));
    if (changed.some((rows) => rows.length === 0)) return { cursor };
    return { cursor: page.found[MAX_MATCHES - 1]?.rowId ?? page.last };
  };
}
