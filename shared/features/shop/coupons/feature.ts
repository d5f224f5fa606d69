import type { Feature } from '../../../engine/deployment/feature';
import { salesFamily } from '../sales/family';
import { couponChecks } from './audit';
import { changeCoupon, claimCoupon, createCoupon, redeemCoupon } from './operations';
import { couponEndpoints } from './routes';

export const couponsFeature: Feature = {
  family: salesFamily,
  operations: () => [createCoupon, changeCoupon, claimCoupon, redeemCoupon],
  endpoints: couponEndpoints,
  checks: couponChecks,
};
