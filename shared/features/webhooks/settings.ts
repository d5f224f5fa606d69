import { hash } from 'node:crypto';
import { z } from 'zod';
import type { ValuesOf } from '../../platform/settings/variables';
import { count, list, SetupError, variable } from '../../platform/settings/variables';
import type { DeliverySettings } from '../deliveries/settings';
import { httpUrl, signingSecrets } from '../deliveries/settings';
import { TYPE_FAULT, TYPE_PATTERN } from '../events/schemas';

const MAX_ENDPOINTS = 10;

const eventTypes = list(z.string().toLowerCase().regex(TYPE_PATTERN, TYPE_FAULT));

const ENTRY_FORM = 'must hold entries of a name, a URL, a secret (whsec_…) and any event types';

const namedEndpoint = z
  .string()
  .transform((entry) => {
    const [name = '', url = '', ...rest] = entry.split(/\s+/);
    const isSecret = (word: string): boolean => word.startsWith('whsec_');
    const types = rest.filter((word) => !isSecret(word));
    return { name, url, secrets: rest.filter(isSecret).join(), types: types.join() };
  })
  .refine(({ name, secrets }) => /^[\w.-]{1,64}$/.test(name) && secrets, ENTRY_FORM)
  .transform((entry): unknown => entry)
  .pipe(z.object({ name: z.string(), url: httpUrl, secrets: signingSecrets, types: eventTypes }));

export const webhookVariables = {
  webhookUrls: variable(
    'KEYLANE_WEBHOOK_URLS',
    list(httpUrl).transform((urls) => [...new Set(urls)]),
  ),
  webhookSecrets: variable('KEYLANE_WEBHOOK_SECRETS', signingSecrets),
  webhookEvents: variable('KEYLANE_WEBHOOK_EVENTS', eventTypes),
  // The entries are checked here but stay text, because an embedded Keylane is given them as text
  // too.
  webhookEndpoints: variable(
    'KEYLANE_WEBHOOK_ENDPOINTS',
    list(
      z.string().superRefine((entry, context) => {
        const fault = namedEndpoint.safeParse(entry).error?.issues[0];
        if (fault) context.addIssue(fault.message);
      }),
    ),
  ),
  webhookAttempts: variable('KEYLANE_WEBHOOK_ATTEMPTS', count(1, 100).optional()),
};

export type WebhookSettings = ValuesOf<typeof webhookVariables> & DeliverySettings;

export type WebhookEndpoint = z.output<typeof namedEndpoint> & {
  queue: string;
  /** The URL without its query, because the query often holds a token. */
  target: string;
};

export function queueOfEndpoint(name: string): string {
  return `webhook-${name}`;
}

/** An endpoint from KEYLANE_WEBHOOK_URLS has no name, so a digest of its URL serves as one. */
export function endpointsOf(settings: WebhookSettings): WebhookEndpoint[] {
  const { webhookSecrets: secrets, webhookEvents: types } = settings;
  return [
    ...settings.webhookUrls.map((url) => ({
      name: hash('sha256', url).slice(0, 12),
      url,
      secrets,
      types,
    })),
    ...settings.webhookEndpoints.map((entry) => namedEndpoint.parse(entry)),
  ].map((each) => ({
    ...each,
    queue: queueOfEndpoint(each.name),
    target: each.url.replace(/[?#].*/, ''),
  }));
}

export function assertWebhookSettings(settings: WebhookSettings): void {
  // Nothing is ever sent unsigned.
  if (settings.webhookUrls.length > 0 && settings.webhookSecrets.length === 0) {
    throw new SetupError('KEYLANE_WEBHOOK_SECRETS is required with KEYLANE_WEBHOOK_URLS');
  }
  const names = endpointsOf(settings).map(({ name }) => name);
  if (new Set(names).size < names.length) {
    throw new SetupError('KEYLANE_WEBHOOK_ENDPOINTS has a name twice');
  }
  if (names.length > MAX_ENDPOINTS) {
    throw new SetupError(
      `KEYLANE_WEBHOOK_URLS and KEYLANE_WEBHOOK_ENDPOINTS may name at most ${MAX_ENDPOINTS} endpoints`,
    );
  }
}
