// Seats as people write them, such as "A 1-4, 9".
import type { Block, Seat } from '../../../../../shared/features/shop/seats/schemas';

/** Turns 1, 2, 3, 7 into "1–3, 7". */
export function numbersText(numbers: number[]): string {
  const ranges: { first: number; last: number }[] = [];
  for (const number of numbers.toSorted((a, b) => a - b)) {
    const range = ranges.at(-1);
    if (range?.last === number - 1) range.last = number;
    else ranges.push({ first: number, last: number });
  }
  return ranges.map(({ first, last }) => (first === last ? first : `${first}–${last}`)).join(', ');
}

export function seatsText(seats: Seat[] = []): string {
  const rows = new Map<string, number[]>();
  for (const { row, seat } of seats) rows.set(row, [...(rows.get(row) ?? []), seat]);
  return [...rows].map(([row, numbers]) => `${row} ${numbersText(numbers)}`).join('; ');
}

export function numbersOf({ from, seats }: Pick<Block, 'from' | 'seats'>): number[] {
  return Array.from({ length: seats }, (_, index) => from + index);
}
