import { z } from 'zod';
import { identifier, wholeNumber } from '../../../platform/input/fields';

/** These two keep an item's seat maps small enough to be read by each of its batches. */
export const MAX_SEATS_PER_ITEM = 100_000;
export const MAX_BLOCKS_PER_ITEM = 10_000;
/** An order lists its seats, and so does each of its events. */
export const MAX_SEATS_PER_ORDER = 1000;
const MAX_SEAT_NUMBER = 1_000_000;

const ROW = 'The name of the row.';
const SEAT = 'The number of the seat.';

export const seatView = z
  .object({ row: z.string().describe(ROW), seat: z.int().describe(SEAT) })
  .meta({ title: 'Seat' });

export type Seat = z.output<typeof seatView>;

export function seatKey({ row, seat }: Seat): string {
  return `${row}\t${seat}`;
}

export function hasSeatTwice(seats: Seat[]): boolean {
  return new Set(seats.map(seatKey)).size < seats.length;
}

export const seatList = z
  .array(
    z.strictObject({
      row: identifier.describe(ROW),
      seat: wholeNumber(0, MAX_SEAT_NUMBER + MAX_SEATS_PER_ITEM).describe(SEAT),
    }),
  )
  .min(1, 'must not be empty')
  .max(MAX_SEATS_PER_ORDER, `may have at most ${MAX_SEATS_PER_ORDER} entries`)
  .refine((seats) => !hasSeatTwice(seats), 'has a seat twice');

const block = z.strictObject({
  name: identifier.describe('Of the row. An aisle makes two entries of one name.'),
  seats: wholeNumber(1, MAX_SEATS_PER_ITEM).describe('How many seats stand side by side here.'),
  from: wholeNumber(0, MAX_SEAT_NUMBER).default(1).describe('The number of the first of them.'),
});

/** Seats that stand side by side: a whole row, or the part of one between two aisles. */
export type Block = z.output<typeof block>;

export function seatsIn(blocks: Block[]): number {
  return blocks.reduce((sum, { seats }) => sum + seats, 0);
}

export function fitsOneItem(blocks: Block[]): boolean {
  return blocks.length <= MAX_BLOCKS_PER_ITEM && seatsIn(blocks) <= MAX_SEATS_PER_ITEM;
}

export const TOO_MANY_SEATS = `may have at most ${MAX_SEATS_PER_ITEM} seats, in ${MAX_BLOCKS_PER_ITEM} entries of rows`;

/** Each row's blocks by their numbers. The rows are in the order in which they are first named. */
export function rowsOf<Each extends Block>(blocks: Each[]): Map<string, Each[]> {
  const rows = new Map<string, Each[]>();
  for (const each of blocks) {
    const row = rows.get(each.name);
    if (row) row.push(each);
    else rows.set(each.name, [each]);
  }
  for (const row of rows.values()) row.sort((a, b) => a.from - b.from);
  return rows;
}

function checkOverlaps(blocks: Block[], context: z.RefinementCtx): void {
  for (const row of rowsOf(blocks).values()) {
    let next = 0;
    for (const { name, from, seats } of row) {
      if (from < next) {
        const where = `seat ${from} of row ${JSON.stringify(name)}`;
        return context.addIssue(`has ${where} twice; after an aisle, give "from"`);
      }
      next = from + seats;
    }
  }
}

export const rows = z
  .array(block)
  .min(1, 'must not be empty')
  .refine(fitsOneItem, TOO_MANY_SEATS)
  .superRefine(checkOverlaps)
  .describe('Named seats, best row first, in place of `stock`.');

const numbers = (meaning: string): z.ZodArray<z.ZodInt> => z.array(z.int()).describe(meaning);

export const seatMapView = z
  .object({
    sku: z.string().describe('Names the item.'),
    rows: z
      .array(
        z.object({
          variant: z.string().optional().describe('Present if the item has variants.'),
          name: z.string().describe(ROW),
          from: z.int().describe('The number of its first seat.'),
          seats: z.int().describe('How many seats stand side by side here.'),
          free: numbers('The numbers of the seats that nobody has.'),
          held: numbers('Seats in held orders.'),
          sold: numbers('Seats in confirmed orders.'),
          offSale: numbers('Seats that were taken off sale, or came back and were not restocked.'),
        }),
      )
      .describe('By variant, then best row first. An aisle makes two entries of one name.'),
  })
  .meta({ title: 'SeatMap' });

export type SeatMapView = z.output<typeof seatMapView>;
