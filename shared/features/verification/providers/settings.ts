import { z } from 'zod';
import type { ValuesOf } from '../../../platform/settings/variables';
import { SetupError, variable } from '../../../platform/settings/variables';
import type { DeliverySettings } from '../../deliveries/settings';
import { httpUrl, signingSecrets, urlOf } from '../../deliveries/settings';
import type { Mailbox } from './mailbox';

export const providerVariables = {
  smtpUrl: variable(
    'SMTP_URL',
    z
      .string()
      .refine(
        (text) => urlOf(['smtp:', 'smtps:'], text),
        'must look like smtp://user:password@host:587 or smtps://…, with the password percent-encoded',
      )
      .optional(),
  ),
  mailFrom: variable(
    'MAIL_FROM',
    z
      .string()
      .regex(
        /^.*[^\s@]@[^\s@]+$/,
        'must look like no-reply@example.com or Shop <no-reply@example.com>',
      )
      .optional(),
  ),
  twilioAccountSid: variable(
    'TWILIO_ACCOUNT_SID',
    z
      .string()
      .regex(
        /^AC\w+$/,
        'must be an account SID, which begins with AC; an API key (SK…) goes in TWILIO_API_KEY',
      )
      .optional(),
  ),
  twilioAuthToken: variable('TWILIO_AUTH_TOKEN', z.string().optional()),
  twilioApiKey: variable(
    'TWILIO_API_KEY',
    z
      .string()
      .regex(/^SK\w+$/, "must be an API key's SID, which begins with SK")
      .optional(),
  ),
  twilioApiKeySecret: variable('TWILIO_API_KEY_SECRET', z.string().optional()),
  twilioFrom: variable('TWILIO_FROM', z.string().optional()),
  twilioBaseUrl: variable('TWILIO_BASE_URL', httpUrl.default('https://api.twilio.com/')),
  smsGatewayUrl: variable('KEYLANE_SMS_GATEWAY_URL', httpUrl.optional()),
  smsGatewaySecrets: variable('KEYLANE_SMS_GATEWAY_SECRETS', signingSecrets),
};

export type ProviderSettings = ValuesOf<typeof providerVariables> &
  DeliverySettings & {
    /** Only `keylane dev` sets this. No variable or option can set it. */
    mailbox?: Mailbox;
  };

/** Nothing is ever sent unsigned. */
export function assertGatewaySecrets({ smsGatewayUrl, smsGatewaySecrets }: ProviderSettings): void {
  if (smsGatewayUrl && smsGatewaySecrets.length === 0) {
    throw new SetupError('KEYLANE_SMS_GATEWAY_SECRETS is required with KEYLANE_SMS_GATEWAY_URL');
  }
}
