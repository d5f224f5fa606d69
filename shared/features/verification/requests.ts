import { z } from 'zod';
import { pageQuery } from '../../platform/input/paging';
import { invalid } from '../../platform/input/problem';
import { CHANNELS, countryCode, MAX_TYPED_CHARS } from './recipient';
import { requesterOf } from './requester';
import { SIGNUP } from './sending';
import type { Locale } from './settings';
import { LOCALES } from './settings';
import { plainDigits } from './typed-text';

const word = z.string({ error: 'must be text' }).trim().toLowerCase();

export const recipientRequest = z.strictObject({
  channel: word
    .meta({ enum: [...CHANNELS] })
    .pipe(z.enum(CHANNELS, { error: 'must be email or sms' }))
    .describe('How the recipient is reached.'),
  to: z
    .string({ error: 'must be text' })
    .describe('An email address or a phone number, as it was typed.'),
  country: countryCode
    .optional()
    .describe('For a number without +, such as `KR`. The default is KEYLANE_DEFAULT_COUNTRY.'),
});

// Other spellings of `signup` are corrected. Otherwise `sign-up` would be a purpose of its own,
// which does not refuse people who are already registered.
const purpose = word
  .overwrite((text) => text.replace(/^sign[ _-]up$/, SIGNUP))
  .regex(/^[a-z][a-z\d._-]{0,63}$/, 'must be up to 64 letters, digits, dots, dashes or underscores')
  .default(SIGNUP)
  .describe('What the code is for. A code passes only for its own purpose.');

const requester = z
  .union([z.string(), z.int()], { error: 'must be text' })
  .describe('Who is asking, such as an IP address or a session. It has hourly limits of its own.')
  .transform((value) => String(value).trim())
  .refine(
    (text) => text !== '' && text.length <= MAX_TYPED_CHARS,
    `must have 1 to ${MAX_TYPED_CHARS} characters`,
  )
  .transform(requesterOf)
  .optional();

export const liftRequest = recipientRequest.extend({ requester });

export const recipientQuery = recipientRequest.partial({ channel: true });

export const searchRequest = pageQuery.extend(recipientQuery.shape);

export const sendRequest = recipientRequest.extend({
  purpose,
  requester,
  again: z
    .boolean({ error: 'must be true or false' })
    .describe('Send even if a sign-up has passed and is not consumed yet.')
    .optional(),
  locale: word
    .regex(/^[a-z]{2,3}([_-][a-z\d]{1,8}){0,8}$/, 'must be a language tag, such as en or ko-KR')
    .optional()
    .describe('The language of the message, such as `en` or `ko-KR`.'),
});

export const checkRequest = recipientRequest.extend({
  purpose,
  requester,
  code: z
    .union([z.string(), z.int()], { error: 'must be text' })
    .describe('As it was typed. Spaces and dashes are ignored.'),
});

/** Undefined for a language that Keylane has no text in. */
export function localeOf(tag = ''): Locale | undefined {
  return LOCALES.find((locale) => locale === tag.split(/[_-]/)[0]);
}

/** Text that cannot be a code is refused here, so it costs no attempt. */
export function typedCode(typed: string | number, digits: number): string {
  const code =
    typeof typed === 'number'
      ? String(typed).padStart(digits, '0')
      : plainDigits(typed).replace(/[\s\p{Dash}]/gu, '');
  if (code.length !== digits || /\D/.test(code)) throw invalid('code', `must be ${digits} digits`);
  return code;
}
