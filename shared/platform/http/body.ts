import type { Request } from 'express';
import { jsonBytes } from '../input/fields';
import { assertStorable, MAX_NESTING } from '../input/parse';
import { invalid, Problem } from '../input/problem';

export const MAX_BODY_BYTES = 256 * 1024;

export function tooLarge(maxBytes: number): Problem {
  return new Problem(413, 'too_large', `A body may have at most ${maxBytes} bytes.`);
}

/**
 * Refuses a number from 2^53 up, because JSON.parse may have rounded it. Very deep values are
 * skipped here, since a later check refuses them for their depth.
 */
function assertExactNumbers(value: unknown, path: string[]): void {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw invalid(
      path.join('.'),
      'is too large to keep exactly; send a number from 2^53 up as text',
    );
  }
  if (typeof value !== 'object' || value === null || path.length > 2 * MAX_NESTING) return;
  for (const name of Object.keys(value)) {
    path.push(name);
    assertExactNumbers((value as Record<string, unknown>)[name], path);
    path.pop();
  }
}

/** The JSON that was sent, unchecked. No body at all is an empty object. */
export function rawBodyOf(request: Request): unknown {
  if (request.body !== undefined) return request.body;
  const { 'content-length': length = '0', 'transfer-encoding': chunked } = request.headers;
  if (length === '0' && !chunked) return {};
  throw new Problem(415, 'unsupported_media_type', 'Send "Content-Type: application/json".');
}

export function objectOf(value: unknown, field: string): Record<string, unknown> {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalid(field, 'must be a JSON object');
  }
  assertExactNumbers(value, []);
  return value as Record<string, unknown>;
}

export function bodyOf(request: Request): Record<string, unknown> {
  return objectOf(rawBodyOf(request), 'body');
}

/** Checks one part of a larger body against the limits that it would have if it were sent alone. */
export function assertFitsBody(part: object): void {
  // This goes first because JSON.stringify overflows the stack on very deep values.
  assertStorable(part);
  if (jsonBytes(part) > MAX_BODY_BYTES) throw tooLarge(MAX_BODY_BYTES);
}
