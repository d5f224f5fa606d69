import { inspect, types } from 'node:util';
import pino from 'pino';

export type Logger = pino.Logger;

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

const MAX_ERROR_CHARS = 500;
/**
 * ioredis reports a lost connection with advice about its own options, which an operator cannot
 * set. Such messages are replaced.
 */
const REDIS_DOWN = /^(Stream isn't writeable|Cluster isn't ready|Reached the max retries).*/;

export function createLogger(level: (typeof LOG_LEVELS)[number]): Logger {
  return pino({ level, timestamp: pino.stdTimeFunctions.isoTime });
}

/**
 * Gives the only form in which errors are logged or stored. Drivers attach command arguments and
 * row values to the error object, and those may include passwords. So only the message is used.
 */
export function describeError(thrown: unknown): string {
  const { message, code } = Object(thrown) as { message?: unknown; code?: unknown };
  const isError = types.isNativeError(thrown);
  const text = [message, isError && code].find(
    (part): part is string => typeof part === 'string' && part !== '',
  );
  return (
    text ??
    (isError || typeof thrown === 'string'
      ? String(thrown)
      : inspect(thrown, { breakLength: Infinity }))
  )
    .replace(REDIS_DOWN, 'Redis is not connected')
    .slice(0, MAX_ERROR_CHARS)
    .replaceAll('\0', '')
    .toWellFormed();
}
