import { invalid, Problem } from '../../platform/input/problem';
import { detailedPhoneNumbers } from './phone-numbers';
import { twilioLogin } from './providers/twilio';
import type { Channel, Recipient } from './recipient';
import type { VerificationSettings } from './settings';

export type ProviderName = 'smtp' | 'gateway' | 'twilio' | 'mailbox';

const NEEDS: Record<Channel, string> = {
  email: 'SMTP_URL and MAIL_FROM',
  sms: 'TWILIO_ACCOUNT_SID and TWILIO_FROM with either TWILIO_API_KEY and TWILIO_API_KEY_SECRET or TWILIO_AUTH_TOKEN; or else KEYLANE_SMS_GATEWAY_URL',
};

/** Some countries, the US among them, do not tell mobile numbers from fixed ones. */
const PHONE_TYPES = ['MOBILE', 'FIXED_LINE_OR_MOBILE'];

/** Gives the provider that sends a channel's messages under these settings, if there is one. */
export function providerOf(
  settings: VerificationSettings,
  channel: Channel,
): ProviderName | undefined {
  const { smtpUrl, mailFrom, twilioAccountSid, twilioFrom } = settings;
  if (channel === 'email' && smtpUrl && mailFrom) return 'smtp';
  if (channel === 'sms' && settings.smsGatewayUrl) return 'gateway';
  if (channel === 'sms' && twilioAccountSid && twilioLogin(settings) && twilioFrom) return 'twilio';
  return settings.mailbox && 'mailbox';
}

function allowedCountries(settings: VerificationSettings): string[] {
  const { smsCountries, defaultCountry } = settings;
  if (smsCountries.length > 0) return smsCountries;
  if (providerOf(settings, 'sms') === 'mailbox') return ['all'];
  return defaultCountry ? [defaultCountry] : [];
}

/**
 * In toll fraud, an attacker has codes sent to premium-rate, satellite or foreign numbers, and the
 * sender pays.
 */
function assertTextable(settings: VerificationSettings, to: string): void {
  const number = detailedPhoneNumbers().parsePhoneNumberFromString(to);
  if (!number?.country || !PHONE_TYPES.includes(number.getType() ?? '')) {
    throw invalid('to', 'must be a mobile number; SMS is not sent to other kinds');
  }
  const allowed = allowedCountries(settings);
  if (allowed.includes('all') || allowed.includes(number.country)) return;
  const detail =
    allowed.length > 0
      ? `to: SMS is sent only to ${allowed.join(', ')} (KEYLANE_SMS_COUNTRIES).`
      : 'to: SMS is sent to no country until KEYLANE_SMS_COUNTRIES names some, such as KR,US, or all.';
  throw new Problem(400, 'country_not_allowed', detail, { field: 'to' });
}

/** Throws the 400 for a recipient to whom this deployment sends nothing. */
export function assertReachable(settings: VerificationSettings, { channel, to }: Recipient): void {
  if (!providerOf(settings, channel)) {
    const detail = `channel: ${channel} is not set up. It needs ${NEEDS[channel]}.`;
    throw new Problem(400, 'not_configured', detail, { field: 'channel' });
  }
  if (channel === 'sms') assertTextable(settings, to);
}
