import type { CodeKeys } from './codes';
import type { CodeMessage } from './providers/message';
import type { Recipient } from './recipient';
import type { Locale, VerificationSettings } from './settings';

/** What a delivery's row stores of a message. The code in it is encrypted. */
export interface CodePayload {
  sealed: string;
  locale: Locale;
  purpose: string;
}

interface MessageFacts extends Recipient, CodePayload {
  id: string;
  expiresAt: Date;
}

/**
 * The text is written at the moment of sending, so that it says how long the code really has left.
 */
export function writeMessage(
  settings: VerificationSettings,
  keys: CodeKeys,
  facts: MessageFacts,
): CodeMessage {
  const { id, channel, to, sealed, locale, purpose, expiresAt } = facts;
  const minutes = String(Math.max(1, Math.round((expiresAt.getTime() - Date.now()) / 60_000)));
  const values = { code: keys.unseal(sealed), minutes, purpose };
  const fill = (name: 'emailSubject' | 'emailText' | 'smsText'): string =>
    settings[`${name}${locale === 'ko' ? 'Ko' : 'En'}`].replace(
      /\{(code|minutes|purpose)\}/g,
      (_, placeholder: keyof typeof values) => values[placeholder],
    );
  return channel === 'email'
    ? { id, channel, to, subject: fill('emailSubject'), text: fill('emailText') }
    : { id, channel, to, text: fill('smsText') };
}
