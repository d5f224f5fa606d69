import type { Gap } from './best';
import { bestPlace } from './best';
import { Layout } from './layout';
import type { Block, Seat } from './schemas';

/** Where units can be. `gone` is out of the stock altogether, which for a seat means off sale. */
export type Whereabouts = 'free' | 'held' | 'sold' | 'gone';

/** A seat map has one of these characters for each seat. This is a stored format. */
export const MARKS: Record<Whereabouts, string> = { free: '.', held: 'h', sold: 's', gone: 'x' };
/** It follows each block, so a run of free marks is always a run of seats side by side. */
export const AISLE = '|';

const FREE = MARKS.free.charCodeAt(0);

/** A row of the table `taken_seats`. A seat that is off sale has no order. */
export interface TakenSeat extends Seat {
  orderId: string | null;
}

/** The seats of one variant, and what a batch has changed about them. */
export class SeatMap {
  /** By offset: the rows that the batch must delete, and those that it must then insert. */
  readonly released = new Map<number, TakenSeat>();
  readonly taken = new Map<number, TakenSeat>();
  private readonly marks: Buffer;
  /** By the size of a group: no run of that size starts before this offset. */
  private readonly searchFrom = new Map<number, number>();

  constructor(
    readonly layout: Layout,
    private readonly stored: string,
  ) {
    this.marks = Buffer.from(stored, 'latin1');
  }

  static allFree(blocks: Block[]): SeatMap {
    const layout = Layout.of(blocks);
    const marks = layout.blocks.map(({ seats }) => MARKS.free.repeat(seats) + AISLE);
    return new SeatMap(layout, marks.join(''));
  }

  get text(): string {
    return this.marks.toString('latin1');
  }

  get hasChanged(): boolean {
    return this.text !== this.stored;
  }

  has(seat: Seat): boolean {
    return this.layout.offsetOf(seat) !== undefined;
  }

  isIn(where: Whereabouts, seat: Seat): boolean {
    return this.marks[this.layout.offsetOf(seat) ?? -1] === MARKS[where].charCodeAt(0);
  }

  hasRun(size: number): boolean {
    return this.firstRun(size) >= 0;
  }

  /** How many free seats stand side by side at best, counting no further than `most`. */
  longestRun(most: number): number {
    let [low, high] = [0, most];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.hasRun(middle)) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The best seats side by side, in the earliest row that has them. */
  best(size: number): Seat[] | undefined {
    const found = this.firstRun(size);
    if (found < 0) return undefined;
    const { name } = this.layout.blockAt(found);
    const blocks = this.layout.row(name);
    const gaps: Gap[] = [];
    let rowLength = 0;
    for (const { start, seats } of blocks) {
      for (let offset = Math.max(start, found); offset < start + seats; offset += 1) {
        const first = offset;
        while (this.marks[offset] === FREE) offset += 1;
        if (offset - first < size) continue;
        gaps.push({ first: rowLength + first - start, end: rowLength + offset - start });
      }
      rowLength += seats;
    }
    let place = bestPlace(gaps, rowLength, size);
    for (const { from, seats } of blocks) {
      if (place < seats) return seatsFrom(name, from + place, size);
      place -= seats;
    }
    return undefined;
  }

  /** The first free seats, wherever they are. */
  scattered(count: number): Seat[] | undefined {
    const seats: Seat[] = [];
    for (
      let offset = this.firstRun(1);
      offset >= 0;
      offset = this.marks.indexOf(FREE, offset + 1)
    ) {
      if (seats.push(this.layout.seatAt(offset)) === count) return seats;
    }
    return undefined;
  }

  /** Changes only the marks. A request uses it to set seats aside while it looks at its other lines. */
  mark(seats: Seat[], where: Whereabouts): void {
    for (const seat of seats) this.markAt(this.layout.offsetOf(seat) as number, where);
  }

  /** `orderId` is the order that takes the seats or gives them up. */
  move(seats: Seat[], [from, to]: [Whereabouts, Whereabouts], orderId: string | null = null): void {
    const holderIn = (where: Whereabouts): string | null | undefined =>
      where === 'free' ? undefined : where === 'gone' ? null : orderId;
    const [before, after] = [holderIn(from), holderIn(to)];
    for (const { row, seat } of seats) {
      const offset = this.layout.offsetOf({ row, seat }) ?? -1;
      if (this.marks[offset] !== MARKS[from].charCodeAt(0)) {
        throw new Error(`Seat ${seat} of row ${JSON.stringify(row)} is not ${from} in its map`);
      }
      this.markAt(offset, to);
      if (before === after) continue;
      // A seat that this very batch took has no stored row to delete.
      if (before !== undefined && !this.taken.delete(offset)) {
        this.released.set(offset, { row, seat, orderId: before });
      }
      if (after !== undefined) this.taken.set(offset, { row, seat, orderId: after });
    }
  }

  private markAt(offset: number, where: Whereabouts): void {
    this.marks[offset] = MARKS[where].charCodeAt(0);
    if (where !== 'free') return;
    for (const [size, from] of this.searchFrom) {
      this.searchFrom.set(size, Math.min(from, Math.max(offset - size + 1, 0)));
    }
  }

  /** The offset of the first run of this many free seats, or -1. A batch passes each taken seat once. */
  private firstRun(size: number): number {
    const found = this.marks.indexOf(MARKS.free.repeat(size), this.searchFrom.get(size), 'latin1');
    this.searchFrom.set(size, found < 0 ? this.marks.length : found);
    return found;
  }
}

function seatsFrom(row: string, first: number, count: number): Seat[] {
  const seats: Seat[] = [];
  for (let seat = first; seat < first + count; seat += 1) seats.push({ row, seat });
  return seats;
}
