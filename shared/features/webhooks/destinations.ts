import { signedPoster } from '../deliveries/http';
import type { Destination, Fault } from '../deliveries/provider';
import type { WebhookEndpoint, WebhookSettings } from './settings';

const MAX_BACKOFF_MS = 3_600_000;

/**
 * An error status may come from a bug that only one event meets, and that must not open the breaker
 * for the other events. Even a 502 may be that, since a proxy answers so when the handler crashes.
 * So only a 429 counts as an outage of the whole endpoint, and only a 410 is a final refusal.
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
