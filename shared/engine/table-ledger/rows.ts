import { isDeepStrictEqual, types } from 'node:util';
import type { Column } from './columns';
import { readBack, UNKNOWN } from './columns';

export type Row = Record<string, unknown>;
export type RowId = string | number | bigint;

export interface Change {
  table: string;
  /** The row's key, as PostgreSQL prints it. Absent if the row is to be inserted. */
  storedKey?: string;
  values: Row;
}

/**
 * One row of the ledger's table. Ids that PostgreSQL takes for the same key, such as a uuid in upper and in
 * lower case, share one object.
 */
export interface Entry {
  storedKey?: string;
  /** Absent while there is no such row. */
  cells?: Row;
  change?: Change;
}

export interface Table {
  name: string;
  key: string;
  columns: Map<string, Column>;
}

/**
 * Makes a deep copy. `structuredClone` would turn an instance, such as pg's interval, into a plain object.
 */
function copied(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copied);
  if (types.isDate(value)) return new Date(value);
  if (ArrayBuffer.isView(value)) return Buffer.from(value as Uint8Array);
  const copy = Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, copied(inner)]),
  );
  return Object.setPrototypeOf(copy, Object.getPrototypeOf(value) as object | null);
}

function definedCells(values: object): [string, unknown][] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, copied(value)] as [string, unknown]],
  );
}

const folded = (id: string): string => id.trim().toLowerCase();

/** The rows that one batch has read, and what its jobs have done to them. */
export class TableRows<Stored extends object = Row> {
  /** One for each row that is new or changed, oldest first. */
  readonly changes: Change[] = [];
  /** The ids of the rows that this batch has made, trimmed and in lower case. */
  private readonly newIds = new Set<string>();
  private insertedIntoOwn = false;
  private undo: (() => void)[] = [];
  private fault?: Error;

  constructor(
    readonly table: Table,
    private readonly entries: Map<string, Entry>,
  ) {}

  /** A copy of the row as earlier jobs left it. */
  get(id: RowId): Stored | undefined {
    const { cells } = this.entryOf(id);
    if (!cells) return undefined;
    const row: Row = {};
    for (const [name, value] of Object.entries(cells)) {
      if (value !== UNKNOWN) row[name] = copied(value);
      else
        Object.defineProperty(row, name, {
          enumerable: true,
          get: () => this.cannotTell(`the column ${name}`),
        });
    }
    return row as Stored;
  }

  /** Sets columns of the row, and makes the row if there is none. */
  set(id: RowId, values: Partial<Stored>): void {
    const { name: table, key, columns } = this.table;
    const entry = this.entryOf(id);
    const before = entry.cells;
    const given: Row = before ? {} : { [key]: id };
    const cells = { ...(before ?? this.newCells(id)) };
    for (const [name, value] of definedCells(values)) {
      const column = columns.get(name);
      if (!column) throw new TypeError(`${table} has no column ${name}`);
      // An unchanged value is not written. Reading may have rounded it, as a Date drops microseconds, and
      // writing it back would store the rounded value.
      if (before && isDeepStrictEqual(value, before[name])) continue;
      if (name === key && String(value) !== String(id))
        throw new TypeError(`set cannot change the key ${key} of ${table}`);
      if (name === key) continue;
      given[name] = value;
      cells[name] = readBack(column, value);
    }
    if (Object.keys(given).length === 0) return;
    for (const { name, generated } of columns.values()) if (generated) cells[name] = UNKNOWN;

    const known = entry.change;
    const change = known ?? this.addChange({ table, storedKey: entry.storedKey, values: {} });
    const valuesBefore = change.values;
    change.values = { ...valuesBefore, ...given };
    Object.assign(entry, { cells, change });
    this.undo.push(() => {
      change.values = valuesBefore;
      Object.assign(entry, { cells: before, change: known });
    });
  }

  /** Adds a row to any table. */
  insert(table: string, values: Row): void {
    this.addChange({ table, values: Object.fromEntries(definedCells(values)) });
    if (table === this.table.name) this.insertedIntoOwn = true;
  }

  /** Keeps or undoes all that was done since the last call. */
  endJob(keep: boolean): void {
    if (this.fault) throw this.fault;
    if (!keep) for (const step of this.undo.reverse()) step();
    this.undo = [];
  }

  private entryOf(id: RowId): Entry {
    const entry = this.entries.get(String(id));
    if (!entry)
      throw new Error(`The row ${id} of ${this.table.name} is not among the ledger's ids`);
    const mayExist = this.insertedIntoOwn || this.newIds.has(folded(String(id)));
    return !entry.cells && mayExist ? this.cannotTell(`whether the row ${id} exists`) : entry;
  }

  private newCells(id: RowId): Row {
    const { key, columns } = this.table;
    this.newIds.add(folded(String(id)));
    this.undo.push(() => this.newIds.delete(folded(String(id))));
    return Object.fromEntries(
      [...columns].map(([name, column]) => [
        name,
        name === key ? readBack(column, id) : column.filled ? UNKNOWN : null,
      ]),
    );
  }

  /**
   * Throws because the job needs something that is not known until the changes are written. The error
   * splits the batch, so that the job runs again after the earlier jobs have been written.
   */
  private cannotTell(what: string): never {
    throw (this.fault ??= new Error(
      `After this job's own change to ${this.table.name}, only PostgreSQL knows ${what}`,
    ));
  }

  private addChange(change: Change): Change {
    this.changes.push(change);
    this.undo.push(() => this.changes.pop());
    return change;
  }
}
