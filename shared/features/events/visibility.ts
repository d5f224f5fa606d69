import { Problem } from '../../platform/input/problem';
import type { EventView } from './schemas';
import { matchesType } from './schemas';

/**
 * Only admins may list coupon codes and recipients, so the log must not show them to anyone else.
 * Events of these types are left out whole. Coupon and verification events are about nothing else,
 * and the key of a failed job may be a code or a recipient.
 */
export const ADMIN_TYPES = ['coupon.*', 'verification.*', 'job.failed'];

/** A user's own operation may have a coupon's key. The key of its event then contains the code. */
const COUPON_KEY_PREFIX = 'coupon:';

/**
 * Refuses a filter that asks for admin events, so that nobody waits for events that would never
 * come.
 */
export function assertNoAdminTypes(types: string[]): void {
  if (!types.some((type) => matchesType(ADMIN_TYPES, type.replace(/(?<!\.)\*$/, '.*')))) return;
  const detail =
    'Coupon and verification events, and job.failed, need an admin key, or the scope events.admin.';
  throw new Problem(403, 'forbidden', detail, { field: 'types' });
}

/**
 * Gives the event as an API key without admin rights may see it. `withheld` names what was taken
 * out.
 */
export function withoutCodes(event: EventView): EventView {
  const shown = { ...event };
  const withheld: string[] = [];
  if (event.key.startsWith(COUPON_KEY_PREFIX)) {
    shown.key = COUPON_KEY_PREFIX;
    withheld.push('key');
  }
  if (event.data?.coupon !== undefined && matchesType(['order.*'], event.type)) {
    shown.data = { ...event.data, coupon: undefined };
    withheld.push('data.coupon');
  }
  const presale = event.data?.presale as { opensAt?: string } | null | undefined;
  if (presale && matchesType(['item.*'], event.type)) {
    shown.data = { ...event.data, presale: { opensAt: presale.opensAt } };
    withheld.push('data.presale.coupon');
  }
  return withheld.length > 0 ? { ...shown, withheld } : event;
}
