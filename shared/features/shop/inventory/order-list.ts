import type { Knex } from 'knex';
import { z } from 'zod';
import { isId } from '../../../engine/routing/ids';
import { identifier, instant } from '../../../platform/input/fields';
import type { Page } from '../../../platform/input/paging';
import { pageQuery, readCursor, toPage } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import { findOrders, viewOfOrder } from './orders';
import type { OrderView } from './schemas';
import { orderStatus } from './schemas';

/** No order commits this long after its id was made: above the longest batch, with clock skew. */
const MAX_COMMIT_DELAY_MS = 11 * 60_000;

export const orderQuery = pageQuery.extend({
  sku: identifier.optional().describe('Only orders with this item.'),
  userId: identifier.optional().describe('Only those of this buyer.'),
  status: orderStatus.optional().describe('Only those with this status.'),
  createdFrom: instant.optional().describe('Only those placed then or later.'),
  createdBefore: instant.optional().describe('Only those placed before then.'),
});

type OrderFilter = z.output<typeof orderQuery>;

/** Which transactions had committed at one moment: those below `next`, but for the `open` ones. */
const snapshot = z.object({
  at: z.int().min(0).max(8e12),
  next: z.int().min(0),
  open: z.array(z.int().min(0)),
});

type Snapshot = z.output<typeof snapshot>;

/**
 * Orders do not commit in the order of their ids, so an id alone would skip those that are late.
 * A list goes in rounds: each gives, by id, what committed after `done` and up to `upTo`.
 */
const position = z.object({
  done: snapshot.optional(),
  upTo: snapshot,
  after: z.string().refine(isId).optional(),
});

type Position = z.output<typeof position>;

async function takeSnapshot(db: Database): Promise<Snapshot> {
  const at = Date.now();
  const [row] = await query<{ next: string; open: string[] }>(
    db,
    `select pg_snapshot_xmax(s)::text as next, array(select pg_snapshot_xip(s)::text) as open
     from pg_current_snapshot() s`,
  );
  return { at, next: Number(row?.next), open: row?.open.map(Number) ?? [] };
}

/** The lowest id of that time. */
function idAt(ms: number): string {
  return Math.max(ms, 0).toString(16).padStart(12, '0').padEnd(32, '0');
}

// A transaction that lies in the future was another server's: the order came from a dump.
const COMMITTED = `(o.id < ? and coalesce(imported_at < ?, true) or created_in is null
  or created_in < ?::xid8 and created_in <> all(?::xid8[])
  or created_in >= (select pg_snapshot_xmax(pg_current_snapshot())))`;

// The id of a past order holds the time when it was placed, which may be years before its commit.
const LOWEST_LATE_ID = `(
  with late as materialized (select id from keylane.orders where imported_at >= ?)
  select least(?::uuid, (select id from late order by id limit 1)))`;

function committedBy({ at, next, open }: Snapshot): [string, Date, number, number[]] {
  const surely = at - MAX_COMMIT_DELAY_MS;
  return [idAt(surely), new Date(surely), next, open];
}

function idsOfRound(db: Database, filter: OrderFilter, round: Position): Knex.QueryBuilder {
  const { sku, userId, status, createdFrom, createdBefore } = filter;
  const orders = db('keylane.orders as o').whereRaw(COMMITTED, committedBy(round.upTo));
  // Bounds go on the id of the table whose index leads the search.
  const id = sku !== undefined && userId === undefined ? 'l.order_id' : 'o.id';
  if (sku !== undefined) orders.join('keylane.order_lines as l', 'order_id', 'o.id').where({ sku });
  if (userId !== undefined) orders.where({ user_id: userId });
  if (status) orders.where({ status });
  if (createdFrom) {
    orders.where('created_at', '>=', createdFrom);
    orders.where(id, '>=', idAt(Date.parse(createdFrom) - MAX_COMMIT_DELAY_MS));
  }
  if (createdBefore) {
    orders.where('created_at', '<', createdBefore);
    orders.where(id, '<', idAt(Date.parse(createdBefore) + MAX_COMMIT_DELAY_MS));
  }
  if (round.done) {
    const done = committedBy(round.done);
    orders.whereRaw(`not ${COMMITTED}`, done);
    orders.whereRaw(`${id} >= ${LOWEST_LATE_ID}`, [done[1], done[0]]);
  }
  if (round.after) orders.where(id, '>', round.after);
  return orders.distinct({ id }).orderBy(id);
}

/** Oldest first. Orders that commit while the pages are read come at the end, each once. */
export async function listOrders(db: Database, filter: OrderFilter): Promise<Page<OrderView>> {
  const found: (Position & { after: string })[] = [];
  const read = async (round: Position): Promise<void> => {
    const room = filter.limit + 1 - found.length;
    const { sql, bindings } = idsOfRound(db, filter, round).limit(room).toSQL();
    const rows = await query<{ id: string }>(db, sql, bindings);
    found.push(...rows.map(({ id }) => ({ ...round, after: id })));
  };
  const resumed = readCursor(filter, position);
  if (resumed) await read(resumed);
  if (found.length <= filter.limit) {
    await read({ done: resumed?.upTo, upTo: await takeSnapshot(db) });
  }
  const { data, nextCursor } = toPage(found, filter, (each) => each);
  const ids = data.map(({ after }) => after);
  const orders = new Map((await findOrders(db, ids)).map((each) => [each.id, viewOfOrder(each)]));
  return { data: ids.flatMap((id) => orders.get(id) ?? []), nextCursor };
}
