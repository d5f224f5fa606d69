// An item may have 100,000 seats, which is more than a page can draw or a person can read.
import type { SeatMapView } from '../../../../../../shared/features/shop/seats/schemas';

const SEATS_PER_PAGE = 1000;
const LINES_PER_PAGE = 40;

export type MapBlock = SeatMapView['rows'][number];

/** The blocks of one row, with an aisle between each two. A row longer than a page makes several lines. */
export type Line = MapBlock[];

/** Cuts a list, in its order, into groups whose weight fits on a page. */
function fitting<Each>(all: Each[], weightOf: (each: Each) => number): Each[][] {
  const groups: Each[][] = [];
  let room = 0;
  for (const each of all) {
    if (weightOf(each) > room) {
      groups.push([]);
      room = SEATS_PER_PAGE;
    }
    groups.at(-1)?.push(each);
    room -= weightOf(each);
  }
  return groups;
}

/** Each slice keeps the lists of the whole block, so they may name seats that are outside it. */
function slicesOf(block: MapBlock): MapBlock[] {
  const slices: MapBlock[] = [];
  for (let done = 0; done < block.seats; done += SEATS_PER_PAGE) {
    const seats = Math.min(SEATS_PER_PAGE, block.seats - done);
    slices.push({ ...block, from: block.from + done, seats });
  }
  return slices;
}

function weightOfLine(line: Line): number {
  const seats = line.reduce((sum, block) => sum + block.seats, 0);
  return Math.max(seats, SEATS_PER_PAGE / LINES_PER_PAGE);
}

export function pagesOf(blocks: MapBlock[]): Line[][] {
  const rows = new Map<string, MapBlock[]>();
  for (const block of blocks) {
    const row = rows.get(block.name) ?? [];
    row.push(...slicesOf(block));
    rows.set(block.name, row);
  }
  const lines = [...rows.values()].flatMap((row) => fitting(row, ({ seats }) => seats));
  return fitting(lines, weightOfLine);
}
