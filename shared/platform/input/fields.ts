import { z } from 'zod';

export const MAX_NAME_CHARS = 128;
export const MAX_METADATA_BYTES = 4096;

export function wholeNumber(min: number, max: number): z.ZodInt {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.int({ error }).min(min, { error }).max(max, { error });
}

export function fitsNameLength(text: string): boolean {
  return text !== '' && (text.length <= MAX_NAME_CHARS || [...text].length <= MAX_NAME_CHARS);
}

/** A SKU, a variant or a user id. */
export const identifier = z
  .union([z.string(), z.int()], { error: 'must be text or a whole number below 2^53' })
  .transform((value) => String(value).trim().normalize('NFC'))
  .refine(fitsNameLength, `must have 1 to ${MAX_NAME_CHARS} characters`)
  .refine((text) => !/\p{Cc}/u.test(text), 'must not contain control characters');

/**
 * An id that Keylane gave out. Its form is not checked, so that a wrong id is reported as unknown
 * and not as invalid.
 */
export const issuedId = identifier.transform((id) => id.toLowerCase());

const TIME_FORM = 'must be an RFC 3339 time with an offset, such as 2030-01-31T09:00:00+09:00';

/** +0900 or +09, as strftime and PostgreSQL write it. */
const SHORT_OFFSET = /(?<=T[\d:.]+)([+-]\d\d)(\d\d)?$/;

export const instant = z
  .string({ error: TIME_FORM })
  .meta({ format: 'date-time' })
  .transform((text) => text.trim().toUpperCase().replace(' ', 'T'))
  .transform((text) =>
    text.replace(SHORT_OFFSET, (_, hours: string, minutes = '00') => `${hours}:${minutes}`),
  )
  .pipe(z.iso.datetime({ offset: true, error: TIME_FORM }))
  .transform((text) => new Date(text).toISOString())
  .refine((time) => time >= '1970' && time < '9999', 'must be between the years 1970 and 9998');

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export const metadata = z
  .record(z.string(), z.unknown(), { error: 'must be a JSON object' })
  .refine(
    (value) => jsonBytes(value) <= MAX_METADATA_BYTES,
    `must be at most ${MAX_METADATA_BYTES} bytes of JSON`,
  );

/** A time in a reply, always in UTC. */
export const time = z.iso.datetime();

export const jsonObject = z.record(z.string(), z.unknown());
