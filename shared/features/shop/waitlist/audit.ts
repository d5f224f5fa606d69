import type { Check } from '../../../engine/audit/check';
import { parkedRequests } from '../../../engine/audit/check';
import { eventsCheck } from '../../events/audit';

const WAITING = 'keylane.waitlist_entries where offered_at is null';

export const waitlistChecks: Check[] = [
  {
    name: 'waiting lists match their counts',
    sql: `
      select format('%s %s: counted %s waiting for %s; the list has %s waiting for %s', to_json(sku),
        variant, waiting, wanted, coalesce(people, 0), coalesce(units, 0)) as finding
      from keylane.stock full join (
        select sku, variant, count(*) as people, sum(quantity) as units from ${WAITING} group by 1, 2
      ) e using (sku, variant)
      where (waiting, wanted) is distinct from (coalesce(people, 0), coalesce(units, 0))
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
      from keylane.stock join keylane.items using (sku)
      where available > 0 and waiting > 0 and not archived and coalesce(closes_at > now(), true)
        and sku not in (select request->'input'->>'sku' from (
          select request from keylane.timers where family = 'sales' union all
          ${parkedRequests('waitlist.advance')}) due
          where request->>'type' = 'waitlist.advance')`,
  },
  {
    name: 'offers went to the head of each list',
    sql: `
      select format('%s was offered %s ahead of someone who still waits', to_json(user_id), to_json(sku)) as finding
      from keylane.waitlist_entries e join (
        select distinct on (sku, variant) sku, variant, bucket, ticket from ${WAITING}
        order by sku, variant, bucket, ticket) head using (sku, variant)
      where offered_at is not null and (e.bucket, e.ticket) > (head.bucket, head.ticket)
      union all
      select format('the offer of %s to %s has no order that fits it', to_json(sku), to_json(user_id))
      from keylane.waitlist_entries e where offered_at is not null and not exists (
        select from keylane.orders o join keylane.order_lines l on l.order_id = o.id
        where o.id = e.order_id and job_id = o.id
          and (l.sku, l.variant) = (e.sku, e.variant) and l.quantity <= e.quantity)`,
  },
  {
    name: 'each ticket follows from the seed of its draw',
    // HMAC by its definition, since pgcrypto may be absent. A seed is exactly one block long.
    sql: `
      with pads as materialized (
        select sku, number as draw, first_bucket, ${pad(0x36)} as inner_pad, ${pad(0x5c)} as outer_pad
        from keylane.waitlist_draws)
      select format('%s has a wrong ticket in draw %s of %s', to_json(user_id), draw, to_json(sku)) as finding
      from keylane.waitlist_entries left join pads using (sku, draw)
      where draw is not null and (
        ticket is distinct from encode(sha256(outer_pad || sha256(inner_pad || convert_to(user_id, 'UTF8'))), 'hex')
        or bucket <> first_bucket + ('x' || left(ticket, 3))::bit(10)::integer)`,
  },
  eventsCheck('waiting list', ['waitlist.join', 'waitlist.leave']),
];

function pad(byte: number): string {
  return `(select decode(string_agg(lpad(to_hex(ascii(substr(seed, i, 1)) # ${byte}), 2, '0'), '' order by i), 'hex')
           from generate_series(1, 64) i)`;
}
