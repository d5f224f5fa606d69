import { z } from 'zod';
import { identifier } from '../../../platform/input/fields';
import type { Page, PageQuery } from '../../../platform/input/paging';
import { pageQuery, readCursor, toPage } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import type { OrderStatus } from '../inventory/schemas';
import type { Item } from '../inventory/stock';
import type { Entry } from './list';
import { ENTRY_COLUMNS } from './list';
import type { Draw } from './places';
import { DRAW_COLUMNS, viewOfDraw } from './places';
import type { DrawView, EntryView, WaitlistPage } from './schemas';
import { entryStatus } from './schemas';

const MAX_INTEGER = 2 ** 31 - 1;

type Row = Entry &
  Draw & {
    orderStatus: OrderStatus | null;
    offeredQuantity: number | null;
    expiresAt: Date | null;
    /** How many wait before it. */
    ahead: number | null;
  };

const AHEAD = `
  (select coalesce(sum(waiting), 0) from keylane.waitlist_buckets
   where sku = e.sku and variant = e.variant and bucket < e.bucket) +
  (select count(*) from keylane.waitlist_entries
   where sku = e.sku and variant = e.variant and bucket = e.bucket and ticket < e.ticket and offered_at is null)`;

/** In one snapshot. Only the first of each item's variant is counted, since the others follow it. */
function selectEntries(
  db: Database,
  where: string,
  order: string,
  values: unknown[],
): Promise<Row[]> {
  return query<Row>(
    db,
    `select e.*, d.*, o.status as "orderStatus", o.expires_at as "expiresAt", l.quantity as "offeredQuantity",
       case when is_first and "orderId" is null and (draw is null or "drawnAt" is not null)
         then (${AHEAD})::integer end as ahead
     from (select *, row_number() over (partition by sku, variant order by bucket, ticket) = 1 as is_first
           from (select ${ENTRY_COLUMNS}, user_id from keylane.waitlist_entries
                 where ${where} order by ${order} limit ?) page) e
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
  const { sku, userId, quantity, holdSeconds, orderId } = row;
  return {
    ...{ sku, variant: row.variant || undefined, quantity, userId, holdSeconds },
    joinedAt: row.joinedAt.toISOString(),
    status: orderId ? 'offered' : 'waiting',
    position,
    draw: row.draw === null ? undefined : viewOfDraw(row),
    ticket: row.drawnAt ? row.ticket : undefined,
    orderId: orderId ?? undefined,
    orderStatus: row.orderStatus ?? undefined,
    offeredQuantity: row.offeredQuantity ?? undefined,
    expiresAt: row.expiresAt?.toISOString(),
  };
}

function viewsOf(rows: Row[]): EntryView[] {
  let position: number | undefined;
  return rows.map((row) => {
    if (row.orderId || isUndrawn(row)) return viewOfEntry(row);
    position = (row.ahead ?? position ?? 0) + 1;
    return viewOfEntry(row, position);
  });
}

export async function findEntry(
  db: Database,
  sku: string,
  userId: string,
): Promise<EntryView | undefined> {
  return viewsOf(
    await selectEntries(db, 'user_id = ? and sku = ?', 'user_id', [userId, sku, 1]),
  )[0];
}

export async function listEntriesOfUser(
  db: Database,
  filter: PageQuery & { userId: string },
): Promise<Page<EntryView>> {
  const values = [filter.userId, readCursor(filter, z.string()) ?? '', filter.limit + 1];
  const rows = await selectEntries(db, 'user_id = ? and sku > ?', 'sku', values);
  return toPage(viewsOf(rows), filter, ({ sku }) => sku);
}

function selectDraws(db: Database, sku: string, below: number, limit: number): Promise<Draw[]> {
  return query<Draw>(
    db,
    `select ${DRAW_COLUMNS} from keylane.waitlist_draws where sku = ? and number < ?
     order by number desc limit ?`,
    [sku, below, limit],
  );
}

export async function listDraws(
  db: Database,
  sku: string,
  page: PageQuery,
): Promise<Page<DrawView>> {
  const below = readCursor(page, z.int32()) ?? MAX_INTEGER;
  const draws = await selectDraws(db, sku, below, page.limit + 1);
  return toPage(draws.map(viewOfDraw), page, ({ number }) => number);
}

export const entryQuery = pageQuery.extend({
  status: entryStatus.default('waiting').describe('`offered` lists those who have been served.'),
  variant: identifier.optional().describe('Only those who want this variant.'),
});

/** Before a draw, neither the order of its entrants nor a cursor may tell of their tickets. */
const cursor = z.union([
  z.strictObject({ place: z.tuple([z.string(), z.int32(), z.string()]) }),
  z.strictObject({ draw: z.int32(), userId: z.string() }),
]);

export async function listEntries(
  db: Database,
  { sku, stock }: Item,
  filter: z.output<typeof entryQuery>,
): Promise<WaitlistPage> {
  const { status, variant, limit } = filter;
  const after = readCursor(filter, cursor) ?? { place: ['', -1, ''] };
  const [latest] = await selectDraws(db, sku, MAX_INTEGER, 1);
  const pending = latest?.drawnAt === null ? latest : undefined;
  const chosen = `sku = ? and offered_at is ${status === 'offered' ? 'not' : ''} null
    and variant = coalesce(?, variant)`;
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
    waiting: variants.reduce((sum, { waiting }) => sum + waiting, 0),
    wanted: variants.reduce((sum, { wanted }) => sum + wanted, 0),
    variants: stock.has('') ? undefined : variants,
    draw: latest && viewOfDraw(latest),
  };
}
