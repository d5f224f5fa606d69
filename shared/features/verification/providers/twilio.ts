import { json } from 'node:stream/consumers';
import { post, retryAfterMs } from '../../deliveries/http';
import { Undelivered } from '../../deliveries/provider';
import type { MessageProvider } from './message';
import type { ProviderSettings } from './settings';

/**
 * These errors come with a 400, but are about the sender and not the recipient. So the code can
 * still go out once the sender is fixed.
 */
const SENDER_ERRORS = [
  // The number or sender id: not valid, not this account's, not able to text, or its queue is full.
  21212, 21601, 21603, 21606, 21607, 21611, 21616, 21657, 21659, 21660, 21661, 21663,
  // The Messaging Service: unknown, not available, empty or not valid.
  21701, 21702, 21704, 21705,
];

/**
 * Gives Twilio's API key if one is set, since Twilio recommends that over the account's own token.
 */
export function twilioLogin(settings: ProviderSettings): string | undefined {
  const { twilioAccountSid, twilioAuthToken, twilioApiKey, twilioApiKeySecret } = settings;
  if (twilioApiKey && twilioApiKeySecret) return `${twilioApiKey}:${twilioApiKeySecret}`;
  return twilioAuthToken && `${twilioAccountSid}:${twilioAuthToken}`;
}

export function twilioProvider(settings: ProviderSettings): MessageProvider {
  const { twilioBaseUrl, twilioAccountSid: account, twilioFrom = '' } = settings;
  const url = `${twilioBaseUrl.replace(/\/$/, '')}/2010-04-01/Accounts/${account}/Messages.json`;
  const authorization = `Basic ${Buffer.from(twilioLogin(settings) as string).toString('base64')}`;
  const headers = { authorization, 'content-type': 'application/x-www-form-urlencoded' };
  const sender = /^MG[\da-f]{32}$/i.test(twilioFrom) ? 'MessagingServiceSid' : 'From';
  return {
    async send({ to, text, expiresAt }, signal) {
      const secondsLeft = Math.max(1, Math.floor((expiresAt.getTime() - Date.now()) / 1000));
      const body = new URLSearchParams({
        To: to,
        [sender]: twilioFrom,
        Body: text,
        // Twilio would otherwise keep it in its own queue for hours after the code has expired.
        ValidityPeriod: String(secondsLeft),
      });
      const answer = await post(url, headers, body.toString(), signal);
      const { code } = Object(await json(answer).catch(() => undefined)) as { code?: unknown };
      const { statusCode: status } = answer;
      if (status < 300) return;
      const known = typeof code === 'number';
      const refused = status === 400 && !(known && SENDER_ERRORS.includes(code));
      const message = `HTTP ${status}${known ? `, Twilio error ${code}` : ''}`;
      throw new Undelivered(refused ? 'refused' : 'outage', message, retryAfterMs(answer));
    },
  };
}
