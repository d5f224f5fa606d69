import { z } from 'zod';
import { identifier } from '../../../platform/input/fields';
import type { Page, PageQuery } from '../../../platform/input/paging';
import { pageQuery, readCursor, toPage } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import type { OrderStatus } from '../inventory/schemas';
import type { Item } from '../inventory/stock';
import { peopleWaiting, unitsWaitedFor } from '../inventory/stock';
import type { Seat } from '../seats/schemas';
import { MAX_INTEGER, selectDraws } from './draws';
import type { Entry } from './entry';
import { ENTRY_COLUMNS, wishOf } from './entry';
import type { Draw } from './places';
import { DRAW_COLUMNS, viewOfDraw } from './places';
import type { EntryView, WaitlistPage } from './schemas';
import { entryStatus, statusOfEntry } from './schemas';

type Row = Entry &
  Draw & {
    orderStatus: OrderStatus | null;
    offeredQuantity: number | null;
    seats: Seat[] | null;
    expiresAt: Date | null;
    /** Whether no earlier row of the page is in its line. */
    isFirst: boolean;
    /** How many wait before it: in all if it is the first, or else since the row before it. */
    ahead: number | null;
  };

const IN_LINE =
  'keylane.waitlist_entries where sku = e.sku and variant = e.variant and offered_at is null';

const AHEAD = `
  (select coalesce(sum(waiting), 0) from keylane.waitlist_buckets
   where sku = e.sku and variant = e.variant and bucket < e.bucket) +
  (select count(*) from ${IN_LINE} and bucket = e.bucket and ticket < e.ticket)`;

/** These are people for whom the variant is a second choice, and who are listed under their first. */
const BETWEEN = `
  (select count(*) from ${IN_LINE} and bucket between last_bucket and e.bucket
     and (bucket, ticket) > (last_bucket, last_ticket) and (bucket, ticket) < (e.bucket, e.ticket))`;

/** In one snapshot. Only the first of each item's variant is counted in full, since the others follow it. */
function selectEntries(
  db: Database,
  where: string,
  order: string,
  values: unknown[],
): Promise<Row[]> {
  return query<Row>(
    db,
    `select e.*, d.*, o.status as "orderStatus", o.expires_at as "expiresAt", l.quantity as "offeredQuantity",
       l.seats, last_bucket is null as "isFirst",
       case when "orderId" is not null or draw is not null and "drawnAt" is null then null
         when last_bucket is null then ${AHEAD}
         when (select fallback_waiting > 0 from keylane.stock where sku = e.sku and variant = e.variant) then ${BETWEEN}
       end::integer as ahead
     from (select *, lag(bucket) over line as last_bucket, lag(ticket) over line as last_ticket
           from (select ${ENTRY_COLUMNS}, user_id from keylane.waitlist_entries
                 where ${where} order by ${order} limit ?) page
           window line as (partition by sku, variant order by bucket, ticket)) e
     left join lateral (select ${DRAW_COLUMNS} from keylane.waitlist_draws where sku = e.sku and number = draw) d on true
     left join keylane.orders o on o.id = "orderId"
     left join keylane.order_lines l on l.order_id = "orderId"
     order by ${order.replaceAll(/\w+/g, 'e.$&')}`,
    values,
  );
}

function isUndrawn({ draw, drawnAt }: Row): boolean {
  return draw !== null && drawnAt === null;
}

function viewOfEntry(row: Row, position?: number): EntryView {
  return {
    ...wishOf(row),
    holdSeconds: row.holdSeconds,
    joinedAt: row.joinedAt.toISOString(),
    status: statusOfEntry(row.orderStatus),
    position,
    draw: row.draw === null ? undefined : viewOfDraw(row),
    ticket: row.drawnAt ? row.ticket : undefined,
    orderId: row.orderId ?? undefined,
    orderStatus: row.orderStatus ?? undefined,
    offeredQuantity: row.offeredQuantity ?? undefined,
    seats: row.seats ?? undefined,
    expiresAt: row.expiresAt?.toISOString(),
  };
}

function viewsOf(rows: Row[]): EntryView[] {
  let position = 0;
  return rows.map((row) => {
    if (row.orderId || isUndrawn(row)) return viewOfEntry(row);
    position = (row.isFirst ? 0 : position) + (row.ahead ?? 0) + 1;
    return viewOfEntry(row, position);
  });
}

export async function findEntry(
  db: Database,
  sku: string,
  userId: string,
): Promise<EntryView | undefined> {
  return viewsOf(
    await selectEntries(db, 'user_id = ? and sku = ? and not fallback', 'user_id', [
      userId,
      sku,
      1,
    ]),
  )[0];
}

export async function listEntriesOfUser(
  db: Database,
  filter: PageQuery & { userId: string },
): Promise<Page<EntryView>> {
  const values = [filter.userId, readCursor(filter, z.string()) ?? '', filter.limit + 1];
  const rows = await selectEntries(db, 'user_id = ? and sku > ? and not fallback', 'sku', values);
  return toPage(viewsOf(rows), filter, ({ sku }) => sku);
}

export const entryQuery = pageQuery.extend({
  status: entryStatus
    .default('waiting')
    .describe('`offered` lists all who were made an offer, whatever became of it.'),
  variant: identifier
    .optional()
    .describe('The line of this variant, with those for whom it is a second choice.'),
});

/** Before a draw, neither the order of its entrants nor a cursor may tell of their tickets. */
const cursor = z.union([
  z.strictObject({ place: z.tuple([z.string(), z.int32(), z.string()]) }),
  z.strictObject({ draw: z.int32(), userId: z.string() }),
]);

export async function listEntries(
  db: Database,
  item: Item,
  filter: z.output<typeof entryQuery>,
): Promise<WaitlistPage> {
  const { sku, stock } = item;
  const { status, variant, limit } = filter;
  const after = readCursor(filter, cursor) ?? { place: ['', -1, ''] };
  const [latest] = await selectDraws(db, sku, MAX_INTEGER, 1);
  const pending = latest?.drawnAt === null ? latest : undefined;
  const chosen = `sku = ? and offered_at is ${status === 'offered' ? 'not' : ''} null
    and variant = coalesce(?, variant) ${variant === undefined ? 'and not fallback' : ''}`;
  // Naming the only variant lets the index pass over a draw's entrants.
  const choice = [sku, variant ?? (stock.has('') ? '' : null)];

  let rows: Row[] = [];
  if ('place' in after) {
    // By the number, since a draw may have been announced after the look-up above.
    const lastDrawn = (latest?.number ?? 0) - (pending ? 1 : 0);
    const where = `${chosen} and (variant, bucket, ticket) > (?, ?, ?) and coalesce(draw, 0) <= ? and bucket < ?`;
    const values = [...choice, ...after.place, lastDrawn, pending?.firstBucket ?? MAX_INTEGER];
    rows = await selectEntries(db, where, 'variant, bucket, ticket', [...values, limit + 1]);
  }
  const data = viewsOf(rows);
  const cursors: z.output<typeof cursor>[] = rows.map(({ variant, bucket, ticket }) => ({
    place: [variant, bucket, ticket],
  }));
  const entrants = 'draw' in after ? after : pending && { draw: pending.number, userId: '' };
  if (entrants && rows.length <= limit) {
    const { draw, userId } = entrants;
    const values = [...choice, draw, userId, limit + 1 - rows.length];
    for (const row of await selectEntries(
      db,
      `${chosen} and draw = ? and user_id > ?`,
      'user_id',
      values,
    )) {
      data.push(viewOfEntry(row));
      cursors.push({ draw, userId: row.userId });
    }
  }

  const variants = [...stock.values()]
    .sort((a, b) => a.position - b.position)
    .map(({ variant: name, waiting, wanted }) => ({ name, waiting, wanted }));
  return {
    data: data.slice(0, limit),
    nextCursor: toPage(cursors, filter, (each) => each).nextCursor,
    waiting: peopleWaiting(item),
    wanted: unitsWaitedFor(item),
    variants: stock.has('') ? undefined : variants,
    draw: latest && viewOfDraw(latest),
  };
}
