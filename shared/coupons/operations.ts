import { z } from 'zod';
import { identifier, wholeNumber } from '../input/fields';
import {
  changedRules,
  MAX_SUPPLY,
  NO_RULES,
  opensBeforeClosing,
  ruleFields,
  ruleRefusal,
  supplyRefusal,
  WINDOW_FAULT,
} from '../offers/rules';
import type { Operation } from '../operations/operation';
import { defineOperation } from '../operations/operation';
import type { Outcome } from '../operations/outcome';
import { reject, succeed } from '../operations/outcome';
import { couponCode, couponKey } from './code';
import type { Claim } from './ledger';
import { couponLedger } from './ledger';

/** A batch reads all of an asker's claims on the coupon. */
const MAX_CLAIMS_PER_USER = 1000;

const onCoupons = { family: 'sales', ledger: couponLedger, keys: couponKey } as const;
const byUser = z.strictObject({ code: couponCode, userId: identifier });

function announce(what: string, { code, userId, rank }: Claim): Outcome<{ rank: number }> {
  return succeed({ code, rank }, [{ type: `coupon.${what}`, data: { code, userId, rank } }]);
}

export const createCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.create',
  summary: 'Create a coupon or a first-come event',
  admin: true,
  schema: z
    .strictObject({
      code: couponCode,
      quantity: wholeNumber(1, MAX_SUPPLY),
      ...ruleFields,
      perUserLimit: wholeNumber(1, MAX_CLAIMS_PER_USER).default(1),
    })
    .refine(opensBeforeClosing, WINDOW_FAULT),
  decide(book, { input }) {
    const { code, quantity } = input;
    if (book.coupons.has(code)) return reject('already_exists');
    const coupon = { code, quantity, claimed: 0, redeemed: 0, ...changedRules(NO_RULES, input) };
    book.coupons.set(code, coupon);
    book.changedCoupons.add(coupon);
    return succeed({ code });
  },
});

export const claimCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.claim',
  summary: "Claim a coupon; the result has the winner's rank",
  schema: byUser,
  decide(book, { id, input: { code, userId }, acceptedAt, decidedAt }) {
    const coupon = book.coupons.get(code);
    if (!coupon) return reject('unknown_coupon');
    const claims = book.claimsOf(code, userId);
    const refusal =
      ruleRefusal(coupon, { acceptedAt, userTotal: claims.length + 1 }) ??
      supplyRefusal(coupon.quantity - coupon.claimed, 1);
    if (refusal) return refusal;
    const rank = (coupon.claimed += 1);
    const claim = { code, rank, userId, jobId: id, claimedAt: decidedAt, redeemedAt: null };
    claims.push(claim);
    book.newClaims.push(claim);
    book.changedCoupons.add(coupon);
    return announce('claimed', claim);
  },
});

export const redeemCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.redeem',
  summary: "Spend one of a user's claims, once",
  schema: byUser,
  decide(book, { input: { code, userId }, decidedAt }) {
    const coupon = book.coupons.get(code);
    const claims = book.claimsOf(code, userId);
    if (!coupon || claims.length === 0) return reject('not_claimed');
    const claim = claims.find(({ redeemedAt }) => !redeemedAt);
    if (!claim) return reject('already_redeemed');
    claim.redeemedAt = decidedAt;
    coupon.redeemed += 1;
    book.redeemedClaims.push(claim);
    book.changedCoupons.add(coupon);
    return announce('redeemed', claim);
  },
});

export const couponOperations: Operation[] = [createCoupon, claimCoupon, redeemCoupon];
