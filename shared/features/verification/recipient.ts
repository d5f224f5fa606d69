import { domainToASCII } from 'node:url';
import type { CountryCode } from 'libphonenumber-js';
import { z } from 'zod';
import { invalid } from '../../platform/input/problem';
import { phoneNumbers } from './phone-numbers';
import { plainDigits, plainText } from './typed-text';

export const CHANNELS = ['email', 'sms'] as const;
export const MAX_TYPED_CHARS = 512;
/** RFC 5321. */
const MAX_ADDRESS_BYTES = 254;
const MAX_LOCAL_BYTES = 64;

const LOCAL_WORD = /^[\p{L}\p{M}\p{N}!#$%&'*+/=?^_`{|}~-]+$/u;
const DOMAIN = /^([a-z\d]([a-z\d-]{0,61}[a-z\d])?\.)+[a-z][a-z\d-]{0,61}[a-z\d]$/;

export type Channel = (typeof CHANNELS)[number];

/** A recipient in its normal spelling: a lower-case address, or a number in E.164. */
export interface Recipient {
  channel: Channel;
  to: string;
}

export const countryCode = z
  .string()
  .trim()
  .toUpperCase()
  .refine(
    (code): code is CountryCode => phoneNumbers().isSupportedCountry(code),
    'must be a two-letter ISO 3166 code, such as KR, US or GB',
  );

function emailAddress(text: string): string {
  const bare = (/^[^<>@\p{Cc}]*<([^<>]*)>$/u.exec(text)?.[1] ?? text).replace(/^mailto:/i, '');
  const [local = '', host = '', ...others] = bare.trim().toLowerCase().normalize('NFC').split('@');
  // domainToASCII reads a URL's host, and would drop whatever follows a slash.
  const domain = /^[\p{L}\p{M}\p{N}.。-]+$/u.test(host)
    ? domainToASCII(host).replace(/\.$/, '')
    : '';
  const address = `${local}@${domain}`;
  const fits =
    Buffer.byteLength(local) <= MAX_LOCAL_BYTES && Buffer.byteLength(address) <= MAX_ADDRESS_BYTES;
  const wellFormed = local.split('.').every((word) => LOCAL_WORD.test(word)) && DOMAIN.test(domain);
  if (others.length === 0 && fits && wellFormed) return address;
  throw invalid('to', 'must be one email address, such as ada@example.com');
}

function phoneNumber(text: string, defaultCountry?: CountryCode): string {
  const typed = text
    .replace(/^tel:/i, '')
    .replace(/\s/g, ' ')
    .replace(/\p{Dash}/gu, '-')
    .replace(/^\(\+/, '+(');
  if (!defaultCountry && /^[\d ().-]+$/.test(typed)) {
    throw invalid(
      'country',
      'is required for a number that does not begin with +, unless KEYLANE_DEFAULT_COUNTRY is set',
    );
  }
  const parsed = phoneNumbers().parsePhoneNumberFromString(typed, {
    defaultCountry,
    extract: false,
  });
  if (parsed?.isValid() && !parsed.ext) return parsed.number;
  const where =
    defaultCountry && !typed.startsWith('+') ? `in ${defaultCountry}` : 'such as +821012345678';
  throw invalid('to', `must be a valid phone number ${where}`);
}

/** Gives the normal spelling of what was typed, or throws a 400 that says what is wrong. */
export function recipientOf(channel: Channel, typed: string, country?: CountryCode): Recipient {
  if (typed.length > MAX_TYPED_CHARS) {
    throw invalid('to', `must have at most ${MAX_TYPED_CHARS} characters`);
  }
  const to =
    channel === 'email' ? emailAddress(plainText(typed)) : phoneNumber(plainDigits(typed), country);
  return { channel, to };
}

/** For text that may be either an address or a number. */
export function channelOf(typed: string): Channel {
  return plainText(typed).includes('@') ? 'email' : 'sms';
}

export function recipientKey({ channel, to }: Recipient): string {
  return `${channel}:${to}`;
}

export function recipientOfKey(key: string): Recipient {
  const colon = key.indexOf(':');
  return { channel: key.slice(0, colon) as Channel, to: key.slice(colon + 1) };
}
