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

const LEAVE_WAITING_LISTS = `
  delete from keylane.waitlist_entries
  where (user_id, sku) in (select user_id, sku from keylane.waitlist_entries
                           where user_id = any(?::text[]) limit ${ROWS_AT_ONCE})`;

export const shopEraser: Eraser<FeatureParts<CartSettings>> = {
  aliases: ({ userIds }) => userIds.map((id) => [`cart:${id}`, `cart:${ERASED}`]),
  steps: [
    async (parts, { person: { userIds } }) => {
      const carts = new Carts(parts);
      await Promise.all(userIds.map((userId) => carts.clear(userId)));
      const statements = [LEAVE_WAITING_LISTS, RENAME_ORDERS, RENAME_CLAIMS].map((sql) => ({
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
