import { z } from 'zod';
import type { Page, PageQuery } from '../input/paging';
import { readCursor, toPage } from '../input/paging';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';
import type { Claim, Coupon } from './ledger';
import { COUPON_COLUMNS } from './ledger';

export interface CouponView extends Coupon {
  available: number;
}

export type ClaimView = Omit<Claim, 'code' | 'jobId'>;

const SELECT = `select ${COUPON_COLUMNS}, quantity - claimed as available from keylane.coupons`;

export async function findCoupon(db: Database, code: string): Promise<CouponView | undefined> {
  return (await query<CouponView>(db, `${SELECT} where code = ?`, [code]))[0];
}

export async function listCoupons(db: Database, page: PageQuery): Promise<Page<CouponView>> {
  const coupons = await query<CouponView>(db, `${SELECT} where code > ? order by code limit ?`, [
    readCursor(page, z.string()) ?? '',
    page.limit + 1,
  ]);
  return toPage(coupons, page, (coupon) => coupon.code);
}

export async function listClaims(
  db: Database,
  code: string,
  page: PageQuery,
): Promise<Page<ClaimView>> {
  const claims = await query<ClaimView>(
    db,
    `select rank, user_id as "userId", claimed_at as "claimedAt", redeemed_at as "redeemedAt"
     from keylane.claims where code = ? and rank > ? order by rank limit ?`,
    [code, readCursor(page, z.int32()) ?? 0, page.limit + 1],
  );
  return toPage(claims, page, (claim) => claim.rank);
}
