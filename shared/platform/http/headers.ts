import type { IncomingMessage } from 'node:http';
import { invalid } from '../input/problem';

export const MAX_WAIT_SECONDS = 30;

const PREFERENCES = {
  wait: /(?:^|[,;])\s*wait\s*=\s*"?(\d+(?:\.\d+)?)/i,
  linger: /(?:^|[,;])\s*linger\s*=\s*"?(\d+(?:\.\d+)?)/i,
};

/** RFC 7240: preferences that cannot be read are ignored, and a longer wait is cut to the limit. */
export function preferredMs(
  { headers }: IncomingMessage,
  name: keyof typeof PREFERENCES,
): number | undefined {
  const seconds = PREFERENCES[name].exec(String(headers.prefer))?.[1];
  return seconds === undefined ? undefined : Math.min(Number(seconds), MAX_WAIT_SECONDS) * 1000;
}

export function preferredWaitMs(request: IncomingMessage): number {
  return preferredMs(request, 'wait') ?? 0;
}

/** The text as Node reads it from a header, where each byte of its UTF-8 becomes a character. */
export function asHeaderText(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1');
}

export function idempotencyKeyOf(request: IncomingMessage): string | undefined {
  const value = request.headers['idempotency-key'] as string | undefined;
  if (value === undefined) return undefined;
  if (value.includes(',') && request.headersDistinct['idempotency-key']?.length !== 1) {
    throw invalid('Idempotency-Key', 'must be sent once');
  }
  const quoted = /^"(.*)"$/.exec(value)?.[1];
  return quoted?.replace(/\\(["\\])/g, '$1') ?? value;
}
