import type {
  claimCoupon,
  createCoupon,
  redeemCoupon,
} from '../shared/features/shop/coupons/operations';
import type { InputOf, RefusalOf, ResultOf, WithDates } from './shapes';

export type {
  ClaimView as Claim,
  CouponView as Coupon,
} from '../shared/features/shop/coupons/schemas';

export type NewCoupon = WithDates<InputOf<typeof createCoupon>>;
export type Claimant = InputOf<typeof claimCoupon>;
export type Ranked = ResultOf<typeof claimCoupon>;
export type ClaimRefusal = RefusalOf<typeof claimCoupon>;
export type RedemptionRefusal = RefusalOf<typeof redeemCoupon>;
