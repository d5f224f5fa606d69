import { z } from 'zod';
import { identifier, time, wholeNumber } from '../../../platform/input/fields';
import { pageQuery } from '../../../platform/input/paging';
import {
  MAX_SUPPLY,
  opensBeforeClosing,
  ruleFields,
  rulesView,
  WINDOW_FAULT,
} from '../sales/rules';
import { couponCode } from './code';

/** A batch reads all of an asker's claims on the coupon. */
const MAX_CLAIMS_PER_USER = 1000;

const claimsPerUser = wholeNumber(1, MAX_CLAIMS_PER_USER);

export const newCoupon = z
  .strictObject({
    code: couponCode,
    quantity: wholeNumber(1, MAX_SUPPLY).describe('How many claims can be won.'),
    ...ruleFields,
    perUserLimit: claimsPerUser.default(1).describe('How many claims one user may win.'),
  })
  .refine(opensBeforeClosing, WINDOW_FAULT);

export const couponChange = z
  .strictObject({
    code: couponCode,
    quantity: wholeNumber(1, MAX_SUPPLY)
      .optional()
      .describe('The new total. It cannot be below what is claimed.'),
    ...ruleFields,
    perUserLimit: claimsPerUser.optional().describe('How many claims one user may win.'),
    disabled: z.boolean().optional().describe('True refuses claims and redemptions.'),
  })
  .refine(opensBeforeClosing, WINDOW_FAULT);

export const claimant = z.strictObject({
  code: couponCode,
  userId: identifier.describe('Who claims or redeems it.'),
});

export const couponQuery = pageQuery.extend({
  search: couponCode.optional().describe('Part of the code.'),
});

export const storedCode = z.string().describe('In capitals, without spaces or dashes.');

const rank = z.int().describe("The claim's place among the winners, from 1.");

export const ranked = z.object({ code: storedCode, rank });

export const couponView = z
  .object({
    code: storedCode,
    quantity: z.int().describe('How many claims can be won in all.'),
    available: z.int().describe('Claims that can still be won.'),
    claimed: z.int().describe('Claims that have been won, spent or not.'),
    redeemed: z.int().describe('Claims that have been spent.'),
    ...rulesView.shape,
    disabled: z.boolean().describe('Whether it is switched off.'),
  })
  .meta({ title: 'Coupon' });

export const claimView = z
  .object({
    rank,
    userId: z.string().describe('Who won it.'),
    claimedAt: time.describe('When it was won.'),
    redeemedAt: time.nullable().describe('When it was spent. Null until then.'),
    orderId: z.uuid().optional().describe('The order that it was spent on.'),
  })
  .meta({ title: 'Claim' });

export const userClaim = z.object({ code: storedCode, ...claimView.shape });

export type CouponQuery = z.output<typeof couponQuery>;
export type UserClaim = z.output<typeof userClaim>;
export type Claimant = z.output<typeof claimant>;
export type CouponView = z.output<typeof couponView>;
export type ClaimView = z.output<typeof claimView>;
