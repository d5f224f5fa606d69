import { Problem } from '../input/problem';
import type { Settings } from '../settings/settings';
import type { Channel, Recipient } from './recipient';
import { countryOf } from './recipient';

export type Carrier = 'smtp' | 'gateway' | 'twilio' | 'mailbox';

const NEEDS: Record<Channel, string> = {
  email: 'SMTP_URL and MAIL_FROM',
  sms: 'TWILIO_ACCOUNT_SID, TWILIO_AUTH_TOKEN and TWILIO_FROM, or KEYLANE_SMS_GATEWAY_URL',
};

/** What carries a channel's messages under these settings, if anything does. */
export function carrierOf(settings: Settings, channel: Channel): Carrier | undefined {
  const { smtpUrl, mailFrom, twilioAccountSid, twilioAuthToken, twilioFrom } = settings;
  if (channel === 'email' && smtpUrl && mailFrom) return 'smtp';
  if (channel === 'sms' && settings.smsGatewayUrl) return 'gateway';
  if (channel === 'sms' && twilioAccountSid && twilioAuthToken && twilioFrom) return 'twilio';
  return settings.mailbox && 'mailbox';
}

/** Throws the 400 for a recipient to whom this deployment sends nothing. */
export function assertReachable(settings: Settings, { channel, to }: Recipient): void {
  if (!carrierOf(settings, channel)) {
    const detail = `channel: ${channel} is not set up. It needs ${NEEDS[channel]}.`;
    throw new Problem(400, 'not_configured', detail, { field: 'channel' });
  }
  const { smsCountries } = settings;
  if (channel !== 'sms' || smsCountries.length === 0) return;
  const country = countryOf(to);
  if (!country || !smsCountries.includes(country)) {
    const detail = `to: SMS is sent only to ${smsCountries.join(', ')} (KEYLANE_SMS_COUNTRIES).`;
    throw new Problem(400, 'country_not_allowed', detail, { field: 'to' });
  }
}
