import { signedPoster } from '../deliveries/http';
import type { Destination, Fault } from '../deliveries/provider';
import type { ProviderName } from './channels';
import { providerOf } from './channels';
import { CodeKeys, codeQueue } from './codes';
import type { CodePayload } from './messages';
import { writeMessage } from './messages';
import type { MessageProvider } from './providers/message';
import { smtpProvider } from './providers/smtp';
import { twilioProvider } from './providers/twilio';
import { CHANNELS } from './recipient';
import type { VerificationSettings } from './settings';

/** The rest between tries stays short, because a person is waiting for the code. */
const MAX_CODE_BACKOFF_MS = 15_000;

const GATEWAY_FAULTS: Record<number, Fault> = { 400: 'refused', 410: 'refused', 422: 'refused' };

const PROVIDERS: Record<ProviderName, (settings: VerificationSettings) => MessageProvider> = {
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

/**
 * Gives a destination for each channel that this worker has settings for. Deliveries on other
 * channels wait for a worker that has theirs.
 */
export function codeDestinations(settings: VerificationSettings): Destination[] {
  if (!settings.secret) return [];
  const keys = new CodeKeys(settings.secret);
  return CHANNELS.flatMap((channel): Destination | [] => {
    const name = providerOf(settings, channel);
    if (!name) return [];
    const provider = PROVIDERS[name](settings);
    return {
      name,
      queue: codeQueue(channel, keys),
      maxAttempts: settings.deliveryAttempts,
      maxBackoffMs: MAX_CODE_BACKOFF_MS,
      async send({ id, target: to, payload, expiresAt }, signal) {
        const facts = { ...(JSON.parse(payload) as CodePayload), id, channel, to, expiresAt };
        await provider.send({ ...writeMessage(settings, keys, facts), expiresAt }, signal);
      },
      close: () => provider.close?.(),
    };
  });
}
