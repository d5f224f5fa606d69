import type { Block, Seat } from '../../../../../shared/features/shop/seats/schemas';
import { count } from '../data/format';
import { numbersOf } from '../data/seats';
import type { Field } from './fields';
import { FieldFault } from './fields';

/** The most that the API takes in one change. */
const MAX_SEATS = 1000;
/** The search for a row's name takes time that grows with the square of a line's length. */
const MAX_LINE_CHARS = 5000;

const RANGE = String.raw`\d{1,7}(?:\s*\p{Dash}\s*\d{1,7})?`;
/** A name that ends in a digit needs a space after it, so that "12" is not seat 2 of row 1. */
const LINE = new RegExp(
  String.raw`^(.+?)(?:[\s:]+|(?<=\p{L}))(${RANGE}(?:\s*,\s*${RANGE})*),?$`,
  'u',
);
/** Such a name is really a list of seats that was mistyped, as in "A 1, B 2" or "A 1-4 6". */
const SEATS_IN_NAME = /\d\s*(,|\p{Dash}\s*(\d|$))/u;

interface Range {
  name: string;
  first: number;
  last?: number;
}

function rangesInLine(line: string): Range[] {
  if (line.length > MAX_LINE_CHARS) {
    throw new FieldFault(`may have at most ${count(MAX_LINE_CHARS)} characters in a line`);
  }
  const [, name, ranges] = LINE.exec(line) ?? [];
  // With one colon, as in "101-2: 5", it is clear where the name ends.
  const isClear = line.split(':').length === 2 && !name?.includes(':');
  if (!name || !ranges || (!isClear && SEATS_IN_NAME.test(name))) {
    throw new FieldFault(`must have one row on each line, such as A 1-4, 9, and not “${line}”`);
  }
  return ranges.split(',').map((range) => {
    const [first = 0, last] = range.split(/\p{Dash}/u).map(Number);
    if (last !== undefined && last < first) {
      throw new FieldFault(`must give the lower number first, unlike “${line}”`);
    }
    return { name, first, last };
  });
}

function blockOf({ name, first, last = first }: Range): Block {
  return { name, from: first, seats: last - first + 1 };
}

/** Undefined if it is empty. A semicolon ends a line too, since that is how the console shows seats. */
function rangeField<Value>(
  label: string,
  hint: string,
  convert: (ranges: Range[]) => Value,
): Field<Value | undefined> {
  return {
    label,
    wide: true,
    view: (name) => (
      <>
        <label for={name}>{label}</label>
        <textarea id={name} name={name} rows={2} aria-describedby={`${name}-hint`} />
        <small id={`${name}-hint`}>{hint}</small>
      </>
    ),
    read([control]) {
      const typed = (control?.value ?? '').replace(/[０-９，：；]/g, (wide) =>
        wide.normalize('NFKC'),
      );
      const lines = typed.split(/[\n;]/).flatMap((line) => line.trim() || []);
      return lines.length > 0 ? convert(lines.flatMap(rangesInLine)) : undefined;
    },
  };
}

/** The rows of new stock. */
export function seatRows(label: string): Field<Block[] | undefined> {
  const hint = 'One row on each line, the best first, such as A 1-8, 9-16. A comma is an aisle.';
  return rangeField(label, hint, (ranges) => {
    // "A 10" may mean ten seats or the tenth seat, and rows cannot be changed afterwards.
    const lone = ranges.find(({ last }) => last === undefined);
    if (!lone) return ranges.map(blockOf);
    throw new FieldFault(`must give a first and a last number, such as ${lone.name} 1-10`);
  });
}

/** Some seats of stock that exists. */
export function namedSeats(label: string, hint: string): Field<Seat[] | undefined> {
  return rangeField(label, hint, (ranges) => {
    const blocks = ranges.map(blockOf);
    if (blocks.reduce((sum, { seats }) => sum + seats, 0) > MAX_SEATS) {
      throw new FieldFault(`may name at most ${count(MAX_SEATS)} seats at a time`);
    }
    const seats = blocks.flatMap((block) =>
      numbersOf(block).map((seat) => ({ row: block.name, seat })),
    );
    // Ranges may overlap, and a seat that is named twice is still one seat.
    return [...new Map(seats.map((each) => [`${each.seat} ${each.row}`, each])).values()];
  });
}
