import type { Check } from '../../../engine/audit/check';
import { parkedRequests } from '../../../engine/audit/check';
import { eventsCheck } from '../../events/audit';
import { MARKS } from '../seats/map';

const WAITING = 'keylane.waitlist_entries where offered_at is null';

export const waitlistChecks: Check[] = [
  {
    name: 'waiting lists match their counts',
    sql: `
      select format('%s %s: counted %s waiting for %s; the list has %s waiting for %s', to_json(sku),
        variant, waiting, wanted, coalesce(people, 0), coalesce(units, 0)) as finding
      from keylane.stock full join (
        select sku, variant, count(*) as people, sum(quantity) as units,
          sum(fallback::integer) as fallback_people, sum(fallback::integer * quantity) as fallback_units
        from ${WAITING} group by 1, 2
      ) e using (sku, variant)
      where (waiting, wanted) is distinct from (coalesce(people, 0), coalesce(units, 0))
        or (fallback_waiting, fallback_wanted) <> (coalesce(fallback_people, 0), coalesce(fallback_units, 0))
      union all
      select format('%s does not stand in the line of each of their variants of %s', to_json(user_id), to_json(sku))
      from keylane.waitlist_entries group by user_id, sku
      having count(*) filter (where not fallback) <> 1
        or count(*) <> max(case when offered_at is null then coalesce(cardinality(variants), 1) else 1 end)
      union all
      select format('%s %s: positions are miscounted', to_json(sku), variant)
      from keylane.waitlist_buckets full join (
        select sku, variant, bucket, count(*) as people from ${WAITING} group by 1, 2, 3
      ) e using (sku, variant, bucket)
      where waiting is distinct from people group by sku, variant`,
  },
  {
    name: 'no unit lies free while someone waits for it',
    sql: `
      select format('%s %s has %s available and %s waiting, and no timer', to_json(sku), variant,
        available, waiting) as finding
      from keylane.stock s join keylane.items using (sku), lateral (
        select least(s.available, capacity - sum(held + sold)) as free from keylane.stock where sku = s.sku) room
      where available > 0 and waiting > 0 and not archived and coalesce(closes_at > now(), true)
        and exists (
          select from (select distinct together, min_quantity from ${WAITING} and sku = s.sku and variant = s.variant) wishes
          where min_quantity <= free
            and (not together or seat_map is null or strpos(seat_map, repeat('${MARKS.free}', min_quantity)) > 0))
        and sku not in (select request->'input'->>'sku' from (
          select request from keylane.timers where family = 'sales' union all
          ${parkedRequests('waitlist.advance')}) due
          where request->>'type' = 'waitlist.advance')`,
  },
  {
    name: 'offers went to the head of each list',
    // Someone with a minimum may rightly have been passed.
    sql: `
      select format('%s was offered %s ahead of someone who still waits', to_json(user_id), to_json(sku)) as finding
      from keylane.waitlist_entries e join (
        select distinct on (sku, variant) sku, variant, bucket, ticket from ${WAITING} and min_quantity = 1
        order by sku, variant, bucket, ticket) head using (sku, variant)
      where offered_at is not null and (e.bucket, e.ticket) > (head.bucket, head.ticket)
      union all
      select format('the offer of %s to %s has no order that fits it', to_json(sku), to_json(user_id))
      from keylane.waitlist_entries e where offered_at is not null and not exists (
        select from keylane.orders o join keylane.order_lines l on l.order_id = o.id
        where o.id = e.order_id and job_id = o.id
          and (l.sku, l.variant) = (e.sku, e.variant) and l.quantity between e.min_quantity and e.quantity)`,
  },
  {
    name: 'each ticket follows from the seed of its draw',
    // HMAC by its definition, since pgcrypto may be absent. A seed is exactly one block long.
    sql: `
      with pads as materialized (
        select sku, number as draw, first_bucket, ${pad(0x36)} as inner_pad, ${pad(0x5c)} as outer_pad
        from keylane.waitlist_draws)
      select format('%s has a wrong ticket in draw %s of %s', to_json(user_id), draw, to_json(sku)) as finding
      from (select sku, draw, user_id, ticket, bucket from keylane.waitlist_entries where draw is not null
            union all
            select sku, draw, user_id, ticket, null from keylane.draw_entries where user_id is not null) tickets
      left join pads using (sku, draw)
      where ticket is distinct from encode(sha256(outer_pad || sha256(inner_pad || convert_to(user_id, 'UTF8'))), 'hex')
        or bucket <> first_bucket + ('x' || left(ticket, 3))::bit(10)::integer`,
  },
  {
    name: "each draw's record has its entrants",
    sql: `
      select format('%s is missing from the record of draw %s of %s', to_json(user_id), draw, to_json(sku)) as finding
      from (select sku, draw, user_id from keylane.waitlist_entries where draw is not null
            except select sku, draw, user_id from keylane.draw_entries) missing
      union all
      select format('%s has left draw %s of %s and is still in its record', to_json(user_id), draw, to_json(sku))
      from (select sku, draw, user_id from keylane.draw_entries join keylane.waitlist_draws using (sku)
            where number = draw and drawn_at is null
            except select sku, draw, user_id from keylane.waitlist_entries) gone`,
  },
  eventsCheck('waiting list', ['waitlist.join', 'waitlist.leave']),
];

function pad(byte: number): string {
  return `(select decode(string_agg(lpad(to_hex(ascii(substr(seed, i, 1)) # ${byte}), 2, '0'), '' order by i), 'hex')
           from generate_series(1, 64) i)`;
}
