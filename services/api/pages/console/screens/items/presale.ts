import type { CouponView } from '../../../../../../shared/features/shop/coupons/schemas';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import { jobAttempt } from '../../changes/attempt';
import { optional, text, time } from '../../changes/fields';
import { openForm } from '../../changes/form';
import { get, path, unless } from '../../data/api';
import { now } from '../../data/clock';
import { moment } from '../../data/format';
import { isUnchanged, NOTHING_CHANGED } from '../../parts/supply';
import { withQueuedRules } from './forms';

export function isInPresale({ presale, opensAt }: ItemView): boolean {
  if (!presale || !opensAt) return false;
  return Date.parse(presale.opensAt) <= now() && now() < Date.parse(opensAt);
}

/** The API also takes a presale that lets nobody in, since its coupon may be created later. */
async function hindrances(sku: string): Promise<string> {
  const { presale, opensAt } = await get<ItemView>(path`items/${sku}`);
  if (!presale?.coupon) return '';
  const coupon = await get<CouponView>(path`coupons/${presale.coupon}`).catch(unless(404));
  const opensLater = opensAt && Date.parse(opensAt) > Math.max(now(), Date.parse(presale.opensAt));
  return [
    !coupon && `No coupon has the code ${presale.coupon} yet, so nobody can use it.`,
    coupon?.disabled && `${coupon.code} is switched off, so nobody can use it.`,
    !opensLater && 'It has no effect, since the item is open to everyone by then.',
  ]
    .filter(Boolean)
    .join(' ');
}

export async function openPresale(shown: ItemView): Promise<void> {
  const [{ sku, presale: was, opensAt: itemOpensAt }, note] = await withQueuedRules(shown);
  openForm({
    title: `Set the presale of ${sku}`,
    explanation: `Buyers who spend a claim of the coupon can buy before the item opens. Empty the code to drop the presale. ${note}`,
    verb: 'Save',
    fields: {
      'presale.coupon': optional(text('Coupon code', was?.coupon)),
      'presale.opensAt': optional(time('Presale opens', was?.opensAt)),
    },
    prepare(typed) {
      if (isUnchanged(typed)) return NOTHING_CHANGED;
      const { 'presale.coupon': coupon = was?.coupon, 'presale.opensAt': opensAt = was?.opensAt } =
        typed;
      const presale = coupon && opensAt ? { coupon, opensAt } : null;
      if (!presale && coupon !== null) return 'A presale needs both a coupon code and a time.';
      if (presale && !(Date.parse(presale.opensAt) < Date.parse(itemOpensAt ?? ''))) {
        return 'A presale must begin before the item opens. Give the item a later opening first.';
      }
      return jobAttempt({
        method: 'PATCH',
        route: path`items/${sku}`,
        body: { presale },
        subject: sku,
        done: () =>
          presale ? `Its presale is set for ${moment(presale.opensAt)}.` : 'It has no presale now.',
        sequel: () => hindrances(sku),
      });
    },
  });
}
