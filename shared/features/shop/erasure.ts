import type { FeatureParts } from '../../engine/deployment/feature';
import type { Eraser } from '../../engine/erasure/eraser';
import { ROWS_AT_ONCE, untilNoneLeft } from '../../engine/erasure/eraser';
import { ERASED } from '../../engine/erasure/person';
import { scanning } from '../../engine/erasure/scan';
import { Carts } from './carts/carts';
import type { CartSettings } from './carts/settings';
import { salesFamily } from './sales/family';

// Each order gets an alias of its own, which links it to no other and keeps every limit true.
const RENAME_ORDERS = `
  with renamed as (
    update keylane.orders set user_id = '${ERASED}:' || id, metadata = null
    where id = any(array(select id from keylane.orders where user_id = any(?::text[]) limit ${ROWS_AT_ONCE}))
    returning id, user_id
  ), spent as (
    update keylane.claims c set user_id = renamed.user_id from renamed where order_id = renamed.id
  )
  select from renamed`;

const RENAME_CLAIMS = `
  update keylane.claims set user_id = '${ERASED}:' || coalesce(order_id, job_id)
  where (code, rank) in (select code, rank from keylane.claims
                         where user_id = any(?::text[]) and order_id is null limit ${ROWS_AT_ONCE})`;

// One row of the result for each list, since all the rows of an entry must go together.
const LEAVE_WAITING_LISTS = `
  with gone as (
    delete from keylane.waitlist_entries
    where (user_id, sku) in (select user_id, sku from keylane.waitlist_entries
                             where user_id = any(?::text[]) and not fallback limit ${ROWS_AT_ONCE})
    returning user_id, sku, draw, ticket, fallback
  ), withdrawn as (
    delete from keylane.draw_entries e using gone join keylane.waitlist_draws d on d.sku = gone.sku and number = draw
    where (e.sku, e.draw, e.ticket) = (gone.sku, gone.draw, gone.ticket) and drawn_at is null
  )
  select from gone where not fallback`;

// The ticket stays, so that every other entrant keeps their rank.
const UNNAME_ENTRANTS = `
  update keylane.draw_entries set user_id = null where (sku, draw, ticket) in (
    select sku, draw, ticket from keylane.draw_entries join keylane.waitlist_draws using (sku)
    where user_id = any(?::text[]) and number = draw and drawn_at is not null limit ${ROWS_AT_ONCE})`;

const FORGET_EXITS = `
  delete from keylane.waitlist_exits where (user_id, sku) in (
    select user_id, sku from keylane.waitlist_exits where user_id = any(?::text[]) limit ${ROWS_AT_ONCE})`;

const ERASURES = [LEAVE_WAITING_LISTS, UNNAME_ENTRANTS, FORGET_EXITS, RENAME_ORDERS, RENAME_CLAIMS];

export const shopEraser: Eraser<FeatureParts<CartSettings>> = {
  aliases: ({ userIds }) => userIds.map((id) => [`cart:${id}`, `cart:${ERASED}`]),
  steps: [
    async (parts, { person: { userIds } }) => {
      const carts = new Carts(parts);
      await Promise.all(userIds.map((userId) => carts.clear(userId)));
      const statements = ERASURES.map((sql) => ({
        sql,
        values: [userIds],
      }));
      return untilNoneLeft(parts.db, salesFamily, statements);
    },
    // The metadata of someone else's order may name the person too.
    scanning({
      table: 'keylane.orders',
      id: ['id', 'uuid'],
      columns: { metadata: 'jsonb' },
      rows: 5000,
      family: salesFamily,
    }),
  ],
};
