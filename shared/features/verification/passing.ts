import { randomBytes } from 'node:crypto';
import type { Job } from '../../engine/operations/operation';
import type { Outcome } from '../../engine/operations/outcome';
import { reject, succeed } from '../../engine/operations/outcome';
import { derivedId, routeOfId } from '../../engine/routing/ids';
import type { Route } from '../../engine/routing/lanes';
import type { CodeScope } from './codes';
import { sameDigest } from './codes';
import { announce, receiptOf } from './events';
import type { Recipients } from './ledger';
import type { CheckLimitsInput } from './limits';
import { wrongCodeLimits } from './limits';
import { recipientKey } from './recipient';
import { attemptsLeft } from './records';
import type { CheckRefusal, CodePassed, ConsumeRefusal, VerificationReceipt } from './schemas';
import { SIGNUP } from './sending';
import { secondsAfter, secondsUntil } from './times';

export interface CheckInput extends CodeScope, CheckLimitsInput {
  /** The digest of the code that was typed. */
  digest: string;
  verifiedSeconds: number;
}

/**
 * Makes the secret id of a pass. Like any id, it names the recipient's lane. Unlike other ids it
 * contains no time: its other 100 bits are random.
 */
function secretIdInLaneOf(id: string): string {
  return derivedId(routeOfId(id) as Route, randomBytes(32).toString('hex'));
}

/**
 * Whether an admin ended the latest code. A send also cancels a code, but then it adds a newer one.
 * So if the latest code is cancelled, an admin did that.
 */
function wasWithdrawn(recipients: Recipients, key: string, purpose: string): boolean {
  const last = recipients
    .verificationsOf(key)
    .filter((each) => each.purpose === purpose)
    .sort((a, b) => Number(a.sentAt[0]) - Number(b.sentAt[0]))
    .at(-1);
  return last?.status === 'cancelled' && !last.verifiedAt;
}

/**
 * A check is in time if it was accepted before the deadline, even if a slow lane decides it later.
 */
export function decideCheck(
  recipients: Recipients,
  { input, acceptedAt, decidedAt }: Job<CheckInput>,
): Outcome<CodePassed, CheckRefusal> {
  const limits = wrongCodeLimits(input);
  for (const limit of limits) {
    // The right code is refused too. Otherwise a requester over the limit could go on guessing.
    const retryAfterSeconds = secondsUntil(recipients.allowances.roomAt(limit), decidedAt);
    if (retryAfterSeconds > 0)
      return reject('too_many_attempts', { scope: 'requester' as const, retryAfterSeconds });
  }
  const key = recipientKey(input);
  const pending = recipients.pending(key, input.purpose);
  if (!pending)
    return reject(wasWithdrawn(recipients, key, input.purpose) ? 'expired' : 'no_pending_code');
  if (acceptedAt > pending.expiresAt) return reject('expired');
  if (attemptsLeft(pending) === 0) return reject('too_many_attempts');
  if (!sameDigest(input.digest, pending.code.digest)) {
    for (const limit of limits) recipients.allowances.spend(limit, decidedAt);
    // Whoever mistyped may ask again at once.
    recipients.update(pending, { wrongAttempts: pending.wrongAttempts + 1, resendAt: null });
    const left = attemptsLeft(pending);
    const events = left === 0 ? announce('locked', pending) : undefined;
    return reject('wrong_code', { verificationId: pending.id, attemptsLeft: left }, events);
  }
  if (input.purpose === SIGNUP && recipients.registered.has(key))
    return reject('already_registered');
  const expiresAt = secondsAfter(decidedAt, input.verifiedSeconds);
  const passId = secretIdInLaneOf(pending.id);
  recipients.update(pending, { status: 'verified', verifiedAt: decidedAt, expiresAt, passId });
  const result = {
    ...receiptOf(pending),
    verificationId: passId,
    expiresAt: expiresAt.toISOString(),
  };
  // Anyone who knows this job's id can read the secret in its result. So the event names the send's
  // job instead.
  const events = announce('verified', pending).map((event) => ({ ...event, jobId: pending.jobId }));
  return succeed(result, events);
}

export function decideConsume(
  recipients: Recipients,
  { input, keys, acceptedAt, decidedAt }: Job<{ id: string }>,
): Outcome<VerificationReceipt, ConsumeRefusal> {
  const verification = recipients
    .verificationsOf(keys[0] as string)
    .find(({ passId }) => passId === input.id);
  if (!verification) return reject('not_verified');
  const { status, expiresAt, purpose, recipient } = verification;
  if (status === 'consumed') return reject('already_consumed');
  if (status === 'cancelled' || acceptedAt > expiresAt) return reject('expired');
  if (purpose === SIGNUP) {
    if (recipients.registered.has(recipient)) return reject('already_registered');
    recipients.setRegistered(recipient, true);
  }
  recipients.update(verification, { status: 'consumed', consumedAt: decidedAt });
  return succeed(receiptOf(verification), announce('consumed', verification));
}
