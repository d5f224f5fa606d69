import { z } from 'zod';
import { defineOperation } from '../../../engine/operations/operation';
import type { Success } from '../../../engine/operations/outcome';
import { refusal, reject, succeed } from '../../../engine/operations/outcome';
import { time } from '../../../platform/input/fields';
import { salesFamily } from '../sales/family';
import { changedRules, NO_RULES, opensBeforeClosing, windowRefusal } from '../sales/rules';
import { couponKey } from './code';
import type { Coupon, CouponBook } from './ledger';
import { couponLedger } from './ledger';
import { viewOfCoupon } from './reads';
import { claimant, couponChange, newCoupon, ranked, storedCode } from './schemas';
import { claimEvent, claimToSpend, spend, SPENDING_REASONS } from './spending';

const onCoupons = { family: salesFamily, ledger: couponLedger, keys: couponKey };

const couponReceipt = z.object({ code: storedCode });

function save(book: CouponBook, coupon: Coupon, what: string): Success<{ code: string }> {
  book.coupons.set(coupon.code, coupon);
  book.changedCoupons.add(coupon);
  return succeed({ code: coupon.code }, [{ type: `coupon.${what}`, data: viewOfCoupon(coupon) }]);
}

export const createCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.create',
  summary: 'Create a coupon or a first-come event',
  admin: true,
  schema: newCoupon,
  result: couponReceipt,
  refusals: [refusal(['already_exists'])],
  decide(book, { input }) {
    const { code, quantity } = input;
    if (book.coupons.has(code)) return reject('already_exists');
    const rules = changedRules(NO_RULES, input);
    const coupon = { code, quantity, claimed: 0, redeemed: 0, disabled: false, ...rules };
    return save(book, coupon, 'created');
  },
});

export const changeCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.change',
  summary: "Change a coupon's quantity or rules, or switch it off",
  admin: true,
  schema: couponChange,
  result: couponReceipt,
  refusals: [
    refusal(['unknown_coupon', 'invalid_window']),
    refusal(['below_claimed'], { claimed: z.int().describe('How many have been won already.') }),
  ],
  decide(book, { input, decidedAt }) {
    const coupon = book.coupons.get(input.code);
    if (!coupon) return reject('unknown_coupon');
    const { quantity = coupon.quantity, disabled = coupon.disabled } = input;
    const rules = changedRules(coupon, input);
    if (!opensBeforeClosing(rules)) return reject('invalid_window');
    if (quantity < coupon.claimed) return reject('below_claimed', { claimed: coupon.claimed });
    if (rules.perUserLimit !== coupon.perUserLimit) coupon.limitChangedAt = decidedAt;
    return save(book, Object.assign(coupon, rules, { quantity, disabled }), 'changed');
  },
});

export const claimCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.claim',
  summary: "Claim a coupon; the result has the winner's rank",
  schema: claimant,
  result: ranked,
  refusals: [
    refusal(['unknown_coupon', 'coupon_disabled', 'closed', 'limit_reached', 'sold_out']),
    refusal(['not_open'], { opensAt: time.describe('When claims begin.') }),
  ],
  decide(book, { id, input: { code, userId }, acceptedAt, decidedAt }) {
    const coupon = book.coupons.get(code);
    if (!coupon) return reject('unknown_coupon');
    const claims = book.claimsOf(code, userId);
    if (coupon.disabled) return reject('coupon_disabled');
    const outside = windowRefusal(coupon, acceptedAt, {});
    if (outside) return outside;
    if (claims.length >= (coupon.perUserLimit ?? Infinity)) return reject('limit_reached');
    if (coupon.claimed >= coupon.quantity) return reject('sold_out');
    const rank = (coupon.claimed += 1);
    const claim = { code, rank, userId, jobId: id, claimedAt: decidedAt, redeemedAt: null };
    claims.push(claim);
    book.newClaims.push(claim);
    book.changedCoupons.add(coupon);
    return succeed({ code, rank }, [claimEvent('claimed', claim)]);
  },
});

export const redeemCoupon = defineOperation({
  ...onCoupons,
  name: 'coupon.redeem',
  summary: "Spend one of a user's claims, once",
  schema: claimant,
  result: ranked,
  refusals: [refusal(SPENDING_REASONS)],
  decide(book, { input, decidedAt }) {
    const claim = claimToSpend(book, input);
    if (typeof claim === 'string') return reject(claim);
    return succeed({ code: claim.code, rank: claim.rank }, [spend(book, claim, decidedAt)]);
  },
});
