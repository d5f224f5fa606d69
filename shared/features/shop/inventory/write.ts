import { isoTime } from '../../../engine/jobs/times';
import type { Statement } from '../../../platform/postgres/connect';
import { writeRows } from '../../../platform/postgres/connect';
import { couponChanges } from '../coupons/ledger';
import { seatChanges } from '../seats/write';
import type { Shop } from '../state';
import type { Order } from './orders';
import type { Stock } from './stock';

/** A large batch is written in parts, so that PostgreSQL can begin before the last part is ready. */
const ORDERS_PER_WRITE = 250;

const SAVE_ITEMS = `
  insert into keylane.items (sku, per_user_limit, opens_at, closes_at, limit_changed_at,
    limit_group, archived, capacity, presale_coupon, presale_opens_at, entries_close_at)
  select * from json_to_recordset(?)
    as i(sku text, "perUserLimit" integer, "opensAt" timestamptz, "closesAt" timestamptz,
      "limitChangedAt" timestamptz, "limitGroup" text, archived boolean, capacity integer,
      "presaleCoupon" text, "presaleOpensAt" timestamptz, "entriesCloseAt" timestamptz)
  on conflict (sku) do update set per_user_limit = excluded.per_user_limit,
    opens_at = excluded.opens_at, closes_at = excluded.closes_at,
    limit_group = excluded.limit_group, archived = excluded.archived, capacity = excluded.capacity,
    presale_coupon = excluded.presale_coupon, presale_opens_at = excluded.presale_opens_at,
    entries_close_at = excluded.entries_close_at,
    limit_changed_at = coalesce(excluded.limit_changed_at, items.limit_changed_at)`;

const CREATE_STOCK = `
  insert into keylane.stock (sku, variant, position, total, available, held, sold, shortfall,
    counted, counted_at, seat_rows, seat_map, capped)
  select sku, variant, position, available + held + sold, available, held, sold, shortfall,
    counted, counted_at, seat_rows, seat_map,
    (select capacity is not null from keylane.items i where i.sku = s.sku)
  from json_populate_recordset(null::keylane.stock, ?) s`;

const CHANGE_ORDERS = `
  update keylane.orders o
  set status = c.status, expires_at = c.expires_at, metadata = c.metadata,
    confirmed_at = c.confirmed_at, ended_at = c.ended_at, request_references = c.request_references,
    returns = c.returns, restocked = c.restocked, imported_at = c.imported_at
  from json_populate_recordset(null::keylane.orders, ?) c
  where o.id = any(?::uuid[]) and o.id = c.id`;

const SAVE_RETURNS = `
  update keylane.order_lines l set returned = c.returned, seats = c.seats, returned_seats = c.returned_seats
  from json_populate_recordset(null::keylane.order_lines, ?) c
  where l.order_id = any(?::uuid[]) and l.order_id = c.order_id and l.position = c.position`;

const SAVE_COUNTS = `
  update keylane.stock s set counted = c.counted, counted_at = c."countedAt"
  from json_to_recordset(?) as c(sku text, variant text, counted integer, "countedAt" timestamptz)
  where s.sku = any(?::text[]) and s.sku = c.sku and s.variant = c.variant`;

function movementOf({ sku, variant, stored, ...now }: Stock): Partial<Stock>[] {
  if (!stored) return [];
  const available = now.available - stored.available;
  const held = now.held - stored.held;
  const sold = now.sold - stored.sold;
  const shortfall = now.shortfall - stored.shortfall;
  const movement = { sku, variant, available, held, sold, shortfall };
  return available || held || sold || shortfall ? [movement] : [];
}

/** Gives the JSON of the new orders, and that of their lines. */
function rowsOf(newOrders: Order[]): [orders: string, lines: string] {
  const orders = newOrders.map((order) => ({
    id: order.id,
    job_id: order.jobId,
    created_at: isoTime(order.createdAt),
    expires_at: order.expiresAt && isoTime(order.expiresAt),
    user_id: order.userId,
    status: order.status,
    cart_version: order.cartVersion,
    metadata: order.metadata,
    coupon: order.coupon,
  }));
  const lines = newOrders.flatMap(({ id, userId, endedAt, lines }) =>
    lines.map(({ sku, variant = '', quantity, seats }, position) => ({
      order_id: id,
      position,
      quantity,
      sku,
      variant,
      holder: endedAt ? undefined : userId,
      seats,
    })),
  );
  return [JSON.stringify(orders), JSON.stringify(lines)];
}

/** The first statement also has all the changes to stock. */
function* sales({ newOrders }: Shop, stock: Stock[]): Generator<Statement> {
  const movements = stock.flatMap(movementOf);
  const moves = stock.flatMap(({ sku, variant, moves = [] }) =>
    [...moves].map(([at, units]) => ({ sku, variant, moved_at: isoTime(at), units })),
  );
  if (movements.length + moves.length + newOrders.length === 0) return;
  for (let at = 0; at < Math.max(newOrders.length, 1); at += ORDERS_PER_WRITE) {
    const ofStock = [movements, moves].map((rows) => JSON.stringify(at === 0 ? rows : []));
    const values = [...ofStock, ...rowsOf(newOrders.slice(at, at + ORDERS_PER_WRITE))];
    yield { sql: 'select keylane.sell(?, ?, ?, ?)', values };
  }
}

function orderChanges(orders: Order[]): Statement[] {
  const ids = orders.map(({ id }) => id);
  const changes = orders.map((order) => ({
    id: order.id,
    status: order.status,
    expires_at: order.expiresAt,
    confirmed_at: order.confirmedAt,
    ended_at: order.endedAt,
    metadata: order.metadata,
    request_references: order.references,
    returns: order.returns,
    restocked: order.restocked,
    imported_at: order.importedAt,
  }));
  const returns = orders.flatMap(({ id, lines }) =>
    lines.flatMap(({ returned, seats, returnedSeats }, position) =>
      returned ? { order_id: id, position, returned, seats, returned_seats: returnedSeats } : [],
    ),
  );
  return [...writeRows(CHANGE_ORDERS, changes, ids), ...writeRows(SAVE_RETURNS, returns, ids)];
}

export function* inventoryChanges(shop: Shop): Generator<Statement> {
  const stock = [...shop.items.values()].flatMap((item) => [...item.stock.values()]);
  const items = [...shop.changedItems].map(({ sku, rules, limitChangedAt }) => ({
    sku,
    ...rules,
    limitChangedAt,
  }));
  const created = stock
    .filter(({ stored }) => !stored)
    .map(({ seats, ...each }) => ({
      ...each,
      counted_at: each.countedAt,
      seat_rows: seats?.layout.blocks,
      seat_map: seats?.text,
    }));
  const counted = [...shop.countedStock];
  yield* writeRows(SAVE_ITEMS, items);
  yield* writeRows(CREATE_STOCK, created);
  yield* sales(shop, stock);
  yield* seatChanges(stock);
  yield* writeRows(
    SAVE_COUNTS,
    counted,
    counted.map(({ sku }) => sku),
  );
  yield* orderChanges([...shop.changedOrders]);
  yield* couponChanges(shop.coupons);
}
