/**
 * The contract, applied one request at a time. It shares no code with the operations that it
 * judges, and derives every count from its orders instead of keeping any.
 */

import type { ModelLine } from './model-lines';
import { isSameStock, merged, seatsIn, unitsOf, without } from './model-lines';
import type { ModelRow, ModelSeat } from './seat-model';
import { bestSeatsOf, nameOf, seatsOf } from './seat-model';

export type { ModelLine };

interface NewStock {
  name?: string;
  stock?: number;
  rows?: ModelRow[];
}

/** The fields of all requests. `cart` names the cart whose `lines` a checkout buys. */
export interface ModelInput extends Partial<Omit<ModelLine, 'variants'>>, NewStock {
  userId?: string;
  lines?: ModelLine[];
  cart?: string;
  holdSeconds?: number;
  minQuantity?: number;
  orderId?: string;
  orderIds?: string[];
  reference?: string;
  /** Those of a new item, or a buyer's choices. */
  variants?: NewStock[] | string[];
  delta?: number;
  unsold?: number;
  countedAt?: string;
  ifStatus?: string;
  coupon?: string;
  disabled?: boolean;
  archived?: boolean;
  limitGroup?: string | null;
  code?: string;
  perUserLimit?: number | null;
  opensAt?: string | null;
  closesAt?: string | null;
  entriesCloseAt?: string | null;
  capacity?: number | null;
  presale?: { coupon: string; opensAt: string } | null;
}

export interface ModelStep {
  type: string;
  input: ModelInput;
  acceptedAt: number;
  decidedAt: number;
  /** What to call the order, should this step make one. */
  orderId: string;
}

export interface ModelOrder {
  userId: string;
  /** Without the units that were returned. */
  lines: ModelLine[];
  coupon?: string;
  status: string;
  expiresAt: number;
}

type Offer = Pick<ModelInput, 'perUserLimit' | 'opensAt' | 'closesAt'>;

/** What is on the shelf or in a hold: the latest count, or the first stock, and each move since. */
interface Shelf {
  createdAt: number;
  count: number;
  countedAt: number;
  moves: { at: number; units: number }[];
  rows?: ModelRow[];
  /** The names of the seats that nobody has and nobody may buy. */
  offSale: Set<string>;
}

type ModelItem = Offer &
  Pick<ModelInput, 'archived' | 'limitGroup' | 'capacity' | 'presale' | 'entriesCloseAt'> & {
    shelves: Map<string, Shelf>;
    live: Set<ModelOrder>;
  };

type ModelCoupon = Offer &
  Pick<ModelInput, 'disabled'> & { quantity: number; winners: string[]; spent: string[] };

const GRACE_MS = 1000;

function newShelf({ stock = 0, rows }: NewStock, createdAt: number): Shelf {
  const count = rows ? seatsOf(rows).flat().length : stock;
  return { createdAt, count, countedAt: -Infinity, moves: [], rows, offSale: new Set() };
}

/** Named seats are picked first, and the lines with the most variants to choose from last. */
function turnOf({ seats, variants }: ModelLine): number {
  return seats ? 0 : (variants?.length ?? 1);
}

function times(users: string[], userId: string): number {
  return users.filter((each) => each === userId).length;
}

function isBackwards({ opensAt, closesAt }: Offer): boolean {
  return Boolean(opensAt && closesAt && opensAt >= closesAt);
}

function offerRefusal(offer: Offer, at: number, wouldHave: number): string | undefined {
  if (offer.opensAt && at < Date.parse(offer.opensAt)) return 'not_open';
  if (offer.closesAt && at >= Date.parse(offer.closesAt)) return 'closed';
  return offer.perUserLimit && wouldHave > offer.perUserLimit ? 'limit_reached' : undefined;
}

export abstract class Model {
  readonly items = new Map<string, ModelItem>();
  readonly orders = new Map<string, ModelOrder>();
  readonly coupons = new Map<string, ModelCoupon>();
  private readonly pastReferences = new Set<string>();
  private readonly boughtFromCarts = new Map<string, ModelLine[]>();

  /** Gives `succeeded`, with the rank where there is one, or the reason for refusing. */
  apply(step: ModelStep): string {
    const [subject] = step.type.split('.');
    if (subject === 'item') return this.stock(step);
    if (subject === 'holds') return this.expire(step);
    if (step.type === 'order.import') return this.importOrder(step);
    if (subject === 'order') return this.changeOrder(step);
    return subject === 'coupon' ? this.coupon(step) : this.buy(step);
  }

  /** Units of an item in held and confirmed orders that `counts` picks. */
  units(sku: string, counts: (order: ModelOrder, line: ModelLine) => boolean): number {
    let sum = 0;
    for (const order of this.items.get(sku)?.live ?? []) {
      for (const line of order.lines)
        if (line.sku === sku && counts(order, line)) sum += line.quantity;
    }
    return sum;
  }

  available(sku: string, variant = ''): number {
    const {
      count = 0,
      countedAt = 0,
      moves = [],
    } = this.items.get(sku)?.shelves.get(variant) ?? {};
    const unsold = moves.reduce((sum, { at, units }) => sum + (at <= countedAt ? 0 : units), count);
    const held = this.units(
      sku,
      ({ status }, line) => status === 'held' && (line.variant ?? '') === variant,
    );
    return Math.max(unsold - held, 0);
  }

  total(sku: string, variant = ''): number {
    return (
      this.available(sku, variant) + this.units(sku, (_, line) => (line.variant ?? '') === variant)
    );
  }

  /** What is left of all that was put in a cart. */
  leftInCart(cart: string, added: ModelLine[]): ModelLine[] {
    return without(added, this.boughtFromCarts.get(cart) ?? []);
  }

  /** Units that a waiting list wants, of one variant or of the item. */
  protected abstract wanted(sku: string, variant?: string): number;

  /** What a line becomes beside those already `picked`, or the reason for refusing it. */
  protected pick(
    { variants, ...asked }: ModelLine,
    picked: ModelLine[],
    { passesList }: { passesList: boolean },
  ): ModelLine | string {
    const { sku, quantity } = asked;
    const wrongSeat = this.seatFault(asked, picked);
    if (wrongSeat) return wrongSeat;
    const owed = (variant?: string): number => (passesList ? 0 : this.wanted(sku, variant));
    const usable = [...(this.items.get(sku)?.shelves.keys() ?? [])]
      .map((variant) => Math.min(owed(variant), this.available(sku, variant)))
      .reduce((sum, units) => sum + units);
    const room = this.room(sku, picked) - Math.min(usable, owed());
    let most = 0;
    for (const variant of variants ?? [asked.variant]) {
      const line = { sku, variant: variant || undefined, quantity };
      const own = this.available(sku, variant) - unitsOf(picked, (each) => isSameStock(each, line));
      const left = Math.min(own - owed(variant ?? ''), room);
      most = Math.max(most, left);
      if (left < quantity) continue;
      const { rows } = this.shelfOf(line) as Shelf;
      const isFree = this.freeSeatsOf(line, picked);
      const seats = rows && (asked.seats ?? bestSeatsOf(rows, isFree, quantity, asked.together));
      if (!rows || seats) return { ...line, seats };
    }
    return most >= quantity ? 'not_together' : most > 0 ? 'insufficient_stock' : 'sold_out';
  }

  protected place(id: string, order: ModelOrder): void {
    this.orders.set(id, order);
    for (const { sku } of order.lines) this.items.get(sku)?.live.add(order);
  }

  private shelfOf({ sku, variant = '' }: Pick<ModelLine, 'sku' | 'variant'>): Shelf | undefined {
    return this.items.get(sku)?.shelves.get(variant);
  }

  private room(sku: string, picked: ModelLine[] = []): number {
    const taken = this.units(sku, () => true) + unitsOf(picked, (line) => line.sku === sku);
    return (this.items.get(sku)?.capacity ?? Infinity) - taken;
  }

  private freeSeatsOf(line: ModelLine, picked: ModelLine[]): (seat: ModelSeat) => boolean {
    const live = [...(this.items.get(line.sku)?.live ?? [])].flatMap(({ lines }) => lines);
    const taken = new Set([
      ...seatsIn([...live, ...picked], line),
      ...(this.shelfOf(line)?.offSale ?? []),
    ]);
    return (seat) => !taken.has(nameOf(seat));
  }

  private seatFault(line: ModelLine, picked: ModelLine[] = []): string | undefined {
    if (!line.seats) return undefined;
    const all = seatsOf(this.shelfOf(line)?.rows ?? [])
      .flat()
      .map(nameOf);
    if (!line.seats.every((seat) => all.includes(nameOf(seat)))) return 'unknown_seat';
    return line.seats.every(this.freeSeatsOf(line, picked)) ? undefined : 'seat_taken';
  }

  private takeOffSale(lines: ModelLine[]): void {
    for (const line of lines) {
      for (const seat of line.seats ?? []) this.shelfOf(line)?.offSale.add(nameOf(seat));
    }
  }

  private move(lines: ModelLine[], sign: number, at: number): void {
    for (const line of lines) this.shelfOf(line)?.moves.push({ at, units: sign * line.quantity });
  }

  private stock({ type, input, acceptedAt, decidedAt }: ModelStep): string {
    const { sku = '', variant = '', variants, name = '', delta = 0, seats, ...offer } = input;
    const item = this.items.get(sku);
    if (type === 'item.create') {
      if (item) return 'already_exists';
      const all = (variants as NewStock[] | undefined) ?? [input];
      const shelves = new Map(all.map((each) => [each.name ?? '', newShelf(each, acceptedAt)]));
      this.items.set(sku, { ...offer, shelves, live: new Set() });
      return 'succeeded';
    }
    if (!item) return 'unknown_item';
    if (type === 'item.change') {
      if (isBackwards({ ...item, ...offer })) return 'invalid_window';
      const opensAt = Date.parse({ ...item, ...offer }.opensAt ?? '') || -Infinity;
      if (offer.presale && Date.parse(offer.presale.opensAt) >= opensAt) return 'invalid_window';
      if ((offer.capacity ?? Infinity) < this.units(sku, () => true)) return 'below_taken';
      const wasOpen = !item.opensAt || Date.parse(item.opensAt) <= acceptedAt;
      if (wasOpen && opensAt > acceptedAt) item.presale = null;
      Object.assign(item, offer);
      return 'succeeded';
    }
    if (type === 'item.add-variant') {
      if (item.shelves.has('')) return 'has_no_variants';
      if (item.shelves.has(name)) return 'already_exists';
      item.shelves.set(name, newShelf(input, acceptedAt));
      return 'succeeded';
    }
    const shelf = item.shelves.get(variant);
    if (!shelf) return 'unknown_variant';
    if (type === 'item.count') {
      if (shelf.rows) return 'has_seats';
      const [count, countedAt] = [input.unsold ?? 0, Date.parse(input.countedAt ?? '')];
      const isRepeat = countedAt === shelf.countedAt && count === shelf.count;
      if (countedAt <= shelf.countedAt && !isRepeat) return 'stale_count';
      // A time in whole seconds may mean any moment of that second.
      const latest = countedAt + (countedAt % 1000 === 0 ? 999 : 0);
      if (shelf.countedAt === -Infinity && latest < shelf.createdAt) return 'stale_count';
      Object.assign(shelf, { count, countedAt });
      return 'succeeded';
    }
    const line = { sku, variant, quantity: Math.abs(delta), seats };
    if (shelf.rows && !seats) return 'seats_required';
    const fault = this.seatFault(line);
    if (fault === 'unknown_seat' || (fault && delta < 0)) return fault;
    if (delta > 0 && seats?.some((seat) => !shelf.offSale.has(nameOf(seat)))) return 'not_off_sale';
    if (this.available(sku, variant) + delta < 0) return 'insufficient_stock';
    shelf.moves.push({ at: decidedAt, units: delta });
    if (delta < 0) this.takeOffSale([line]);
    else for (const seat of seats ?? []) shelf.offSale.delete(nameOf(seat));
    return 'succeeded';
  }

  private importOrder({ input, decidedAt, orderId }: ModelStep): string {
    const { userId = '', lines = [], reference = '' } = input;
    if (this.pastReferences.has(reference)) return 'already_exists';
    for (const [index, line] of lines.entries()) {
      const shelf = this.shelfOf(line);
      if (!shelf) return this.items.has(line.sku) ? 'unknown_variant' : 'unknown_item';
      const fault = shelf.rows && !line.seats ? 'seats_required' : this.seatFault(line);
      if (fault) return fault;
      if (this.room(line.sku, lines.slice(0, index + 1)) < 0) return 'over_capacity';
    }
    this.pastReferences.add(reference);
    this.place(orderId, { userId, lines: merged(lines), status: 'confirmed', expiresAt: Infinity });
    // Its seats leave the hall, but its other units had left the shelf before Keylane knew of it.
    const seated = lines.filter(({ seats }) => seats);
    this.move(seated, -1, decidedAt);
    return 'succeeded';
  }

  private isInPresale({ presale }: ModelItem, { input, acceptedAt }: ModelStep): boolean {
    if (!presale || presale.coupon !== input.coupon) return false;
    const canSpend = this.spendFault(presale.coupon, input.userId ?? '') === undefined;
    return canSpend && acceptedAt >= Date.parse(presale.opensAt);
  }

  private buy(step: ModelStep): string {
    const { input, acceptedAt, decidedAt, orderId } = step;
    const { userId = '', cart, coupon, holdSeconds } = input;
    const listed = input.lines ?? [{ quantity: 1, ...input } as ModelLine];
    const asked = cart ? this.leftInCart(cart, listed) : listed;
    if (asked.length === 0) return 'empty_cart';
    const picked: ModelLine[] = [];
    for (const line of asked.toSorted((a, b) => turnOf(a) - turnOf(b))) {
      const item = this.items.get(line.sku);
      if (!item) return 'unknown_item';
      const choices = line.variants ?? [line.variant ?? ''];
      if (!choices.every((variant) => item.shelves.has(variant))) return 'unknown_variant';
      if (item.archived) return 'closed';
      const together = [...this.items]
        .filter(
          ([, other]) =>
            other === item || (item.limitGroup && other.limitGroup === item.limitGroup),
        )
        .map(([sku]) => sku);
      let wouldHave = unitsOf([...picked, line], (each) => together.includes(each.sku));
      for (const each of together)
        wouldHave += this.units(each, (order) => order.userId === userId);
      const passesList =
        acceptedAt < Date.parse(item.opensAt ?? '') && this.isInPresale(item, step);
      const offer = passesList ? { ...item, opensAt: null } : item;
      const outcome =
        offerRefusal(offer, acceptedAt, wouldHave) ?? this.pick(line, picked, { passesList });
      if (typeof outcome === 'string') return outcome;
      picked.push(outcome);
    }
    const lines = merged(picked);
    if (coupon) {
      const outcome = this.coupons.has(coupon) ? this.spend(coupon, userId) : 'unknown_coupon';
      if (outcome !== 'succeeded') return outcome;
    }
    const expiresAt = decidedAt + (holdSeconds ?? Infinity) * 1000;
    const order = { userId, lines, coupon, status: holdSeconds ? 'held' : 'confirmed', expiresAt };
    this.place(orderId, order);
    if (!holdSeconds) this.move(lines, -1, decidedAt);
    if (cart) this.boughtFromCarts.set(cart, [...(this.boughtFromCarts.get(cart) ?? []), ...lines]);
    return 'succeeded';
  }

  protected end(order: ModelOrder, status: string, at: number, restock = true): void {
    if (order.status === 'confirmed') this.move(order.lines, 1, at);
    if (!restock) {
      this.move(order.lines, -1, at);
      this.takeOffSale(order.lines);
    }
    order.status = status;
    for (const { sku } of order.lines) this.items.get(sku)?.live.delete(order);
    const spent = this.coupons.get(order.coupon ?? '')?.spent;
    spent?.splice(spent.indexOf(order.userId), 1);
  }

  private takeBack(
    order: ModelOrder,
    { input: { lines = [], restock = true }, decidedAt }: ModelStep,
  ): string {
    if (order.status !== 'confirmed') return 'not_confirmed';
    if (without(merged(lines), order.lines).length > 0) return 'too_many_returned';
    const back: ModelLine[] = [];
    for (const line of lines) {
      const { seats: kept } = order.lines.find((each) => isSameStock(each, line)) as ModelLine;
      const names = seatsIn(order.lines, line);
      if (line.seats?.some((seat) => !names.includes(nameOf(seat)))) return 'unknown_seat';
      if (kept && !line.seats && line.quantity < kept.length) return 'seats_required';
      back.push({ restock, ...line, seats: line.seats ?? kept });
    }
    order.lines = without(order.lines, back);
    this.move(
      back.filter((line) => line.restock),
      1,
      decidedAt,
    );
    this.takeOffSale(back.filter((line) => !line.restock));
    return 'succeeded';
  }

  private expire({ input: { orderIds = [] }, acceptedAt, decidedAt }: ModelStep): string {
    for (const id of orderIds) {
      const order = this.orders.get(id);
      if (order?.status !== 'held' || acceptedAt < order.expiresAt + GRACE_MS) return 'not_due';
      this.end(order, 'expired', decidedAt);
    }
    return 'succeeded';
  }

  private changeOrder(step: ModelStep): string {
    const { type, input, acceptedAt, decidedAt } = step;
    const order = this.orders.get(input.orderId ?? '');
    if (!order) return 'unknown_order';
    if (type === 'order.return') return this.takeBack(order, step);
    const held = order.status === 'held';
    if (type === 'order.expire') {
      if (!held || acceptedAt < order.expiresAt + GRACE_MS) return 'not_due';
      this.end(order, 'expired', decidedAt);
      return 'succeeded';
    }
    if (held && acceptedAt > order.expiresAt) this.end(order, 'expired', decidedAt);
    if (order.status === 'expired') return 'expired';
    if (input.ifStatus && input.ifStatus !== order.status) return 'status_differs';
    if (order.status === 'cancelled') return type === 'order.cancel' ? 'succeeded' : 'cancelled';
    if (type === 'order.cancel') this.end(order, 'cancelled', decidedAt, input.restock);
    else if (type === 'order.extend') {
      order.expiresAt = Math.max(order.expiresAt, decidedAt + (input.holdSeconds ?? 0) * 1000);
    } else if (held) {
      order.status = 'confirmed';
      this.move(order.lines, -1, decidedAt);
    }
    return 'succeeded';
  }

  private spendFault(code: string, userId: string): string | undefined {
    const coupon = this.coupons.get(code);
    if (coupon?.disabled) return 'coupon_disabled';
    if (!coupon?.winners.includes(userId)) return 'not_claimed';
    const isAllSpent = times(coupon.spent, userId) === times(coupon.winners, userId);
    return isAllSpent ? 'already_redeemed' : undefined;
  }

  private spend(code: string, userId: string): string {
    const fault = this.spendFault(code, userId);
    if (!fault) this.coupons.get(code)?.spent.push(userId);
    return fault ?? 'succeeded';
  }

  private coupon({ type, input, acceptedAt }: ModelStep): string {
    const { code = '', userId = '', ...offer } = input;
    if (type === 'coupon.redeem') return this.spend(code, userId);
    const coupon = this.coupons.get(code);
    if (type === 'coupon.create') {
      if (coupon) return 'already_exists';
      this.coupons.set(code, { perUserLimit: 1, quantity: 0, ...offer, winners: [], spent: [] });
      return 'succeeded';
    }
    if (!coupon) return 'unknown_coupon';
    if (type === 'coupon.change') {
      if (isBackwards({ ...coupon, ...offer })) return 'invalid_window';
      if ((offer.quantity ?? Infinity) < coupon.winners.length) return 'below_claimed';
      Object.assign(coupon, offer);
      return 'succeeded';
    }
    if (coupon.disabled) return 'coupon_disabled';
    const refusal = offerRefusal(coupon, acceptedAt, times(coupon.winners, userId) + 1);
    if (refusal) return refusal;
    if (coupon.winners.length === coupon.quantity) return 'sold_out';
    return `succeeded #${coupon.winners.push(userId)}`;
  }
}
