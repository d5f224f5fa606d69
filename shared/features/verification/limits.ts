import { hash } from 'node:crypto';
import type { Limit } from './allowances';
import type { Recipient } from './recipient';
import { recipientKey } from './recipient';
import type { LimitScope } from './schemas';
import type { VerificationSettings } from './settings';

const MINUTE_MS = 60_000;
const GMAIL = ['gmail.com', 'googlemail.com'];

export interface Requested {
  /** As a keyed hash. */
  requester?: string;
}

export interface SendLimitsInput extends Recipient, Requested {
  rules: Pick<VerificationSettings, 'sendsPerHour' | 'smsPerHour' | 'requesterSendsPerHour'>;
}

export type CheckLimitsInput = Requested & Pick<VerificationSettings, 'requesterWrongCodesPerHour'>;

type ScopedLimit = Limit & { scope: LimitScope };

/** One spelling for all the addresses that reach the same inbox. */
function inboxOf({ channel, to }: Recipient): string {
  if (channel === 'sms') return to;
  const [local = '', domain = ''] = to.split('@');
  const [name = ''] = local.split('+');
  return GMAIL.includes(domain) ? `${name.replaceAll('.', '')}@gmail.com` : `${name}@${domain}`;
}

/** This hash is not keyed, because a worker must be able to compute it without the secret. */
function sendsTo(recipient: Recipient): string {
  const key = recipientKey({ channel: recipient.channel, to: inboxOf(recipient) });
  return `recipient:${hash('sha256', key)}`;
}

const sendsBy = (requester: string): string => `requester-sends:${requester}`;
const wrongCodesBy = (requester: string): string => `requester-wrong-codes:${requester}`;

export function recipientLimit(input: SendLimitsInput): ScopedLimit {
  return { scope: 'recipient', id: sendsTo(input), perHour: input.rules.sendsPerHour };
}

export function smsLimit({ smsPerHour }: Pick<VerificationSettings, 'smsPerHour'>): ScopedLimit {
  return { scope: 'deployment', id: 'sms', perHour: smsPerHour, stepMs: MINUTE_MS };
}

export function sendLimits(input: SendLimitsInput): ScopedLimit[] {
  const { channel, requester, rules } = input;
  const limits = [recipientLimit(input)];
  if (requester) {
    limits.push({
      scope: 'requester',
      id: sendsBy(requester),
      perHour: rules.requesterSendsPerHour,
    });
  }
  if (channel === 'sms') limits.push(smsLimit(rules));
  return limits;
}

export function wrongCodeLimits({
  requester,
  requesterWrongCodesPerHour,
}: CheckLimitsInput): Limit[] {
  return requester ? [{ id: wrongCodesBy(requester), perHour: requesterWrongCodesPerHour }] : [];
}

export function liftedAllowances(input: Recipient & Requested): string[] {
  const { requester } = input;
  return [sendsTo(input), ...(requester ? [sendsBy(requester), wrongCodesBy(requester)] : [])];
}
