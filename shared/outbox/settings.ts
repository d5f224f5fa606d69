import { z } from 'zod';
import type { ValuesOf } from '../settings/variables';
import { count, list, SetupError, variable } from '../settings/variables';

const MAX_ENDPOINTS = 10;

function urlOf(protocols: string[], text: string): URL | undefined {
  const url = URL.parse(text);
  return url?.hostname && protocols.includes(url.protocol) ? url : undefined;
}

const httpUrl = z
  .string()
  // The URL parser would take a second URL, or a comment, as part of the path.
  .refine(
    (text) => !/\s|;https?:/i.test(text),
    'must have no spaces in a URL, and commas between URLs',
  )
  .refine((text) => {
    const url = urlOf(['http:', 'https:'], text);
    return url && !url.username && !url.password;
  }, 'must look like https://host/path, with no user name or password')
  .transform((text) => new URL(text).href);

const signingSecrets = list(
  z
    .string()
    .regex(
      /^(whsec_)?([A-Za-z\d+/]{4}){8,}([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/,
      'must hold secrets of 24 bytes or more in base64, as from: echo whsec_$(openssl rand -base64 32)',
    ),
);

export const outboxVariables = {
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
      .regex(/^AC\w+$/, 'must be an account SID, which begins with AC')
      .optional(),
  ),
  twilioAuthToken: variable('TWILIO_AUTH_TOKEN', z.string().optional()),
  twilioFrom: variable('TWILIO_FROM', z.string().optional()),
  twilioBaseUrl: variable('TWILIO_BASE_URL', httpUrl.default('https://api.twilio.com/')),
  smsGatewayUrl: variable('KEYLANE_SMS_GATEWAY_URL', httpUrl.optional()),
  smsGatewaySecrets: variable('KEYLANE_SMS_GATEWAY_SECRETS', signingSecrets),
  webhookUrls: variable(
    'KEYLANE_WEBHOOK_URLS',
    list(httpUrl)
      .transform((urls) => [...new Set(urls)])
      .refine(
        (urls) => urls.length <= MAX_ENDPOINTS,
        `may name at most ${MAX_ENDPOINTS} endpoints`,
      ),
  ),
  webhookSecrets: variable('KEYLANE_WEBHOOK_SECRETS', signingSecrets),
  webhookEvents: variable(
    'KEYLANE_WEBHOOK_EVENTS',
    list(
      z
        .string()
        .toLowerCase()
        .regex(
          /^([\w.-]+|[\w.-]*\*)$/,
          'must hold event types such as order.confirmed or coupon.*',
        ),
    ),
  ),
  webhookAttempts: variable('KEYLANE_WEBHOOK_ATTEMPTS', count(1, 100).default(20)),
  webhookRetryHours: variable('KEYLANE_WEBHOOK_RETRY_HOURS', count(1, 720).default(72)),
  deliveryAttempts: variable('KEYLANE_DELIVERY_ATTEMPTS', count(1, 100).default(10)),
  deliveryConcurrency: variable('KEYLANE_DELIVERY_CONCURRENCY', count(1, 500).default(10)),
  deliveryTimeoutMs: variable('KEYLANE_DELIVERY_TIMEOUT_MS', count(100, 120_000).default(15_000)),
};

/** Nothing is ever sent unsigned. */
export function assertSigningSecrets(settings: ValuesOf<typeof outboxVariables>): void {
  if (settings.webhookUrls.length > 0 && settings.webhookSecrets.length === 0) {
    throw new SetupError('KEYLANE_WEBHOOK_SECRETS is required with KEYLANE_WEBHOOK_URLS');
  }
  if (settings.smsGatewayUrl && settings.smsGatewaySecrets.length === 0) {
    throw new SetupError('KEYLANE_SMS_GATEWAY_SECRETS is required with KEYLANE_SMS_GATEWAY_URL');
  }
}
