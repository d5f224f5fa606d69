import type { SettledBatch } from '../../../shared/deployment/activity';
import { webhookEndpoints } from '../../../shared/outbox/webhooks';
import type { Settings } from '../../../shared/settings/settings';
import type { Carrier } from '../../../shared/verification/channels';
import { carrierOf } from '../../../shared/verification/channels';
import { CodeKeys, codeQueue } from '../../../shared/verification/codes';
import { SEND } from '../../../shared/verification/ledger';
import type { CodePayload } from '../../../shared/verification/letters';
import { writeLetter } from '../../../shared/verification/letters';
import { CHANNELS } from '../../../shared/verification/recipient';
import type { Claimed } from './claims';
import { signedPoster } from './http';
import type { Fault, LetterProvider, Provider } from './provider';
import { smtpProvider } from './smtp';
import { twilioProvider } from './twilio';

/** Someone is waiting for a code. */
const MAX_CODE_BACKOFF_MS = 15_000;
const MAX_WEBHOOK_BACKOFF_MS = 3_600_000;

const GATEWAY_FAULTS: Record<number, Fault> = { 400: 'refused', 410: 'refused', 422: 'refused' };
/**
 * Receivers answer 400 to a signature they cannot check yet, so only a 410 is for good. A 500 is
 * often a handler's bug with one kind of event, which must not shut out the other kinds.
 */
const WEBHOOK_FAULTS: Record<number, Fault> = {
  400: 'deferred',
  409: 'deferred',
  410: 'refused',
  413: 'deferred',
  422: 'deferred',
  500: 'deferred',
};

/** One provider or endpoint, with a queue and a breaker of its own. */
export interface Destination extends Provider<Claimed> {
  /** For logs. */
  name: string;
  queue: string;
  maxAttempts: number;
  maxBackoffMs: number;
  /** Whether the batch may have left something in this queue. */
  concerns(batch: SettledBatch): boolean;
}

const PROVIDERS: Record<Carrier, (settings: Settings) => LetterProvider> = {
  smtp: smtpProvider,
  twilio: twilioProvider,
  gateway({ smsGatewayUrl, smsGatewaySecrets }) {
    const poster = signedPoster(smsGatewayUrl as string, smsGatewaySecrets, GATEWAY_FAULTS);
    return {
      send: ({ id, to, text, expiresAt }, signal) =>
        poster.send({ id, payload: JSON.stringify({ id, to, text, expiresAt }) }, signal),
    };
  },
  mailbox: ({ mailbox }) => ({
    send: ({ id, channel, to, subject, text }) =>
      Promise.resolve(mailbox?.add({ id, channel, to, subject, text })),
  }),
};

function codeDestinations(settings: Settings): Destination[] {
  if (!settings.secret) return [];
  const keys = new CodeKeys(settings.secret);
  return CHANNELS.flatMap((channel): Destination | [] => {
    const carrier = carrierOf(settings, channel);
    if (!carrier) return [];
    const provider = PROVIDERS[carrier](settings);
    return {
      name: carrier,
      queue: codeQueue(channel, keys),
      maxAttempts: settings.deliveryAttempts,
      maxBackoffMs: MAX_CODE_BACKOFF_MS,
      concerns: ({ jobs }) =>
        jobs.some(
          ({ type, key, status }) =>
            type === SEND && status === 'succeeded' && key.startsWith(channel),
        ),
      async send({ id, target: to, payload, expiresAt }, signal) {
        const unwritten = { ...(JSON.parse(payload) as CodePayload), id, channel, to, expiresAt };
        await provider.send({ ...writeLetter(settings, keys, unwritten), expiresAt }, signal);
      },
      close: () => provider.close?.(),
    };
  });
}

/** Those that this worker has the settings for. The rest wait for a worker that has. */
export function destinationsOf(settings: Settings): Destination[] {
  const webhooks = webhookEndpoints(settings).map(({ url, queue }) => ({
    ...signedPoster(url, settings.webhookSecrets, WEBHOOK_FAULTS),
    name: new URL(url).origin,
    queue,
    maxAttempts: settings.webhookAttempts,
    maxBackoffMs: MAX_WEBHOOK_BACKOFF_MS,
    concerns: ({ jobs }: SettledBatch) => jobs.some(({ status }) => status === 'succeeded'),
  }));
  return [...codeDestinations(settings), ...webhooks];
}
