import { Problem } from '../../platform/input/problem';
import type { EventView } from './schemas';
import { matchesType } from './schemas';

/**
 * Only admins may list coupon codes and recipients, so the log must not show them to anyone else.
 * Events of these types are about nothing else, or may have any key, and are left out whole.
 */
export const ADMIN_TYPES = ['coupon.*', 'verification.*', 'job.failed'];

/** A user's own operation may take its turn on a coupon, and the code is then in its event's key. */
const COUPON_KEY_PREFIX = 'coupon:';

/** A filter for such events is refused, so that nobody waits for events that would never come. */
export function assertNoAdminTypes(types: string[]): void {
  if (!types.some((type) => matchesType(ADMIN_TYPES, type.replace(/(?<!\.)\*$/, '.*')))) return;
  const detail =
    'Coupon and verification events, and job.failed, need an admin key, or the scope events.admin.';
  throw new Problem(403, 'forbidden', detail, { field: 'types' });
}

/** The event as a key without admin rights may see it. `withheld` names what was taken out. */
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
