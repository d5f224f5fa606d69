import { query } from '../../platform/postgres/connect';
import type { Sweep } from '../sweeps/sweeps';
import type { Withdrawal, WithdrawalParts } from './withdraw';
import { withdraw } from './withdraw';

const JOBS_PER_STEP = 500;

const EXPIRED: Withdrawal = { status: 'rejected', outcome: { reason: 'job_expired' } };

/** A job in a lane expires when its turn comes. The turn of a parked one may be far off. */
export const expireParkedJobs: Sweep<WithdrawalParts> = {
  name: 'expire-jobs',
  everyMs: 500,
  async step(parts) {
    const due = await query<{ id: string }>(
      parts.db,
      `select id from keylane.parked p
       where expires_at <= now() and (stop_with is null or not_before <= now())
         and not exists (select from keylane.jobs where id = p.id offset 0)
       order by expires_at limit ${JOBS_PER_STEP}`,
    );
    const ids = due.map(({ id }) => id);
    if (ids.length > 0) await withdraw(parts, ids, EXPIRED);
    return ids.length === JOBS_PER_STEP;
  },
};
