import type { Statement } from '../../../platform/postgres/connect';
import { writeRows } from '../../../platform/postgres/connect';
import type { Stock } from '../inventory/stock';
import type { TakenSeat } from './map';

/** The seats of each variant travel as three arrays, which are quicker to read than an object a seat. */
const SEATS = `
  json_to_recordset(?) as v(sku text, variant text, rows text[], seats integer[], orders uuid[]),
  unnest(rows, seats, orders) as s(row_name, seat, order_id)`;

// OFFSET 0 pins the plan to one look-up a seat. An order can release only its own seats.
const RELEASE_SEATS = `
  delete from keylane.taken_seats where ctid = any(array(
    select t.ctid from ${SEATS}, lateral (
      select ctid from keylane.taken_seats t
      where (t.sku, t.variant, t.row_name, t.seat) = (v.sku, v.variant, s.row_name, s.seat)
        and t.order_id is not distinct from s.order_id offset 0) t))`;

const TAKE_SEATS = `
  insert into keylane.taken_seats (sku, variant, row_name, seat, order_id)
  select sku, variant, row_name, seat, order_id from ${SEATS}`;

const SAVE_MAPS = `
  update keylane.stock s set seat_map = c.map
  from json_to_recordset(?) as c(sku text, variant text, map text)
  where s.sku = any(?::text[]) and s.sku = c.sku and s.variant = c.variant`;

function asArrays({ sku, variant }: Stock, changed?: Map<number, TakenSeat>): object[] {
  if (!changed?.size) return [];
  const all = [...changed.values()];
  const rows = all.map(({ row }) => row);
  const seats = all.map(({ seat }) => seat);
  const orders = all.map(({ orderId }) => orderId);
  return [{ sku, variant, rows, seats, orders }];
}

/** Stock without seats gives no statement. */
export function seatChanges(stock: Stock[]): Statement[] {
  const seated = stock.filter(({ seats }) => seats);
  const released = seated.flatMap((each) => asArrays(each, each.seats?.released));
  const taken = seated.flatMap((each) => asArrays(each, each.seats?.taken));
  const maps = seated.flatMap(({ sku, variant, seats, stored }) =>
    stored && seats?.hasChanged ? { sku, variant, map: seats.text } : [],
  );
  const skus = maps.map(({ sku }) => sku);
  return [
    ...writeRows(RELEASE_SEATS, released),
    ...writeRows(TAKE_SEATS, taken),
    ...writeRows(SAVE_MAPS, maps, skus),
  ];
}
