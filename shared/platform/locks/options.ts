import { z } from 'zod';
import { wholeNumber } from '../input/fields';

const MAX_LOCK_KEYS = 2000;
const MAX_WAIT_MS = 3_600_000;
const MAX_HOLD_MS = 7 * 86_400_000;
/** Permits are limited because a waiter may have to try each of them. */
const MAX_PERMITS = 256;

const lockKeys = z.array(z.string().min(1).max(1024)).min(1).max(MAX_LOCK_KEYS);
const lockOptions = z.strictObject({
  waitMs: wholeNumber(0, MAX_WAIT_MS).default(10_000),
  leaseMs: wholeNumber(50, MAX_WAIT_MS).default(10_000),
  renew: z.boolean().default(true),
  permits: wholeNumber(1, MAX_PERMITS).default(1),
  holdAtLeastMs: wholeNumber(0, MAX_HOLD_MS).default(0),
  signal: z.custom<AbortSignal>().optional(),
});

export interface LockOptions {
  /** How long to wait for the keys; 0 tries once. Default 10,000. */
  waitMs?: number;
  /** How long the lock outlives a holder that dies. Default 10,000. */
  leaseMs?: number;
  /** Whether the lease is renewed while the lock is held. Default true. */
  renew?: boolean;
  /** How many may hold the key at once. Default 1. */
  permits?: number;
  /** Keeps others out for this long after the lock was taken, even if it is released sooner. */
  holdAtLeastMs?: number;
  /** Gives up waiting. */
  signal?: AbortSignal;
}

export type Terms = z.output<typeof lockOptions>;

function checked<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new TypeError(`Lock ${what}: ${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

export function keyList(keys: string | string[]): string[] {
  return [...new Set(checked(lockKeys, [keys].flat(), 'keys'))];
}

export function termsOf(options: LockOptions, keys: string[]): Terms {
  const terms = checked(lockOptions, options, 'options');
  if (terms.permits > 1 && keys.length > 1)
    throw new TypeError('Lock options: permits is for one key');
  return terms;
}

/**
 * A key with N permits is N locks, called slots, and a holder takes any one of them. Gives the keys
 * of each slot, starting with a random slot.
 */
export function slotsOf(keys: string[], permits: number): string[][] {
  const first = Math.floor(Math.random() * permits);
  return Array.from({ length: permits }, (_, turn) => {
    const slot = (first + turn) % permits;
    return slot === 0 ? keys : [`keylane/permit/${slot}/${keys[0]}`];
  });
}
