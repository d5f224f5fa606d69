import { eventType } from '../../engine/operations/event-types';
import type { JobEvent } from '../../engine/operations/outcome';
import { recipientOfKey } from './recipient';
import type { Verification } from './records';
import type { VerificationReceipt } from './schemas';
import { verificationReceipt } from './schemas';

export const verificationEvents = {
  'verification.requested': eventType('A code was asked for', verificationReceipt),
  'verification.verified': eventType('The right code was given', verificationReceipt),
  'verification.consumed': eventType('A pass was spent', verificationReceipt),
  'verification.locked': eventType('The last attempt at a code was wrong', verificationReceipt),
};

export function receiptOf({ id, recipient, purpose }: Verification): VerificationReceipt {
  return { verificationId: id, ...recipientOfKey(recipient), purpose };
}

export function announce(what: string, verification: Verification): JobEvent[] {
  return [{ type: `verification.${what}`, data: { ...receiptOf(verification) } }];
}
