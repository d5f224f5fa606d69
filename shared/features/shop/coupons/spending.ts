import type { JobEvent } from '../../../engine/operations/outcome';
import type { Claim, Coupon, CouponBook } from './ledger';
import type { Claimant } from './schemas';

export const SPENDING_REASONS = ['coupon_disabled', 'not_claimed', 'already_redeemed'] as const;

export function claimEvent(what: string, { code, userId, rank, orderId }: Claim): JobEvent {
  return { type: `coupon.${what}`, data: { code, userId, rank, orderId: orderId ?? undefined } };
}

/** The user's first unspent claim, or why there is none to spend. */
export function claimToSpend(
  book: CouponBook,
  { code, userId }: Claimant,
): Claim | (typeof SPENDING_REASONS)[number] {
  if (book.coupons.get(code)?.disabled) return 'coupon_disabled';
  const claims = book.claimsOf(code, userId);
  if (claims.length === 0) return 'not_claimed';
  return claims.find(({ redeemedAt }) => !redeemedAt) ?? 'already_redeemed';
}

function mark(book: CouponBook, claim: Claim, redeemedAt: Date | null, orderId?: string): void {
  const coupon = book.coupons.get(claim.code) as Coupon;
  coupon.redeemed += redeemedAt ? 1 : -1;
  Object.assign(claim, { redeemedAt, orderId });
  book.changedClaims.add(claim);
  book.changedCoupons.add(coupon);
}

export function spend(book: CouponBook, claim: Claim, at: Date, orderId?: string): JobEvent {
  mark(book, claim, at, orderId);
  return claimEvent('redeemed', claim);
}

/** Makes the claim that was spent on an order usable again. */
export function restore(book: CouponBook, { code, userId }: Claimant, orderId: string): JobEvent {
  const claim = book.claimsOf(code, userId).find((each) => each.orderId === orderId);
  if (!claim) throw new Error(`Order ${orderId} names a coupon claim that does not exist`);
  const event = claimEvent('restored', claim);
  mark(book, claim, null);
  return event;
}
