import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import http from 'node:http';
import https from 'node:https';
import { Webhook } from 'standardwebhooks';
import { describeError } from '../../platform/logs/logger';
import type { Trace } from '../../platform/tracing/tracing';
import type { Fault, Outgoing, Provider } from './provider';
import { Undelivered } from './provider';

/** The status is the answer. The body is read only so that its connection can be used again. */
const BODY_WITHIN_MS = 1000;

export type Answer = IncomingMessage & { statusCode: number };

/**
 * This does not use `fetch`, which needs several times the CPU and would slow the lanes of the same
 * process. Redirects are not followed, because the POST would arrive as a GET and look delivered.
 */
export function post(
  url: string,
  headers: OutgoingHttpHeaders,
  body: string,
  signal: AbortSignal,
): Promise<Answer> {
  const options = { method: 'POST', headers: { 'user-agent': 'keylane', ...headers }, signal };
  return new Promise((resolve, reject) => {
    (url.startsWith('https:') ? https : http)
      .request(url, options, (answer) => {
        const hangUp = setTimeout(() => answer.destroy(), BODY_WITHIN_MS);
        resolve(answer.on('close', () => clearTimeout(hangUp)) as Answer);
      })
      .on('error', (error) => reject(new Undelivered('outage', describeError(error))))
      .end(body);
  });
}

export function retryAfterMs({ headers }: Answer): number {
  const value = headers['retry-after'] ?? '';
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/** Posts JSON signed to the Standard Webhooks specification, once with each secret. */
export function signedPoster(
  url: string,
  secrets: string[],
  faultByStatus: Record<number, Fault>,
  otherFault: Fault = 'outage',
): Provider<Pick<Outgoing, 'id' | 'payload' | keyof Trace>> {
  const signers = secrets.map((secret) => new Webhook(secret));
  return {
    async send({ id, payload, traceparent, tracestate }, signal) {
      const now = new Date();
      const headers = {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': signers.map((signer) => signer.sign(id, now, payload)).join(' '),
        ...(traceparent && { traceparent }),
        ...(tracestate && { tracestate }),
      };
      const answer = await post(url, headers, payload, signal);
      const { statusCode: status } = answer.resume();
      if (status < 300) return;
      const fault = faultByStatus[status] ?? otherFault;
      throw new Undelivered(fault, `HTTP ${status}`, retryAfterMs(answer));
    },
  };
}
