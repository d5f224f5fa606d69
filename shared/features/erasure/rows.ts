import { excludingBatches } from '../../engine/batches/exclusion';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Family } from '../../engine/routing/lanes';
import type { Statement } from '../../platform/postgres/connect';
import { Carts } from '../shop/carts/carts';
import type { CartSettings } from '../shop/carts/settings';
import { salesFamily } from '../shop/sales/family';
import { verificationFamily } from '../verification/operations';
import { recipientKey } from '../verification/recipient';
import type { Erasure, Progress } from './records';
import { ERASED } from './subject';

/** Batches stand still meanwhile, so a step is small. */
const ROWS_AT_ONCE = 200;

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

const RENAME_VERIFICATIONS = `
  with renamed as (
    update keylane.verifications set recipient = split_part(recipient, ':', 1) || ':${ERASED}:' || id,
      status = case when status = 'consumed' then status else 'cancelled' end
    where id = any(array(select id from keylane.verifications where recipient = ? limit ${ROWS_AT_ONCE}))
    returning id
  ), withdrawn as (
    update keylane.outbox set expires_at = least(expires_at, now())
    where subject_id = any(array(select id from renamed)) and status <> 'sent'
  )
  select from renamed`;

async function untilNone(
  parts: FeatureParts,
  family: Family,
  statements: Statement[],
): Promise<Progress> {
  const results = await excludingBatches(
    parts.db,
    await parts.presence.untilLanes(),
    family,
    statements,
  );
  return results.some(({ rowCount }) => rowCount === ROWS_AT_ONCE) ? { cursor: null } : 'done';
}

export async function eraseFromSales(
  parts: FeatureParts<CartSettings>,
  { subject: { userIds } }: Erasure,
): Promise<Progress> {
  const carts = new Carts(parts);
  await Promise.all(userIds.map((userId) => carts.clear(userId)));
  return untilNone(
    parts,
    salesFamily,
    [LEAVE_WAITING_LISTS, RENAME_ORDERS, RENAME_CLAIMS].map((sql) => ({ sql, values: [userIds] })),
  );
}

export async function eraseFromVerification(
  parts: FeatureParts,
  { subject: { recipient } }: Erasure,
): Promise<Progress> {
  if (!recipient) return 'done';
  const values = [recipientKey(recipient)];
  return untilNone(parts, verificationFamily, [
    { sql: RENAME_VERIFICATIONS, values },
    { sql: 'delete from keylane.contacts where recipient = ?', values },
  ]);
}
