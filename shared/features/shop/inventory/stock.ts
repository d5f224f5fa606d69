import type { SeatMap } from '../seats/map';
import type { ItemRules } from './rules';

export interface Counts {
  available: number;
  held: number;
  sold: number;
  /** Units that are promised to buyers and missing. While there are any, none is available. */
  shortfall: number;
}

export interface Stock extends Counts {
  sku: string;
  /** Empty for an item without variants. */
  variant: string;
  position: number;
  /** The latest count from the warehouse. Null if there has been none. */
  counted: number | null;
  /** The time of that count. Until the first count, it is the time when the stock was created. */
  countedAt: Date | null;
  /** People on its waiting list, and the units that they want. */
  waiting: number;
  wanted: number;
  /** The part of those two that would rather have another variant. */
  fallbackWaiting: number;
  fallbackWanted: number;
  /** Whether it has named seats. */
  seated: boolean;
  /** Those seats. Only a batch reads them. */
  seats?: SeatMap;
  /** As PostgreSQL has them; absent for stock created in this batch. */
  stored?: Counts;
  /** How this batch has changed what is unsold, by the time in milliseconds. */
  moves?: Map<number, number>;
}

export interface Item {
  sku: string;
  rules: ItemRules;
  /** Set when this batch changes the per-user limit or its group. */
  limitChangedAt?: Date;
  stock: Map<string, Stock>;
}

export function totalOf({ available, held, sold }: Counts): number {
  return available + held + sold;
}

export function sumOver({ stock }: Item, count: (stock: Stock) => number): number {
  let sum = 0;
  for (const each of stock.values()) sum += count(each);
  return sum;
}

/** Units that are held or sold, over all variants. */
export function takenOf(item: Item): number {
  return sumOver(item, ({ held, sold }) => held + sold);
}

/** How many more units the item's capacity allows to be held or sold. */
export function roomOf(item: Item): number {
  return item.rules.capacity === null ? Infinity : item.rules.capacity - takenOf(item);
}

/** People on the item's list, each counted once however many variants they would take. */
export function peopleWaiting(item: Item): number {
  return sumOver(item, ({ waiting, fallbackWaiting }) => waiting - fallbackWaiting);
}

/** The units that those people want. */
export function unitsWaitedFor(item: Item): number {
  return sumOver(item, ({ wanted, fallbackWanted }) => wanted - fallbackWanted);
}

/** What a count should find. It is negative when more was sold than there was. */
export function unsoldOf({ available, held, shortfall }: Counts): number {
  return available + held - shortfall;
}

/** Whether the stock was set later than a count at this time, which must then not replace it. */
export function wasSetAfter({ counted, countedAt }: Stock, countMs: number): boolean {
  if (counted !== null) return countMs <= Number(countedAt);
  // A clock that gives whole seconds says 09:00:00 for a count at 09:00:00.9. That count must not
  // lose to stock that was created at 09:00:00.2.
  const latestMs = countMs % 1000 === 0 ? countMs + 999 : countMs;
  return latestMs < Number(countedAt);
}

/** Units that come in make up the shortfall first, and units that are not there add to it. */
export function addFree(stock: Counts, units: number): void {
  const free = stock.available - stock.shortfall + units;
  stock.available = Math.max(free, 0);
  stock.shortfall = Math.max(-free, 0);
}

/** Applies differences, and notes the move for a count that was taken before it. */
export function move(stock: Stock, at: Date, { free = 0, held = 0, sold = 0 }): void {
  addFree(stock, free);
  stock.held += held;
  stock.sold += sold;
  if (free + held === 0) return;
  stock.moves ??= new Map();
  stock.moves.set(at.getTime(), (stock.moves.get(at.getTime()) ?? 0) + free + held);
}
