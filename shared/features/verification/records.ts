import { isId } from '../../engine/routing/ids';
import { pruneSweep } from '../../engine/schedules/sweeps';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { pruning } from '../../platform/postgres/prune';
import type { SealedCode } from './codes';

/** One code, from its first send until it is consumed. */
export interface Verification {
  /** The public id. Anyone who names the recipient can learn it, so it proves nothing. */
  id: string;
  /** The secret id that the passing check gave out. */
  passId: string | null;
  /** The send that issued the code. */
  jobId: string;
  /** The recipient's key. */
  recipient: string;
  purpose: string;
  status: 'pending' | 'verified' | 'consumed' | 'cancelled';
  code: SealedCode;
  wrongAttempts: number;
  maxAttempts: number;
  /**
   * The highest hourly limit that applied to any of its sends. The audit checks the sends against
   * this.
   */
  sendsPerHour: number;
  sentAt: Date[];
  resendAt: Date | null;
  expiresAt: Date;
  verifiedAt: Date | null;
  consumedAt: Date | null;
}

export const SELECT_VERIFICATIONS = `select id, recipient, purpose, status, code,
  case when verified_at is not null then coalesce(pass_id, id) end as "passId",
  coalesce(job_id, id) as "jobId",
  wrong_attempts as "wrongAttempts", max_attempts as "maxAttempts",
  sends_per_hour as "sendsPerHour", sent_at as "sentAt", resend_at as "resendAt",
  expires_at as "expiresAt", verified_at as "verifiedAt", consumed_at as "consumedAt"
  from keylane.verifications`;

export function attemptsLeft({ maxAttempts, wrongAttempts }: Verification): number {
  return maxAttempts - wrongAttempts;
}

/** Whether it can still be checked or consumed, if its time has not run out. */
export function isOpen({ status }: Verification): boolean {
  return status === 'pending' || status === 'verified';
}

/** Finds each verification by its public id, or by the secret id of its pass. */
export function findVerifications(db: Database, ids: string[]): Promise<Verification[]> {
  const valid = ids.filter(isId);
  const sql = `${SELECT_VERIFICATIONS} where id = any(?::uuid[]) or pass_id = any(?::uuid[])`;
  return query(db, sql, [valid, valid]);
}

export const pruneVerifications = pruneSweep(
  'prune-verifications',
  pruning('keylane.verifications', 'expires_at'),
);

/** Sorted, so that an import and a lane take their row locks in the same order. */
export const ADD_CONTACTS = `
  insert into keylane.contacts (recipient) select json_array_elements_text(?) order by 1
  on conflict do nothing returning 1`;
