import type { ModelSeat } from './seat-model';
import { nameOf } from './seat-model';

export interface ModelLine {
  sku: string;
  variant?: string;
  variants?: string[];
  quantity: number;
  seats?: ModelSeat[];
  together?: boolean;
  restock?: boolean;
}

export function isSameStock(a: ModelLine, b: ModelLine): boolean {
  return a.sku === b.sku && (a.variant ?? '') === (b.variant ?? '');
}

export function unitsOf(lines: ModelLine[], picks: (line: ModelLine) => boolean): number {
  return lines.reduce((sum, line) => sum + (picks(line) ? line.quantity : 0), 0);
}

/** The names of the seats that these lines have of one stock. */
export function seatsIn(lines: ModelLine[], stock: ModelLine): string[] {
  return lines.flatMap((line) => (isSameStock(line, stock) ? (line.seats ?? []).map(nameOf) : []));
}

/** One line for each stock. */
export function merged(lines: ModelLine[]): ModelLine[] {
  return lines
    .filter((line, index) => lines.findIndex((each) => isSameStock(each, line)) === index)
    .map((line) => ({
      sku: line.sku,
      variant: line.variant,
      quantity: unitsOf(lines, (each) => isSameStock(each, line)),
      seats: line.seats && lines.flatMap((each) => (isSameStock(each, line) && each.seats) || []),
    }));
}

export function without(lines: ModelLine[], taken: ModelLine[]): ModelLine[] {
  return lines
    .map((line) => ({
      ...line,
      quantity: line.quantity - unitsOf(taken, (each) => isSameStock(each, line)),
      seats: line.seats?.filter((seat) => !seatsIn(taken, line).includes(nameOf(seat))),
    }))
    .filter(({ quantity }) => quantity > 0);
}

/** What a buyer has, as text that is the same for the same variants and seats in any order. */
export function describeLines(lines: (ModelLine & { returned?: number })[]): string {
  return lines
    .flatMap(({ sku, variant = '', quantity, returned = 0, seats = [] }) =>
      quantity > returned
        ? [quantity - returned, sku, variant, ...seats.map(nameOf).sort()].join(' ')
        : [],
    )
    .sort()
    .join(', ');
}
