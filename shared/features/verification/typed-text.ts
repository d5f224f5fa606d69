const DIGIT = /\p{Nd}/u;

/**
 * Turns full-width characters into ordinary ones, and removes the invisible characters that pasted
 * text may have.
 */
export function plainText(typed: string): string {
  return typed
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim();
}

/**
 * Unicode puts the digits of each script in a row from 0 to 9. Some rows follow each other
 * directly, so the distance from the first digit is taken modulo 10.
 */
function valueOf(digit: string): string {
  const point = digit.codePointAt(0) as number;
  let zero = point;
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero -= 1;
  return String((point - zero) % 10);
}

/** Gives plain text in which the digits of every script have become 0 to 9. */
export function plainDigits(typed: string): string {
  return plainText(typed).replace(/\p{Nd}/gu, valueOf);
}
