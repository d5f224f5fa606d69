import { z } from 'zod';
import type { Page, PageQuery } from '../../../platform/input/paging';
import { readCursor, toPage } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import { viewOfRules } from '../sales/rules';
import type { Claim, Coupon } from './ledger';
import { COUPON_COLUMNS } from './ledger';
import type { ClaimView, CouponQuery, CouponView, UserClaim } from './schemas';

export function viewOfCoupon(coupon: Coupon): CouponView {
  const { code, quantity, claimed, redeemed, disabled } = coupon;
  const available = quantity - claimed;
  return { code, quantity, available, claimed, redeemed, ...viewOfRules(coupon), disabled };
}

async function selectCoupons(db: Database, rest: string, values: unknown[]): Promise<CouponView[]> {
  const rows = await query<Coupon>(
    db,
    `select ${COUPON_COLUMNS} from keylane.coupons ${rest}`,
    values,
  );
  return rows.map(viewOfCoupon);
}

export async function findCoupon(db: Database, code: string): Promise<CouponView | undefined> {
  return (await selectCoupons(db, 'where code = ?', [code]))[0];
}

export async function listCoupons(db: Database, page: CouponQuery): Promise<Page<CouponView>> {
  const coupons = await selectCoupons(
    db,
    'where code > ? and strpos(code, ?) > 0 order by code limit ?',
    [readCursor(page, z.string()) ?? '', page.search ?? '', page.limit + 1],
  );
  return toPage(coupons, page, (coupon) => coupon.code);
}

type ClaimRow = Omit<Claim, 'code' | 'jobId'>;

const CLAIM_COLUMNS = `rank, user_id as "userId", claimed_at as "claimedAt",
  redeemed_at as "redeemedAt", order_id as "orderId"`;

function viewOfClaim({ rank, userId, claimedAt, redeemedAt, orderId }: ClaimRow): ClaimView {
  return {
    rank,
    userId,
    claimedAt: claimedAt.toISOString(),
    redeemedAt: redeemedAt?.toISOString() ?? null,
    orderId: orderId ?? undefined,
  };
}

export async function listClaims(
  db: Database,
  code: string,
  page: PageQuery & { userId?: string },
): Promise<Page<ClaimView>> {
  const { userId = null } = page;
  const claims = await query<ClaimRow>(
    db,
    `select ${CLAIM_COLUMNS} from keylane.claims
     where code = ? and (?::text is null or user_id = ?) and rank > ? order by rank limit ?`,
    [code, userId, userId, readCursor(page, z.int32()) ?? 0, page.limit + 1],
  );
  return toPage(claims.map(viewOfClaim), page, (claim) => claim.rank);
}

/** By code and rank. */
export async function listClaimsOfUser(
  db: Database,
  page: PageQuery & { userId: string },
): Promise<Page<UserClaim>> {
  const [code, rank] = readCursor(page, z.tuple([z.string(), z.int32()])) ?? ['', 0];
  // OFFSET 0 pins the plan to the user; in the order of codes it could read every claim.
  const claims = await query<ClaimRow & { code: string }>(
    db,
    `select code, ${CLAIM_COLUMNS} from (select * from keylane.claims where user_id = ? offset 0) c
     where (code, rank) > (?, ?) order by code, rank limit ?`,
    [page.userId, code, rank, page.limit + 1],
  );
  const views = claims.map((claim) => ({ code: claim.code, ...viewOfClaim(claim) }));
  return toPage(views, page, (claim) => [claim.code, claim.rank]);
}
