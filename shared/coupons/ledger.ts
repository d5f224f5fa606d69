import { pair } from '../inventory/lines';
import type { Rules } from '../offers/rules';
import { RULE_COLUMNS } from '../offers/rules';
import type { Job, Ledger } from '../operations/operation';
import type { Transaction } from '../postgres/connect';
import { query, writeRows } from '../postgres/connect';

export interface Coupon extends Rules {
  code: string;
  quantity: number;
  claimed: number;
  redeemed: number;
}

export interface Claim {
  code: string;
  rank: number;
  userId: string;
  jobId: string;
  claimedAt: Date;
  redeemedAt: Date | null;
}

export const COUPON_COLUMNS = `code, quantity, claimed, redeemed, ${RULE_COLUMNS}`;

/** The coupons that one batch touches, and what the batch has changed. */
export class CouponBook {
  readonly coupons = new Map<string, Coupon>();
  readonly changedCoupons = new Set<Coupon>();
  readonly newClaims: Claim[] = [];
  readonly redeemedClaims: Claim[] = [];
  private readonly claims = new Map<string, Claim[]>();

  /** By rank. */
  claimsOf(code: string, userId: string): Claim[] {
    const claims = this.claims.get(pair(code, userId)) ?? [];
    this.claims.set(pair(code, userId), claims);
    return claims;
  }
}

interface CouponInput {
  code: string;
  userId?: string;
}

async function load(trx: Transaction, jobs: Job<CouponInput>[]): Promise<CouponBook> {
  const book = new CouponBook();
  const coupons = await query<Coupon>(
    trx,
    `select ${COUPON_COLUMNS} from keylane.coupons where code = any(?::text[]) for no key update`,
    [[...new Set(jobs.map(({ input }) => input.code))]],
  );
  for (const coupon of coupons) book.coupons.set(coupon.code, coupon);
  const askers = jobs.map(({ input }) => input).filter(({ userId }) => userId !== undefined);
  // OFFSET 0 pins the plan to the askers' claims; by code it would read every winner each batch.
  const claims = await query<Claim>(
    trx,
    `select c.code, rank, user_id as "userId", job_id as "jobId", claimed_at as "claimedAt",
       redeemed_at as "redeemedAt"
     from (select distinct * from json_to_recordset(?) as a(code text, "userId" text)) asker,
       lateral (select * from keylane.claims where user_id = asker."userId" offset 0) c
     where c.code = asker.code order by rank`,
    [JSON.stringify(askers)],
  );
  for (const claim of claims) book.claimsOf(claim.code, claim.userId).push(claim);
  return book;
}

const CLAIM_ROWS = `json_to_recordset(?) as c(code text, rank integer, "userId" text, "jobId" uuid,
  "claimedAt" timestamptz, "redeemedAt" timestamptz)`;

async function write(trx: Transaction, book: CouponBook): Promise<void> {
  await writeRows(
    trx,
    `insert into keylane.coupons
     select * from json_to_recordset(?) as c(code text, quantity integer, claimed integer,
       redeemed integer, "perUserLimit" integer, "opensAt" timestamptz, "closesAt" timestamptz)
     on conflict (code) do update set claimed = excluded.claimed, redeemed = excluded.redeemed`,
    [...book.changedCoupons],
  );
  // A plain insert: after a stale read, the key on (code, rank) would refuse the second winner.
  await writeRows(trx, `insert into keylane.claims select * from ${CLAIM_ROWS}`, book.newClaims);
  await writeRows(
    trx,
    `insert into keylane.claims select * from ${CLAIM_ROWS}
     on conflict (code, rank) do update set redeemed_at = excluded.redeemed_at`,
    book.redeemedClaims,
  );
}

export const couponLedger: Ledger<CouponBook, CouponInput> = { load, write };
