import { z } from 'zod';
import { fitsNameLength, MAX_NAME_CHARS } from '../../../platform/input/fields';

/** Case, width, spaces, dashes and invisible characters make no difference to a code. */
function normalise(typed: string): string {
  return typed
    .normalize('NFKC')
    .replace(/[\s\p{Dash}\p{Cf}]/gu, '')
    .toUpperCase()
    .normalize('NFC');
}

export const couponCode = z
  .union([z.string(), z.int()], { error: 'must be text' })
  .transform((value) => normalise(String(value)))
  .refine(fitsNameLength, `must have 1 to ${MAX_NAME_CHARS} characters besides spaces and dashes`)
  .refine((code) => !/\p{Cc}/u.test(code), 'must not contain control characters')
  .describe("The coupon's code. Case, spaces and dashes make no difference.");

export const COUPON_PREFIX = 'coupon:';

export function couponKey({ code }: { code: string }): string {
  return COUPON_PREFIX + code;
}
