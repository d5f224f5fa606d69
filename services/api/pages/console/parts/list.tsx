import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Page } from '../../../../../shared/platform/input/paging';
import { withQuery } from '../data/api';
import { useLive } from '../data/live';
import { Loaded } from './layout';
import { Pager } from './pager';
import type { TableProps } from './table';
import { Table } from './table';
import { Action } from './text';

const PAGE_SIZE = 20;

interface ListProps<Row> extends TableProps<Row> {
  /** What its rows are, such as "orders". */
  of: string;
  route: string;
  /** Said only if the first page was read and has no rows. */
  none: string;
  pageSize?: number;
  everyMs?: number;
}

/** In any list of the screen, since one that grows would push those below it. */
function isAiming(): boolean {
  return document.querySelector('.rows:hover, .rows :focus-visible') !== null;
}

/**
 * While the pointer or the keyboard's focus is on a row, none comes, goes or moves, so that a click
 * lands on the row that was aimed at. Their figures still change.
 */
function SteadyRows<Row>(
  props: ListProps<Row> & { rows: Row[]; onEmpty?: () => void },
): JSX.Element {
  const { rows, keyOf, onEmpty } = props;
  const last = useRef(rows);
  const [, redraw] = useState({});
  const fresh = new Map(rows.map((row) => [keyOf(row), row]));
  const shown = isAiming() ? last.current.map((row) => fresh.get(keyOf(row)) ?? row) : rows;
  last.current = shown;
  const behind = shown.map(keyOf).join('\n') !== rows.map(keyOf).join('\n');
  const empty = shown.length === 0;
  useEffect(() => void (empty && onEmpty?.()), [empty]);

  const catchUp = (): void => {
    last.current = rows;
    redraw({});
  };
  return (
    <>
      {empty ? (
        <p class="empty">{onEmpty ? 'Loading…' : props.none}</p>
      ) : (
        <div class="rows">
          <Table {...props} rows={shown} isOutdated={(row) => !fresh.has(keyOf(row))} />
        </div>
      )}
      {behind && (
        <p class="behind">
          The list has changed.
          <Action on={props.of} run={catchUp}>
            Update
          </Action>
        </p>
      )}
    </>
  );
}

/** The cursors that led to a list's page. The history keeps them for Back and for a reload. */
function useCursors(route: string): [string[], (cursors: string[]) => void] {
  const kept = (): Record<string, string[]> | null =>
    history.state as Record<string, string[]> | null;
  const [cursors, setCursors] = useState(kept()?.[route] ?? []);
  const turnTo = (next: string[]): void => {
    history.replaceState({ ...kept(), [route]: next }, '');
    setCursors(next);
  };
  return [cursors, turnTo];
}

function Pages<Row>(props: ListProps<Row>): JSX.Element {
  const [cursors, setCursors] = useCursors(props.route);
  const limit = String(props.pageSize ?? PAGE_SIZE);
  const live = useLive<Page<Row>>(
    withQuery(props.route, { limit, cursor: cursors.at(-1) }),
    props.everyMs,
  );
  const next = live.data?.nextCursor;
  const back = cursors.length > 0 ? (): void => setCursors(cursors.slice(0, -1)) : undefined;
  const paged = useRef(false);
  if (live.data && !isAiming()) paged.current = Boolean(next ?? back);
  return (
    <div class="list">
      <Loaded live={live}>
        {({ data }) => <SteadyRows {...props} rows={data} onEmpty={back} />}
      </Loaded>
      {(back || paged.current) && (
        <Pager
          of={props.of}
          label={`Page ${cursors.length + 1}`}
          back={back}
          next={next ? () => setCursors([...cursors, next]) : undefined}
        />
      )}
    </div>
  );
}

/** A live table of one of the API's lists. Another route starts again at its first page. */
export function List<Row>(props: ListProps<Row>): JSX.Element {
  return <Pages key={props.route} {...props} />;
}
