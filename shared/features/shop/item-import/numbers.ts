import { invalid } from '../../../platform/input/problem';

const GROUPED = /^[1-9]\d{0,2}([,.\s'’])(?:\d{2,3}\1)*\d{3}$/;
const WITH_FRACTION = /^(.+)([.,])(\d+)$/;
/** Either a thousand and more, or a number with three decimals. */
const TWO_WAYS = /^[1-9]\d{0,2}([.,])\d{3}$/;
const WITH_EXPONENT = /^(\d)(?:[.,](\d+))?E\+?(\d+)$/i;
const MINUS = /^[-−]/;

export const LOST_DIGITS = 'is a number that lost its digits';

/**
 * The marks of which the column does not show that they separate thousands: those that it also
 * uses for decimals, and one that could be three zero decimals on every number.
 */
export function doubtfulMarks(numbers: string[], delimiter: string): string[] {
  const column = numbers.map((text) => text.replace(MINUS, ''));
  const isDecimal = (text: string, mark: string): boolean =>
    !GROUPED.test(text) && WITH_FRACTION.exec(text)?.[2] === mark;
  const couldBeZeros = (text: string, mark: string): boolean =>
    TWO_WAYS.test(text) && text.endsWith(`${mark}000`);
  return ['.', ','].filter(
    (mark) =>
      column.some((text) => isDecimal(text, mark)) ||
      (mark !== delimiter && column.every((text) => couldBeZeros(text, mark))),
  );
}

/** 1.5000E+04 shows every digit of 15000. 1.5E+04 does not, and may have been rounded from 15234. */
function withoutExponent(field: string, text: string): string {
  const [, first, decimals = '', exponent] = WITH_EXPONENT.exec(text) ?? [];
  if (!first) return text;
  const shift = Number(exponent);
  if (decimals.length < shift) {
    throw invalid(field, `"${text}" ${LOST_DIGITS}; format the column as plain whole numbers`);
  }
  return /^0*$/.test(decimals.slice(shift)) ? first + decimals.slice(0, shift) : text;
}

/** A whole number as a spreadsheet shows it. Throws a Problem that names the cause. */
export function readWholeNumber(field: string, typed: string, doubtful: string[]): number {
  const text = withoutExponent(field, typed.normalize('NFKC'));
  if (doubtful.includes(TWO_WAYS.exec(text)?.[1] ?? '')) {
    const why = 'could have thousands or decimals; format the column as plain whole numbers';
    throw invalid(field, `"${typed}" ${why}`);
  }
  const [, whole = text, , fraction = ''] = (!GROUPED.test(text) && WITH_FRACTION.exec(text)) || [];
  if (/^0*$/.test(fraction) && (/^\d+$/.test(whole) || GROUPED.test(whole))) {
    return Number(whole.replace(/\D/g, ''));
  }
  throw invalid(field, `${JSON.stringify(typed)} is not a whole number of 0 or more`);
}

/** Like `readWholeNumber`, but the number may have a minus sign. */
export function readSignedNumber(field: string, typed: string, doubtful: string[]): number {
  const digits = typed.replace(MINUS, '');
  const isNegative = digits !== typed && /^\d/.test(digits);
  return isNegative
    ? -readWholeNumber(field, digits, doubtful)
    : readWholeNumber(field, typed, doubtful);
}
