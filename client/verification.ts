import type { Delivery } from './deliveries';

export type Channel = 'email' | 'sms';

export interface Recipient {
  channel: Channel;
  to: string;
  /** For a phone number written without its country code. */
  country?: string;
}

export interface CodeRequest extends Recipient {
  /** Default `signup`. */
  purpose?: string;
  locale?: string;
}

export interface CodeCheck extends Recipient {
  code: string;
  purpose?: string;
}

/** A recipient in the one spelling that Keylane keeps. */
export interface Contact {
  channel: Channel;
  to: string;
}

export interface VerificationReceipt extends Contact {
  verificationId: string;
  purpose: string;
}

export interface CodePassed extends VerificationReceipt {
  expiresAt: string;
}

export interface CodeSent extends CodePassed {
  resendAfterSeconds: number;
}

export type SendRefusal =
  | { reason: 'cooldown' | 'too_many_attempts'; retryAfterSeconds: number }
  | { reason: 'too_many_sends'; retryAfterSeconds: number; scope: 'recipient' | 'deployment' }
  | { reason: 'already_verified' | 'already_registered' };

export type CheckRefusal =
  | { reason: 'wrong_code'; verificationId: string; attemptsLeft: number }
  | { reason: 'expired' | 'too_many_attempts' | 'no_pending_code' | 'already_registered' };

export interface ConsumeRefusal {
  reason: 'not_verified' | 'expired' | 'already_consumed' | 'already_registered';
}

export interface Verification extends Contact {
  id: string;
  purpose: string;
  status: 'pending' | 'verified' | 'consumed' | 'cancelled' | 'expired';
  attemptsLeft: number;
  sends: number;
  expiresAt: string;
  verifiedAt?: string;
  consumedAt?: string;
  delivery?: Delivery;
}
