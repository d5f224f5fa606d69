import type { FeatureParts, Found, Sought } from '../../engine/deployment/feature';
import { Problem } from '../../platform/input/problem';
import { listVerifications, readVerification } from './reads';
import { channelOf, recipientOf } from './recipient';
import type { VerificationSettings } from './settings';

const PHONE_LIKE = /^(tel:)?[+(]*\d[\d\s().\p{Dash}]{6,}$/u;
/** A recipient's key is one of these prefixes followed by the address or number. */
const KEY_PREFIX = /^(email|sms):/;

type Parts = FeatureParts<VerificationSettings>;

async function byAddress(parts: Parts, text: string): Promise<Partial<Found>> {
  const channel = channelOf(text);
  if (channel === 'sms' && !PHONE_LIKE.test(text.normalize('NFKC'))) return {};
  let recipient;
  try {
    recipient = recipientOf(channel, text, parts.settings.defaultCountry);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const form =
      channel === 'email'
        ? 'a whole email address'
        : 'a valid phone number. Begin one with + and its country code';
    return { misses: [`That is not ${form}.`] };
  }
  const [latest] = (await listVerifications(parts, [recipient], { limit: 1 })).data;
  // A recipient is a match even with no code on record, because an admin can still lift its limits
  // or release its registration.
  const summary = latest ? `Its latest code is ${latest.status}` : 'No code is on record for it';
  return { matches: [{ kind: 'recipient', id: recipient.to, summary }] };
}

export async function searchVerifications(
  parts: Parts,
  { text, id }: Sought,
): Promise<Partial<Found>> {
  const verification = id && (await readVerification(parts, id));
  if (!verification) return byAddress(parts, text.replace(KEY_PREFIX, ''));
  const summary = `For ${verification.to}, ${verification.status}`;
  return { matches: [{ kind: 'verification', id: verification.id, summary }] };
}
