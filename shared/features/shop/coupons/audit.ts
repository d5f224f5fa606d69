import type { Check } from '../../../engine/audit/check';
import { PRUNED_THROUGH } from '../../../engine/audit/check';
import { eventsCheck } from '../../events/audit';

const CLAIM_JOB = `j.status = 'succeeded' and j.type = 'coupon.claim'`;

export const couponChecks: Check[] = [
  {
    name: 'coupon counts match their claims, and ranks have no gaps',
    sql: `
      select format('%s: %s of %s claimed, %s redeemed; claims show %s up to rank %s, %s redeemed',
        to_json(code), claimed, quantity, redeemed, claims, last_rank, spent) as finding
      from keylane.coupons full join (
        select code, count(*) as claims, max(rank) as last_rank, count(redeemed_at) as spent
        from keylane.claims group by 1
      ) c using (code)
      where quantity is null or claimed > quantity or claimed <> coalesce(claims, 0)
        or claimed <> coalesce(last_rank, 0) or redeemed <> coalesce(spent, 0)`,
  },
  {
    name: 'coupon limits are respected',
    sql: `
      select format('%s has %s claims on %s', to_json(user_id), count(*), to_json(c.code)) as finding
      from keylane.coupons c join keylane.claims using (code)
      group by c.code, user_id having count(*) > c.per_user_limit
        and max(claimed_at) > coalesce(c.limit_changed_at + interval '1 second', '-infinity')`,
  },
  {
    name: 'each claim has one succeeded job, and the reverse',
    sql: `
      select format('claim %s of %s and job %s do not match', rank, to_json(code), j.id) as finding
      from (select * from keylane.claims where claimed_at > ${PRUNED_THROUGH}) c
      full join (select * from keylane.jobs j where ${CLAIM_JOB} and finished_at > ${PRUNED_THROUGH}) j
        on j.id = c.job_id and j.outcome #>> '{result,rank}' = c.rank::text
      where j.id is null or c.rank is null`,
  },
  eventsCheck('coupon', ['coupon.create', 'coupon.change', 'coupon.claim', 'coupon.redeem']),
];
