import type { JobEvent } from '../operations/outcome';
import type { CodeScope } from './codes';
import { recipientOfKey } from './recipient';
import type { Verification } from './records';

export interface Receipt extends CodeScope {
  verificationId: string;
}

export function receiptOf({ id, recipient, purpose }: Verification): Receipt {
  return { verificationId: id, ...recipientOfKey(recipient), purpose };
}

export function announce(what: string, verification: Verification): JobEvent[] {
  return [{ type: `verification.${what}`, data: { ...receiptOf(verification) } }];
}
