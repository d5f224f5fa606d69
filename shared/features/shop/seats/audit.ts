import type { Check } from '../../../engine/audit/check';
import { AISLE, MARKS } from './map';

const marksOf = (mark: string): string =>
  `length(seat_map) - length(replace(seat_map, '${mark}', ''))`;

const SEAT = `format('seat %s of row %s of %s %s', seat, to_json(row_name), to_json(sku), variant)`;

export const seatChecks: Check[] = [
  {
    name: 'each seat is in at most one live order, which has as many seats as units',
    sql: `
      with live as (
        select l.* from keylane.order_lines l join keylane.orders o on o.id = order_id
        join keylane.stock using (sku, variant)
        where status in ('held', 'confirmed') and seat_rows is not null)
      select format('%s is taken by order %s and listed by order %s', ${SEAT}, t.order_id, listed.order_id) as finding
      from (select * from keylane.taken_seats where order_id is not null) t full join (
        select sku, variant, order_id, "row" as row_name, seat
        from live, json_to_recordset(seats) as s("row" text collate "C", seat integer)
      ) listed using (sku, variant, row_name, seat)
      where t.order_id is distinct from listed.order_id
      union all
      select format('order %s has %s units of %s and another number of seats', order_id, quantity - returned, to_json(sku))
      from live where coalesce(json_array_length(seats), 0) <> quantity - returned`,
  },
  {
    name: 'seat maps match the taken seats and the counts',
    sql: `
      with seats as (
        select sku, variant, name as row_name, "from" + n as seat, start + n as place
        from keylane.stock,
          json_to_recordset(seat_rows) as b(name text collate "C", "from" integer, seats integer, start integer),
          generate_series(0, seats - 1) n
      ), marks as (
        select sku, variant, n - 1 as place, mark
        from keylane.stock, string_to_table(seat_map, null) with ordinality m(mark, n) where mark <> '${AISLE}'
      ), taken as (
        select sku, variant, row_name, seat,
          case status when 'held' then '${MARKS.held}' when 'confirmed' then '${MARKS.sold}' else '${MARKS.gone}' end as due
        from keylane.taken_seats left join keylane.orders o on o.id = order_id)
      select format('%s is marked %s and should be %s', ${SEAT}, mark, coalesce(due, '${MARKS.free}')) as finding
      from seats full join marks using (sku, variant, place) full join taken using (sku, variant, row_name, seat)
      where seat is null or mark is distinct from coalesce(due, '${MARKS.free}')
      union all
      select format('the counts of %s %s differ from its seat map', to_json(sku), variant) from keylane.stock
      where seat_map is not null
        and (available, held, sold) <> (${marksOf(MARKS.free)}, ${marksOf(MARKS.held)}, ${marksOf(MARKS.sold)})`,
  },
];
