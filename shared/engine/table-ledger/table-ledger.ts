import { escapeIdentifier } from 'pg';
import { queryForUser } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import type { PipelinedLedger } from '../operations/operation';
import { readColumns } from './columns';
import type { Entry, Row, RowId } from './rows';
import { TableRows } from './rows';
import { quote, quoteTable, STORED_KEY, writeChanges } from './writes';

type MaybeId = RowId | null | undefined;

export interface TableLedgerOptions<Input> {
  /** With its schema, if it is not on the search path. */
  table: string;
  /** The table's unique column, by which rows are found. Default `id`. */
  key?: string;
  /** The rows that a job reads or changes. */
  ids(input: Input): MaybeId | MaybeId[];
}

type Found = Row & { [STORED_KEY]: string; 'keylane places': string };

/** A ledger for rows of one table by key, plus rows to insert. */
export function tableLedger<Stored extends object = Row, Input = Row>(
  options: TableLedgerOptions<Input>,
): PipelinedLedger<TableRows<Stored>, Input> {
  const { table: name, key = 'id' } = options;
  if (typeof name !== 'string' || typeof options.ids !== 'function') {
    throw new SetupError('tableLedger needs a table name and an ids function');
  }
  // A uuid, a date or a citext can be spelt in several ways, so ids cannot be matched to rows by comparing
  // text. PostgreSQL does it instead: "keylane places" lists the positions of the ids that name each row.
  const select = `select *, ${quote(key)}::text as ${quote(STORED_KEY)},
      array_to_string(array_positions(?, ${quote(key)}), ' ') as "keylane places"
    from ${quoteTable(name)} where ${quote(key)} = any(?) order by ${quote(key)} for no key update`;
  return {
    async read(sql, jobs) {
      const ids = [
        ...new Set(
          jobs.flatMap(({ input }) => options.ids(input)).flatMap((id) => id?.toString() ?? []),
        ),
      ];
      const [columns, found] = await Promise.all([
        readColumns(sql, name.split('.').map(escapeIdentifier).join('.')),
        queryForUser<Found>(sql, select, [ids, ids]),
      ]);
      const entries = new Map<string, Entry>(ids.map((id) => [id, {}]));
      for (const { [STORED_KEY]: storedKey, 'keylane places': places, ...cells } of found) {
        const entry = { storedKey, cells };
        for (const place of places.split(' ')) entries.set(ids[Number(place) - 1] as string, entry);
      }
      return new TableRows({ name, key, columns }, entries);
    },
    endJob: (rows, succeeded) => rows.endJob(succeeded),
    changes: writeChanges,
  };
}
