import { types } from 'node:util';
import { escapeIdentifier } from 'pg';
import { toJson } from '../../platform/input/json';
import type { Statement } from '../../platform/postgres/connect';
import { prepareValue } from '../../platform/postgres/connection';
import type { Change, Table, TableRows } from './rows';

export const STORED_KEY = 'keylane key';

function literal(sql: string): string {
  return sql.replaceAll('?', '\\?');
}

export function quote(name: string): string {
  return literal(escapeIdentifier(name));
}

export function quoteTable(name: string): string {
  return name.split('.').map(quote).join('.');
}

/**
 * Prepares a value to be sent inside JSON. Values that JSON would change, such as a Buffer, a Date or NaN,
 * become the text that pg would send for them.
 */
function cellOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cellOf);
  if (Buffer.isBuffer(value)) return `\\x${value.toString('hex')}`;
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return types.isDate(value) || 'toPostgres' in Object(value) ? prepareValue(value) : value;
}

/**
 * Makes one statement of changes that all have the same table and the same columns. Every other column
 * keeps its value in an update, and gets its default in an insert.
 */
function statementOf(changes: Change[], own: Table): Statement {
  const { table, storedKey, values } = changes[0] as Change;
  const [name, names] = [quoteTable(table), Object.keys(values)];
  const rows = changes.map((each) => ({
    ...Object.fromEntries(
      Object.entries(each.values).map(([column, value]) => [column, cellOf(value)]),
    ),
    [STORED_KEY]: each.storedKey,
  }));
  const typeOf = (column: string): string => literal(own.columns.get(column)?.type ?? 'text');
  const fields = [
    ...names.map((column) => `${quote(column)} ${typeOf(column)}`),
    `${quote(STORED_KEY)} text`,
  ];
  const source =
    table === own.name
      ? `json_to_recordset(?) given(${fields.join()})`
      : `json_populate_recordset(null::${name}, ?)`;
  const columns = names.map(quote);
  const sql =
    storedKey === undefined
      ? `insert into ${name} (${columns.join()}) select ${columns.join()} from ${source}`
      : `update ${name} stored set ${columns.map((column) => `${column} = given.${column}`).join()} from ${source}
         where stored.${quote(own.key)} = given.${quote(STORED_KEY)}::${typeOf(own.key)}`;
  return { sql, values: [toJson(rows)] };
}

/**
 * Turns a batch's changes into statements. The ledger's own table is written first, since rows of other
 * tables may refer to it. The new rows of each table are inserted in the order in which they were added.
 */
export function writeChanges({
  table: own,
  changes,
}: Pick<TableRows, 'table' | 'changes'>): Statement[] {
  const updates = new Map<string, Change[]>();
  const inserts = new Map<string, { shape: string; run: Change[] }[]>([[own.name, []]]);
  for (const change of changes) {
    const shape = JSON.stringify(Object.keys(change.values).sort());
    if (change.storedKey !== undefined) {
      if (!updates.get(shape)?.push(change)) updates.set(shape, [change]);
      continue;
    }
    const runs = inserts.get(change.table) ?? [];
    inserts.set(change.table, runs);
    if (runs.at(-1)?.shape === shape) runs.at(-1)?.run.push(change);
    else runs.push({ shape, run: [change] });
  }
  const groups = [...updates.values(), ...[...inserts.values()].flat().map(({ run }) => run)];
  return groups.map((group) => statementOf(group, own));
}
