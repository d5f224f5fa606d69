import type { Job } from '../../engine/operations/operation';
import type { Outcome, RefusalFor, Success } from '../../engine/operations/outcome';
import { reject, succeed } from '../../engine/operations/outcome';
import { idInLaneOf } from '../../engine/routing/ids';
import type { CodeScope, SealedCode } from './codes';
import { codeQueue } from './codes';
import { announce, receiptOf } from './events';
import type { Recipients } from './ledger';
import type { SendLimitsInput } from './limits';
import { recipientLimit, sendLimits } from './limits';
import type { CodePayload } from './messages';
import { recipientKey } from './recipient';
import type { Verification } from './records';
import { attemptsLeft } from './records';
import type { CodeSent, LimitScope, SendRefusal } from './schemas';
import type { Locale, VerificationSettings } from './settings';
import { secondsAfter, secondsUntil } from './times';

export const SIGNUP = 'signup';

export type SendRules = SendLimitsInput['rules'] &
  Pick<
    VerificationSettings,
    'codeSeconds' | 'codeRenewSeconds' | 'codeAttempts' | 'cooldownSeconds'
  >;

export interface SendInput extends CodeScope, SendLimitsInput {
  locale: Locale;
  again?: true;
  /**
   * The API draws this code for every send. It is used only if the recipient needs a fresh code.
   */
  offer: SealedCode;
  rules: SendRules;
}

/** Something that stands in the way of a send until a known time. */
type Wait = { until: Date } & (
  { reason: 'cooldown' | 'too_many_attempts' } | { reason: 'too_many_sends'; scope: LimitScope }
);

function signupRefusal(
  recipients: Recipients,
  { input, acceptedAt }: Job<SendInput>,
): RefusalFor<SendRefusal> | undefined {
  const key = recipientKey(input);
  if (recipients.registered.has(key)) return reject('already_registered');
  const passed = recipients
    .verificationsOf(key)
    .some((v) => v.purpose === SIGNUP && v.status === 'verified' && acceptedAt <= v.expiresAt);
  return passed && !input.again ? reject('already_verified') : undefined;
}

/** Gives the time from which a send replaces this code instead of repeating it. */
function renewAt({ code, expiresAt }: Verification, { offer, rules }: SendInput): Date {
  // A code sealed under an earlier secret can no longer be checked.
  if (code.secretId !== offer.secretId) return new Date(0);
  return secondsAfter(expiresAt, -rules.codeRenewSeconds);
}

/**
 * Gives the wait that ends last. A caller who was told of a shorter wait would be refused again
 * after it.
 */
function longestWait(
  recipients: Recipients,
  { input, decidedAt }: Job<SendInput>,
): Wait | undefined {
  const waits = sendLimits(input).map((limit): Wait => ({
    reason: 'too_many_sends',
    scope: limit.scope,
    until: recipients.allowances.roomAt(limit),
  }));
  const pending = recipients.pending(recipientKey(input), input.purpose);
  if (pending?.resendAt) waits.push({ reason: 'cooldown', until: pending.resendAt });
  if (pending && attemptsLeft(pending) === 0) {
    waits.push({ reason: 'too_many_attempts', until: renewAt(pending, input) });
  }
  const longest = waits.reduce((a, b) => (b.until > a.until ? b : a));
  return longest.until > decidedAt ? longest : undefined;
}

function issue(recipients: Recipients, { id, input, decidedAt }: Job<SendInput>): Verification {
  const { purpose, offer, rules } = input;
  const recipient = recipientKey(input);
  const replaced = recipients.pending(recipient, purpose);
  if (replaced) recipients.update(replaced, { status: 'cancelled' });
  const verification: Verification = {
    id: idInLaneOf(id),
    passId: null,
    jobId: id,
    recipient,
    purpose,
    status: 'pending',
    code: offer,
    wrongAttempts: 0,
    maxAttempts: rules.codeAttempts,
    sendsPerHour: rules.sendsPerHour,
    sentAt: [],
    resendAt: null,
    expiresAt: secondsAfter(decidedAt, rules.codeSeconds),
    verifiedAt: null,
    consumedAt: null,
  };
  recipients.verificationsOf(recipient).push(verification);
  return verification;
}

function deliver(
  recipients: Recipients,
  job: Job<SendInput>,
  verification: Verification,
): Success<CodeSent> {
  const { channel, to, purpose, locale, rules } = job.input;
  const { code, expiresAt } = verification;
  const { allowances } = recipients;
  for (const limit of sendLimits(job.input)) allowances.spend(limit, job.decidedAt);
  const allowed = allowances.allowedInHour(recipientLimit(job.input), job.decidedAt);
  recipients.update(verification, {
    sentAt: [...verification.sentAt, job.decidedAt],
    resendAt: secondsAfter(job.decidedAt, rules.cooldownSeconds),
    sendsPerHour: Math.max(verification.sendsPerHour, allowed),
  });
  recipients.deliveries.push({
    id: idInLaneOf(job.id),
    jobId: job.id,
    subjectId: verification.id,
    kind: channel,
    queue: codeQueue(channel, code),
    target: to,
    payload: JSON.stringify({ sealed: code.sealed, locale, purpose } satisfies CodePayload),
    createdAt: job.decidedAt,
    traceparent: job.traceparent,
    tracestate: job.tracestate,
    expiresAt,
  });
  const next = longestWait(recipients, job);
  const resendAfterSeconds = next ? secondsUntil(next.until, job.decidedAt) : 0;
  const times = { expiresAt: expiresAt.toISOString(), resendAfterSeconds };
  return succeed({ ...receiptOf(verification), ...times }, announce('requested', verification));
}

function refusalOf(
  recipients: Recipients,
  job: Job<SendInput>,
): RefusalFor<SendRefusal> | undefined {
  const taken = job.input.purpose === SIGNUP && signupRefusal(recipients, job);
  if (taken) return taken;
  const wait = longestWait(recipients, job);
  if (!wait) return undefined;
  const retryAfterSeconds = secondsUntil(wait.until, job.decidedAt);
  return wait.reason === 'too_many_sends'
    ? reject(wait.reason, { retryAfterSeconds, scope: wait.scope })
    : reject(wait.reason, { retryAfterSeconds });
}

/**
 * The limits go by the time of deciding, and not of accepting. So when many requests were held up
 * by an outage, they send only one message.
 */
export function decideSend(
  recipients: Recipients,
  job: Job<SendInput>,
): Outcome<CodeSent, SendRefusal> {
  const { input, decidedAt: now } = job;
  const refused = refusalOf(recipients, job);
  if (refused) {
    recipients.refusals.push({
      recipient: recipientKey(input),
      reason: refused.reason,
      scope: refused.reason === 'too_many_sends' ? refused.details?.scope : undefined,
      requester: input.requester,
      lastAt: now,
    });
    return refused;
  }

  const pending = recipients.pending(recipientKey(input), input.purpose);
  const repeats = pending && now < renewAt(pending, input);
  return deliver(recipients, job, repeats ? pending : issue(recipients, job));
}
