import type { Job } from '../../engine/operations/operation';
import type { Success } from '../../engine/operations/outcome';
import { succeed } from '../../engine/operations/outcome';
import type { Recipients } from './ledger';
import type { Requested } from './limits';
import { liftedAllowances } from './limits';
import type { Recipient } from './recipient';
import { recipientKey } from './recipient';
import { attemptsLeft, isOpen } from './records';

export function decideRegister(
  recipients: Recipients,
  { input }: Job<Recipient>,
): Success<Recipient> {
  recipients.setRegistered(recipientKey(input), true);
  return succeed(input);
}

/**
 * The address may now go to someone else, so the codes and passes of its previous owner must stop
 * working.
 */
export function decideRelease(
  recipients: Recipients,
  { input }: Job<Recipient>,
): Success<Recipient> {
  const key = recipientKey(input);
  recipients.setRegistered(key, false);
  for (const each of recipients.verificationsOf(key).filter(isOpen)) {
    recipients.update(each, { status: 'cancelled' });
  }
  return succeed(input);
}

export function decideLift(
  recipients: Recipients,
  { input }: Job<Recipient & Requested>,
): Success<Recipient> {
  for (const id of liftedAllowances(input)) recipients.allowances.lift(id);
  for (const each of recipients.verificationsOf(recipientKey(input))) {
    if (each.status !== 'pending') continue;
    // A code never gets more attempts. A code with none left is cancelled, so that the next send
    // replaces it.
    recipients.update(
      each,
      attemptsLeft(each) === 0 ? { status: 'cancelled' } : { resendAt: null },
    );
  }
  return succeed({ channel: input.channel, to: input.to });
}
