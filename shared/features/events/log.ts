import { ROWS_PER_STEP } from '../../engine/schedules/sweeps';
import { invalid, Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { EventView } from './schemas';
import { matchesType } from './schemas';

/** One read looks at no more than this, however few events its filter lets through. */
const MAX_SCANNED_EVENTS = 5000;
const MAX_SCANNED_BYTES = 4 * 1024 * 1024;

/** The log has the positions above `pruned`, up to `head`. */
export interface LogRange {
  pruned: number;
  head: number;
  /** Whether committed events are still without a position. */
  behind: boolean;
}

/** Gives positions to the events that have committed, and says what the log then holds. */
export async function openLog(db: Database): Promise<LogRange> {
  const [numbered] = await query<Pick<LogRange, 'behind'>>(
    db,
    'select keylane.number_events(?) as behind',
    [ROWS_PER_STEP],
  );
  const [range] = await query<LogRange>(
    db,
    'select pruned::float8, head::float8 from keylane.event_log',
  );
  return { ...range, ...numbered } as LogRange;
}

/**
 * After a restore, the database may have forgotten positions that readers have already seen. This
 * moves the end of the log past all of them, so that such a reader misses no new event. The clock
 * in microseconds is far enough, because positions grow more slowly than that.
 */
export async function skipPositions(trx: Database): Promise<void> {
  await query(
    trx,
    `with ends as (
       select head, greatest(head + 1, (extract(epoch from now()) * 1e6)::bigint) as next
       from keylane.event_log for no key update
     ), moved as (update keylane.event_log set head = ends.next from ends)
     insert into keylane.event_batches (position, decided_at, count, events)
     select next, now(), next - head, '' from ends`,
  );
}

export function cursorExpired(field = 'after'): Problem {
  const detail =
    'Events after this point are older than the retention and have been deleted. ' +
    'GET /v1/events without "after" starts at the oldest that is kept.';
  return new Problem(410, 'cursor_expired', detail, { field });
}

/**
 * Gives the position that a caller's cursor stands for. No cursor means the oldest event that is
 * kept.
 */
export function positionOf(cursor: string | undefined, { pruned, head }: LogRange): number {
  const position = cursor === 'now' ? head : Number(cursor || pruned);
  if (position > head) throw invalid('after', "lies beyond the end of this deployment's log");
  if (position < pruned) throw cursorExpired();
  return position;
}

/** The position just before the first batch that was decided at this time or later. */
export async function positionAt(db: Database, time: Date | string): Promise<number> {
  const [row] = await query<{ position: number }>(
    db,
    `select coalesce((select position - count from keylane.event_batches
       where position is not null and decided_at >= ? order by position limit 1), head)::float8 as position
     from keylane.event_log`,
    [time],
  );
  return row?.position as number;
}

interface Reading {
  after: number;
  types: string[];
  /** Patterns of the types to leave out. */
  hidden?: string[];
  limit: number;
}

/**
 * Gives the matching events, and the position up to which it looked. It throws if the next event
 * has been deleted, so that no reader skips an event without knowing.
 */
export async function readLog(
  db: Database,
  { head }: LogRange,
  { after, types, hidden = [], limit }: Reading,
): Promise<{ events: EventView[]; position: number }> {
  const events: EventView[] = [];
  let position = after;
  if (after >= head) return { events, position };
  const scanned = types.length + hidden.length > 0 ? MAX_SCANNED_EVENTS : limit;
  const rows = await query<{ before: number; last: number; events: string }>(
    db,
    `select (position - count)::float8 as before, position::float8 as last, events from (
       select *, sum(octet_length(events)) over (order by position) - octet_length(events) as bytes
       from keylane.event_batches where position > ? order by position limit ?) b
     where position - count < ? and bytes < ? order by position`,
    [after, scanned, after + scanned, MAX_SCANNED_BYTES],
  );
  for (const row of rows) {
    if (row.before > position) break;
    if (row.events === '') {
      position = row.last;
      continue;
    }
    for (const line of row.events.split('\n').slice(position - row.before)) {
      if (events.length === limit) return { events, position };
      position += 1;
      const event = { id: String(position), ...(JSON.parse(line) as Omit<EventView, 'id'>) };
      const isHidden = hidden.length > 0 && matchesType(hidden, event.type);
      if (!isHidden && matchesType(types, event.type)) events.push(event);
    }
  }
  if (position === after) throw cursorExpired();
  return { events, position };
}
