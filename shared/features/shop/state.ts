import { CouponBook } from './coupons/ledger';
import type { Holding } from './inventory/holdings';
import type { Order } from './inventory/orders';
import { unitsKept } from './inventory/orders';
import type { OrderLine, OrderReturn, OrderStatus } from './inventory/schemas';
import type { Item, Stock } from './inventory/stock';
import { move } from './inventory/stock';
import { pair } from './sales/lines';
import type { Whereabouts } from './seats/map';
import { seatKey } from './seats/schemas';
import { Waitlist } from './waitlist/list';

const WHERE: Record<OrderStatus, Whereabouts> = {
  held: 'held',
  confirmed: 'sold',
  cancelled: 'free',
  expired: 'free',
};

function afterReturn(line: OrderLine, { quantity, seats }: OrderLine): OrderLine {
  const returned = (line.returned ?? 0) + quantity;
  if (!seats) return { ...line, returned };
  const back = new Set(seats.map(seatKey));
  return {
    ...line,
    seats: line.seats?.filter((seat) => !back.has(seatKey(seat))),
    returned,
    returnedSeats: [...(line.returnedSeats ?? []), ...seats],
  };
}

/** The part of the shop that one batch touches, and what the batch has changed. */
export class Shop {
  readonly items = new Map<string, Item>();
  readonly orders = new Map<string, Order>();
  /** By user id. */
  readonly holdings = new Map<string, Holding[]>();
  /** Orders that bought from the carts that this batch checks out. */
  readonly cartOrders: Order[] = [];
  /** By reference, the past orders that this batch's imports could repeat. */
  readonly pastOrderIds = new Map<string, string>();
  /** By the id of a count's job: how earlier batches changed what is unsold since its time. */
  readonly movedSinceCount = new Map<string, number>();
  /** Holds that do not expire yet, so that an admin can resubmit their failed confirm. */
  readonly awaitingResubmit = new Set<string>();
  /** Holds whose timer came too early, and when to look at them again. */
  readonly laterExpiries = new Map<Order, number>();
  coupons = new CouponBook();
  /**
   * By SKU, the waiting lists that the batch has read. The value is undefined for an item that has
   * no stored list yet. A plain sale reads no list, so this map is then empty.
   */
  readonly lists = new Map<string, Waitlist | undefined>();
  readonly changedItems = new Set<Item>();
  readonly countedStock = new Set<Stock>();
  readonly newOrders: Order[] = [];
  readonly changedOrders = new Set<Order>();

  holdingsOf(userId: string): Holding[] {
    let holdings = this.holdings.get(userId);
    if (!holdings) this.holdings.set(userId, (holdings = []));
    return holdings;
  }

  /** Undefined if the item does not exist, or if the batch had no reason to read its list. */
  listOf(sku: string): Waitlist | undefined {
    const item = this.items.get(sku);
    if (!item || !this.lists.has(sku)) return undefined;
    const list = this.lists.get(sku) ?? new Waitlist(item);
    this.lists.set(sku, list);
    return list;
  }

  /** Whether units of `other` count against the limit of `item`. */
  sharesLimit(item: Item, other: Pick<Holding, 'sku' | 'limitGroup'>): boolean {
    if (other.sku === item.sku) return true;
    const { limitGroup } = this.items.get(other.sku)?.rules ?? other;
    return item.rules.limitGroup !== null && limitGroup === item.rules.limitGroup;
  }

  /** What the buyer has that counts against the limit of `item`. */
  countedAgainst(item: Item, userId: string): Holding[] {
    return this.holdings.get(userId)?.filter((each) => this.sharesLimit(item, each)) ?? [];
  }

  saveItem(item: Item): void {
    this.items.set(item.sku, item);
    this.changedItems.add(item);
  }

  place(order: Order): void {
    for (const line of order.lines) {
      this.moveUnits(order, line, ['free', WHERE[order.status]], order.createdAt);
    }
    this.newOrders.push(order);
    if (order.cartVersion) this.cartOrders.push(order);
  }

  /** The units of a past order left the shelf long ago. Its seats are still in the hall, and are taken. */
  placePast(order: Order, at: Date): void {
    for (const line of order.lines) {
      this.moveUnits(order, line, [line.seats ? 'free' : 'gone', 'sold'], at);
    }
    this.newOrders.push(order);
    // The insert of a sale leaves out the fields that only a past order has.
    this.changedOrders.add(order);
  }

  setStatus(order: Order, status: OrderStatus, at: Date): void {
    const from = WHERE[order.status];
    const to = order.restocked === false ? 'gone' : WHERE[status];
    order.status = status;
    order[status === 'confirmed' ? 'confirmedAt' : 'endedAt'] = at;
    for (const line of order.lines) this.moveUnits(order, line, [from, to], at);
    this.changedOrders.add(order);
  }

  /** Takes back units of a confirmed order. */
  takeBack(order: Order, record: OrderReturn, at: Date): void {
    // New lines and lists, since earlier events of this batch still refer to the old ones.
    const lines = new Map(order.lines.map((line) => [pair(line.sku, line.variant), line]));
    for (const back of record.lines) {
      const key = pair(back.sku, back.variant);
      const line = afterReturn(lines.get(key) as OrderLine, back);
      lines.set(key, line);
      this.moveUnits(order, line, ['sold', back.restock ? 'free' : 'gone'], at, back);
    }
    order.lines = [...lines.values()];
    order.returns = [...(order.returns ?? []), record];
    this.changedOrders.add(order);
  }

  /** Moves all that the buyer still has of the line, unless `part` names less. */
  private moveUnits(
    order: Order,
    line: OrderLine,
    [from, to]: [Whereabouts, Whereabouts],
    at: Date,
    part = line,
  ): void {
    const { sku, variant = '' } = line;
    const stock = this.items.get(sku)?.stock.get(variant);
    if (!stock) throw new Error(`Order ${order.id} names stock that does not exist`);
    const change = { free: 0, held: 0, sold: 0, gone: 0 };
    change[from] -= unitsKept(part);
    change[to] += unitsKept(part);
    move(stock, at, change);
    if (part.seats) stock.seats?.move(part.seats, [from, to], order.id);

    const holdings = this.holdingsOf(order.userId);
    let holding = holdings.find((each) => each.sku === sku && each.variant === variant);
    if (!holding) holdings.push((holding = { sku, variant, units: 0, orders: new Map() }));
    holding.units += change.held + change.sold;
    if (order.endedAt || unitsKept(line) === 0) holding.orders.delete(order.id);
    else holding.orders.set(order.id, order.status);
  }
}
