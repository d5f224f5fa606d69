import { Webhook } from 'standardwebhooks';
import { describeError } from '../../../shared/logs/logger';
import type { Fault, Provider } from './provider';
import { Undelivered } from './provider';

/** Redirects are not followed: a POST would arrive as a GET, and look delivered. */
export async function post(url: string, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, { ...init, method: 'POST', redirect: 'manual' });
  } catch (error) {
    throw new Undelivered('outage', describeError((error as Error).cause ?? error));
  }
}

export function retryAfterMs({ headers }: Response): number {
  const value = headers.get('retry-after') ?? '';
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/** Posts JSON signed to the Standard Webhooks specification, once with each secret. */
export function signedPoster(
  url: string,
  secrets: string[],
  faultByStatus: Record<number, Fault>,
): Provider<{ id: string; payload: string }> {
  const signers = secrets.map((secret) => new Webhook(secret));
  return {
    async send({ id, payload }, signal) {
      const now = new Date();
      const headers = {
        'content-type': 'application/json',
        'user-agent': 'keylane',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': signers.map((signer) => signer.sign(id, now, payload)).join(' '),
      };
      const response = await post(url, { headers, body: payload, signal });
      await response.body?.cancel().catch(() => undefined);
      if (response.ok) return;
      const fault = faultByStatus[response.status] ?? 'outage';
      throw new Undelivered(fault, `HTTP ${response.status}`, retryAfterMs(response));
    },
  };
}
