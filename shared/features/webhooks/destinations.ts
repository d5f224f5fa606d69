import { signedPoster } from '../deliveries/http';
import type { Destination, Fault } from '../deliveries/provider';
import type { WebhookEndpoint, WebhookSettings } from './settings';

const MAX_BACKOFF_MS = 3_600_000;

/**
 * Any error may be a handler's bug with one event, which must not shut out the others: behind a
 * proxy, a crash is a 502. So only a 429 speaks for the whole endpoint, and only a 410 is for good.
 */
const WEBHOOK_FAULTS: Record<number, Fault> = { 410: 'refused', 429: 'outage' };

export function webhookDestination(
  { webhookAttempts }: WebhookSettings,
  { url, secrets, queue, target }: WebhookEndpoint,
): Destination {
  return {
    ...signedPoster(url, secrets, WEBHOOK_FAULTS, 'deferred'),
    name: new URL(url).origin,
    queue,
    target,
    maxAttempts: webhookAttempts ?? Infinity,
    maxBackoffMs: MAX_BACKOFF_MS,
  };
}
