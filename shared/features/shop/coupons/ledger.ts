import type { PipelinedLedger } from '../../../engine/operations/operation';
import type { Sql, Statement } from '../../../platform/postgres/connect';
import { query, writeRows } from '../../../platform/postgres/connect';
import { pair } from '../sales/lines';
import type { Rules } from '../sales/rules';
import { RULE_COLUMNS } from '../sales/rules';
import type { Claimant } from './schemas';

export interface Coupon extends Rules {
  code: string;
  quantity: number;
  claimed: number;
  redeemed: number;
  disabled: boolean;
  /** Set when this batch changes the per-user limit. */
  limitChangedAt?: Date;
}

export interface Claim {
  code: string;
  rank: number;
  userId: string;
  jobId: string;
  claimedAt: Date;
  redeemedAt: Date | null;
  orderId?: string | null;
}

export const COUPON_COLUMNS = `code, quantity, claimed, redeemed, disabled, ${RULE_COLUMNS}`;

/** The coupons that one batch touches, and what the batch has changed. */
export class CouponBook {
  readonly coupons = new Map<string, Coupon>();
  readonly changedCoupons = new Set<Coupon>();
  readonly newClaims: Claim[] = [];
  readonly changedClaims = new Set<Claim>();
  private readonly claims = new Map<string, Claim[]>();

  /** By rank. */
  claimsOf(code: string, userId: string): Claim[] {
    const claims = this.claims.get(pair(code, userId)) ?? [];
    this.claims.set(pair(code, userId), claims);
    return claims;
  }
}

// OFFSET 0 pins the plan to the askers' claims; by code it would read every winner each batch.
const ASKERS_CLAIMS = `
  select c.code, rank, user_id as "userId", job_id as "jobId", claimed_at as "claimedAt",
    redeemed_at as "redeemedAt", order_id as "orderId"
  from (select * from json_to_recordset(?) as a(code text, "userId" text)
        union select code, user_id from keylane.claims where order_id = any(?::uuid[])) asker,
    lateral (select * from keylane.claims where user_id = asker."userId" offset 0) c
  where c.code = asker.code order by rank`;

/** Reads the coupons, with the claims of these users and of the buyers of these orders. */
export async function readCoupons(
  sql: Sql,
  codes: string[],
  askers: Partial<Claimant>[],
  orderIds: string[] = [],
): Promise<CouponBook> {
  const book = new CouponBook();
  if (codes.length === 0) return book;
  const [coupons, claims] = await Promise.all([
    query<Coupon>(
      sql,
      `select ${COUPON_COLUMNS} from keylane.coupons where code = any(?::text[]) for no key update`,
      [codes],
    ),
    query<Claim>(sql, ASKERS_CLAIMS, [JSON.stringify(askers), orderIds]),
  ]);
  for (const coupon of coupons) book.coupons.set(coupon.code, coupon);
  for (const claim of claims) book.claimsOf(claim.code, claim.userId).push(claim);
  return book;
}

const SAVE_COUPONS = `
  insert into keylane.coupons (code, quantity, claimed, redeemed, disabled, per_user_limit,
    opens_at, closes_at, limit_changed_at)
  select * from json_to_recordset(?) as c(code text, quantity integer, claimed integer,
    redeemed integer, disabled boolean, "perUserLimit" integer, "opensAt" timestamptz,
    "closesAt" timestamptz, "limitChangedAt" timestamptz)
  on conflict (code) do update set quantity = excluded.quantity, claimed = excluded.claimed,
    redeemed = excluded.redeemed, disabled = excluded.disabled,
    per_user_limit = excluded.per_user_limit, opens_at = excluded.opens_at,
    closes_at = excluded.closes_at,
    limit_changed_at = coalesce(excluded.limit_changed_at, coupons.limit_changed_at)`;

const ADD_CLAIMS = `
  insert into keylane.claims (code, rank, user_id, job_id, claimed_at, redeemed_at, order_id)
  select * from json_to_recordset(?) as c(code text, rank integer, "userId" text, "jobId" uuid,
    "claimedAt" timestamptz, "redeemedAt" timestamptz, "orderId" uuid)`;

const CHANGE_CLAIMS = `${ADD_CLAIMS}
  on conflict (code, rank) do update
  set redeemed_at = excluded.redeemed_at, order_id = excluded.order_id`;

export function couponChanges(book: CouponBook): Statement[] {
  return [
    ...writeRows(SAVE_COUPONS, [...book.changedCoupons]),
    // A plain insert: after a stale read, the key on (code, rank) would refuse the second winner.
    ...writeRows(ADD_CLAIMS, book.newClaims),
    ...writeRows(CHANGE_CLAIMS, [...book.changedClaims]),
  ];
}

export const couponLedger: PipelinedLedger<CouponBook, { code: string; userId?: string }> = {
  read(sql, jobs) {
    const inputs = jobs.map(({ input }) => input);
    return readCoupons(sql, [...new Set(inputs.map(({ code }) => code))], inputs);
  },
  changes: couponChanges,
};
