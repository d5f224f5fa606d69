import { types } from 'pg';
import { toJson } from '../../platform/input/json';
import type { Sql } from '../../platform/postgres/connect';
import { queryForUser } from '../../platform/postgres/connect';

export interface Column {
  name: string;
  /** The column's type as SQL names it, such as `numeric(10,2)`. */
  type: string;
  /** The oid of the type. For a domain, it is the oid of the domain's base type. */
  oid: number;
  modifier: number;
  /** True for text or an enum, which PostgreSQL stores exactly as it is given. */
  verbatim: boolean;
  /** True if PostgreSQL computes the column anew at each change of the row. */
  generated: boolean;
  /** True if PostgreSQL gives the column a value in a new row, from a default or an identity. */
  filled: boolean;
}

/** Stands for a value that is not known until PostgreSQL has written the row, such as a column's default. */
export const UNKNOWN = Symbol('unknown');

const {
  INT2,
  INT4,
  INT8,
  NUMERIC,
  BOOL,
  FLOAT8,
  UUID,
  TIMESTAMPTZ,
  JSON: JSON_TEXT,
  JSONB,
} = types.builtins;

export async function readColumns(sql: Sql, table: string): Promise<Map<string, Column>> {
  // Each row comes as JSON text, so that the type parsers which the user's program has set cannot change
  // it.
  const rows = await queryForUser<{ json: string }>(
    sql,
    `select to_json(c)::text as json from (select attname::text as name, format_type(atttypid, atttypmod) as type, base::integer as oid,
       greatest(atttypmod, typtypmod) as modifier, attgenerated <> '' as generated,
       typcategory in ('S', 'E') and base <> 'bpchar'::regtype as verbatim,
       atthasdef or attidentity <> '' or typdefault is not null as filled
     from pg_attribute join pg_type t on t.oid = atttypid, coalesce(nullif(typbasetype, 0), atttypid) base
     where attrelid = ?::regclass and attnum > 0 and not attisdropped order by attnum) c`,
    [table],
  );
  const columns = rows.map(({ json }) => JSON.parse(json) as Column);
  return new Map(columns.map((column) => [column.name, column]));
}

/**
 * Gives a number as PostgreSQL would print it, such as `1.50` for 1.5 in a `numeric(10,2)`. Gives undefined
 * if PostgreSQL might round the number or print it differently.
 */
function numberText({ oid, modifier }: Column, text: string): string | undefined {
  const [, whole, decimals = ''] = /^(0|-?[1-9]\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  const declared = modifier < 0 ? decimals.length : (modifier - 4) & 0xffff;
  const scale = oid === Number(NUMERIC) ? declared : 0;
  if (whole === undefined || decimals.length > scale || scale > 1000) return undefined;
  return scale > 0 ? `${whole}.${decimals.padEnd(scale, '0')}` : whole;
}

function storedText(column: Column, value: unknown): string | undefined {
  const is = (...oids: number[]): boolean => oids.includes(column.oid);
  if (is(JSON_TEXT, JSONB)) return toJson(value);
  if (value instanceof Date)
    return is(TIMESTAMPTZ) && column.modifier < 0
      ? value.toISOString().replace('T', ' ')
      : undefined;
  if (typeof value === 'boolean') return is(BOOL) ? String(value).charAt(0) : undefined;
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint')
    return undefined;
  const text = String(value);
  if (is(INT2, INT4, INT8, NUMERIC)) return numberText(column, text);
  if (is(UUID)) return text.length === 36 ? text.toLowerCase() : undefined;
  return column.verbatim || (is(FLOAT8) && typeof value === 'number') ? text : undefined;
}

/**
 * Predicts what a read of the column would give once the value is stored, or gives UNKNOWN. A later job of
 * the batch then sees the same value as it would in a transaction of its own.
 */
export function readBack(column: Column, value: unknown): unknown {
  if (value === null) return null;
  const text = storedText(column, value);
  return text === undefined
    ? UNKNOWN
    : (types.getTypeParser(column.oid) as (text: string) => unknown)(text);
}
