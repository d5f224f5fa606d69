import { CouponBook } from '../coupons/ledger';
import type { Line } from '../sales/lines';
import { pair } from '../sales/lines';
import type { Holding } from './holdings';
import type { OrderLine, OrderStatus } from './schemas';
import type { Item, Stock } from './stock';
import { move } from './stock';

export interface Order {
  id: string;
  /** The job that placed it. An offer to a waiting buyer has none, and repeats its own id. */
  jobId: string;
  userId: string;
  lines: OrderLine[];
  status: OrderStatus;
  createdAt: Date;
  expiresAt?: Date | null;
  /** Set when a hold is confirmed. */
  confirmedAt?: Date | null;
  /** Set when it is cancelled or expires. */
  endedAt?: Date | null;
  metadata?: Record<string, unknown> | null;
  cartVersion?: string | null;
  coupon?: string | null;
}

/** Where units can be. `gone` is out of the stock altogether. */
type Place = 'free' | 'held' | 'sold' | 'gone';

const PLACE_OF: Record<OrderStatus, Place> = {
  held: 'held',
  confirmed: 'sold',
  cancelled: 'free',
  expired: 'free',
};

export function unitsKept({ quantity, returned = 0 }: OrderLine): number {
  return quantity - returned;
}

/** The part of the inventory that one batch touches, and what the batch has changed. */
export class Inventory {
  readonly items = new Map<string, Item>();
  readonly orders = new Map<string, Order>();
  /** By user id. */
  readonly holdings = new Map<string, Holding[]>();
  /** Orders that bought from the carts that this batch checks out. */
  readonly cartOrders: Order[] = [];
  /** By the id of a count's job: how earlier batches changed what is unsold since its time. */
  readonly movedSinceCount = new Map<string, number>();
  /** Holds that do not expire yet, so that an admin can resubmit their failed confirm. */
  readonly awaitingResubmit = new Set<string>();
  /** Holds whose timer came too early, and when to look at them again. */
  readonly laterExpiries = new Map<Order, number>();
  coupons = new CouponBook();
  readonly changedItems = new Set<Item>();
  readonly countedStock = new Set<Stock>();
  readonly newOrders: Order[] = [];
  readonly changedOrders = new Set<Order>();

  holdingsOf(userId: string): Holding[] {
    let holdings = this.holdings.get(userId);
    if (!holdings) this.holdings.set(userId, (holdings = []));
    return holdings;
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
      this.moveUnits(order, line, line.quantity, ['free', PLACE_OF[order.status]], order.createdAt);
    }
    this.newOrders.push(order);
    if (order.cartVersion) this.cartOrders.push(order);
  }

  setStatus(order: Order, status: OrderStatus, at: Date): void {
    const way: [Place, Place] = [PLACE_OF[order.status], PLACE_OF[status]];
    order.status = status;
    order[status === 'confirmed' ? 'confirmedAt' : 'endedAt'] = at;
    for (const line of order.lines) this.moveUnits(order, line, unitsKept(line), way, at);
    this.changedOrders.add(order);
  }

  /** Takes back units of a confirmed order. */
  takeBack(order: Order, returns: Line[], restock: boolean, at: Date): void {
    const unitsOf = new Map(returns.map((each) => [pair(each.sku, each.variant), each.quantity]));
    // New lines, since earlier events of this batch still refer to the old ones.
    order.lines = order.lines.map((before) => {
      const units = unitsOf.get(pair(before.sku, before.variant));
      if (!units) return before;
      const line = { ...before, returned: (before.returned ?? 0) + units };
      this.moveUnits(order, line, units, ['sold', restock ? 'free' : 'gone'], at);
      return line;
    });
    this.changedOrders.add(order);
  }

  private moveUnits(
    order: Order,
    line: OrderLine,
    units: number,
    [from, to]: [Place, Place],
    at: Date,
  ): void {
    const { sku, variant = '' } = line;
    const stock = this.items.get(sku)?.stock.get(variant);
    if (!stock) throw new Error(`Order ${order.id} names stock that does not exist`);
    const change = { free: 0, held: 0, sold: 0, gone: 0 };
    change[from] -= units;
    change[to] += units;
    move(stock, at, change);

    const holdings = this.holdingsOf(order.userId);
    let holding = holdings.find((each) => each.sku === sku && each.variant === variant);
    if (!holding) holdings.push((holding = { sku, variant, units: 0, orders: new Map() }));
    holding.units += change.held + change.sold;
    if (order.endedAt || unitsKept(line) === 0) holding.orders.delete(order.id);
    else holding.orders.set(order.id, order.status);
  }
}
