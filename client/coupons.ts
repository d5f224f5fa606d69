import type { Identifier, RuleChanges, Rules } from './inventory';

export interface NewCoupon extends RuleChanges {
  code: string;
  quantity: number;
  /** Default 1. */
  perUserLimit?: number;
}

export interface Coupon extends Rules {
  code: string;
  quantity: number;
  available: number;
  claimed: number;
  redeemed: number;
}

export interface Claimant {
  code: string;
  userId: Identifier;
}

export interface Ranked {
  code: string;
  rank: number;
}

export interface Claim {
  rank: number;
  userId: string;
  claimedAt: string;
  redeemedAt: string | null;
}

export interface ClaimRefusal {
  reason: 'unknown_coupon' | 'not_open' | 'closed' | 'limit_reached' | 'sold_out';
}

export interface RedemptionRefusal {
  reason: 'not_claimed' | 'already_redeemed';
}
