import type { ComponentChildren, JSX } from 'preact';

export interface Column<Row> {
  /** A column with none holds the row's buttons. */
  title?: string;
  cell: (row: Row) => ComponentChildren;
  /** In pixels. Columns without one share the rest. */
  width?: number;
  /** A `number` is set flush right. `prose` may take two lines, and on a phone the whole width. */
  kind?: 'number' | 'prose';
}

export interface TableProps<Row> {
  columns: Column<Row>[];
  keyOf: (row: Row) => string | number;
}

/** Rows and columns have fixed sizes, so that new figures move no button. */
export function Table<Row>(
  props: TableProps<Row> & { rows: Row[]; isOutdated?: (row: Row) => boolean },
): JSX.Element {
  const { columns, rows, keyOf, isOutdated } = props;
  const classOf = ({ title, kind }: Column<Row>): string | undefined => (title ? kind : 'buttons');
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column) => (
            <th
              scope="col"
              class={classOf(column)}
              style={{ width: column.width && `${column.width}px` }}
            >
              {column.title ?? <span class="unseen">Actions</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)} class={isOutdated?.(row) ? 'outdated' : undefined}>
            {columns.map((column) => (
              <td class={classOf(column)} data-title={column.title}>
                <div>{column.cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
