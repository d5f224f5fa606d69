/**
 * The contract, applied one request at a time. It shares no code with the operations that it
 * judges, and derives every count from its orders instead of keeping any.
 */

export interface ModelLine {
  sku: string;
  variant?: string;
  quantity: number;
}

/** The fields of all requests. `cart` names the cart whose `lines` a checkout buys. */
export interface ModelInput extends Partial<ModelLine> {
  userId?: string;
  lines?: ModelLine[];
  cart?: string;
  holdSeconds?: number;
  orderId?: string;
  orderIds?: string[];
  stock?: number;
  variants?: { name: string; stock: number }[];
  name?: string;
  delta?: number;
  unsold?: number;
  countedAt?: string;
  ifStatus?: string;
  restock?: boolean;
  coupon?: string;
  disabled?: boolean;
  archived?: boolean;
  limitGroup?: string | null;
  code?: string;
  perUserLimit?: number | null;
  opensAt?: string | null;
  closesAt?: string | null;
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
}

type ModelItem = Offer &
  Pick<ModelInput, 'archived' | 'limitGroup'> & {
    shelves: Map<string, Shelf>;
    live: Set<ModelOrder>;
  };

type ModelCoupon = Offer &
  Pick<ModelInput, 'disabled'> & { quantity: number; winners: string[]; spent: string[] };

const GRACE_MS = 1000;

function newShelf(count: number, createdAt: number): Shelf {
  return { createdAt, count, countedAt: -Infinity, moves: [] };
}

function isSameStock(a: ModelLine, b: ModelLine): boolean {
  return a.sku === b.sku && a.variant === b.variant;
}

function unitsOf(lines: ModelLine[], picks: (line: ModelLine) => boolean): number {
  return lines.reduce((sum, line) => sum + (picks(line) ? line.quantity : 0), 0);
}

function without(lines: ModelLine[], taken: ModelLine[]): ModelLine[] {
  return lines
    .map((line) => ({
      ...line,
      quantity: line.quantity - unitsOf(taken, (each) => isSameStock(each, line)),
    }))
    .filter(({ quantity }) => quantity > 0);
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

export class Model {
  readonly items = new Map<string, ModelItem>();
  readonly orders = new Map<string, ModelOrder>();
  readonly coupons = new Map<string, ModelCoupon>();
  private readonly boughtFromCarts = new Map<string, ModelLine[]>();

  /** Gives `succeeded`, with the rank where there is one, or the reason for refusing. */
  apply(step: ModelStep): string {
    const [subject] = step.type.split('.');
    if (subject === 'item') return this.stock(step);
    if (subject === 'holds') return this.expire(step);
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

  /** What a purchase may take. */
  protected forSale(sku: string, variant?: string): number {
    return this.available(sku, variant);
  }

  private move(lines: ModelLine[], sign: number, at: number): void {
    for (const { sku, variant = '', quantity } of lines) {
      this.items
        .get(sku)
        ?.shelves.get(variant)
        ?.moves.push({ at, units: sign * quantity });
    }
  }

  private stock({ type, input, acceptedAt, decidedAt }: ModelStep): string {
    const { sku = '', variant = '', stock = 0, variants, name = '', delta = 0, ...offer } = input;
    const item = this.items.get(sku);
    if (type === 'item.create') {
      if (item) return 'already_exists';
      const all = variants ?? [{ name, stock }];
      const shelves = new Map(all.map((each) => [each.name, newShelf(each.stock, acceptedAt)]));
      this.items.set(sku, { ...offer, shelves, live: new Set() });
      return 'succeeded';
    }
    if (!item) return 'unknown_item';
    if (type === 'item.change') {
      if (isBackwards({ ...item, ...offer })) return 'invalid_window';
      Object.assign(item, offer);
      return 'succeeded';
    }
    if (type === 'item.add-variant') {
      if (item.shelves.has('')) return 'has_no_variants';
      if (item.shelves.has(name)) return 'already_exists';
      item.shelves.set(name, newShelf(stock, acceptedAt));
      return 'succeeded';
    }
    const shelf = item.shelves.get(variant);
    if (!shelf) return 'unknown_variant';
    if (type === 'item.count') {
      const [count, countedAt] = [input.unsold ?? 0, Date.parse(input.countedAt ?? '')];
      const isRepeat = countedAt === shelf.countedAt && count === shelf.count;
      if (countedAt <= shelf.countedAt && !isRepeat) return 'stale_count';
      // A time in whole seconds may mean any moment of that second.
      const latest = countedAt + (countedAt % 1000 === 0 ? 999 : 0);
      if (shelf.countedAt === -Infinity && latest < shelf.createdAt) return 'stale_count';
      Object.assign(shelf, { count, countedAt });
      return 'succeeded';
    }
    if (this.available(sku, variant) + delta < 0) return 'insufficient_stock';
    shelf.moves.push({ at: decidedAt, units: delta });
    return 'succeeded';
  }

  private buy({ input, acceptedAt, decidedAt, orderId }: ModelStep): string {
    const { sku = '', variant, quantity = 1, userId = '', cart, coupon, holdSeconds } = input;
    const listed = input.lines ?? [{ sku, variant, quantity }];
    const lines = cart ? this.leftInCart(cart, listed) : listed;
    if (lines.length === 0) return 'empty_cart';
    for (const [index, line] of lines.entries()) {
      const item = this.items.get(line.sku);
      if (!item) return 'unknown_item';
      if (!item.shelves.has(line.variant ?? '')) return 'unknown_variant';
      if (item.archived) return 'closed';
      const together = [...this.items]
        .filter(
          ([, other]) =>
            other === item || (item.limitGroup && other.limitGroup === item.limitGroup),
        )
        .map(([sku]) => sku);
      let wouldHave = unitsOf(lines.slice(0, index + 1), (each) => together.includes(each.sku));
      for (const each of together)
        wouldHave += this.units(each, (order) => order.userId === userId);
      const refusal = offerRefusal(item, acceptedAt, wouldHave);
      if (refusal) return refusal;
      const left = this.forSale(line.sku, line.variant);
      if (left < line.quantity) return left === 0 ? 'sold_out' : 'insufficient_stock';
    }
    if (coupon) {
      const outcome = this.coupons.has(coupon) ? this.spend(coupon, userId) : 'unknown_coupon';
      if (outcome !== 'succeeded') return outcome;
    }
    const expiresAt = decidedAt + (holdSeconds ?? Infinity) * 1000;
    const order = { userId, lines, coupon, status: holdSeconds ? 'held' : 'confirmed', expiresAt };
    this.orders.set(orderId, order);
    for (const line of lines) this.items.get(line.sku)?.live.add(order);
    if (!holdSeconds) this.move(lines, -1, decidedAt);
    if (cart) this.boughtFromCarts.set(cart, [...(this.boughtFromCarts.get(cart) ?? []), ...lines]);
    return 'succeeded';
  }

  protected end(order: ModelOrder, status: string, at: number): void {
    if (order.status === 'confirmed') this.move(order.lines, 1, at);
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
    if (without(lines, order.lines).length > 0) return 'too_many_returned';
    order.lines = without(order.lines, lines);
    if (restock) this.move(lines, 1, decidedAt);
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
    if (type === 'order.cancel') this.end(order, 'cancelled', decidedAt);
    else if (type === 'order.extend') {
      order.expiresAt = Math.max(order.expiresAt, decidedAt + (input.holdSeconds ?? 0) * 1000);
    } else if (held) {
      order.status = 'confirmed';
      this.move(order.lines, -1, decidedAt);
    }
    return 'succeeded';
  }

  private spend(code: string, userId: string): string {
    const coupon = this.coupons.get(code);
    if (coupon?.disabled) return 'coupon_disabled';
    if (!coupon?.winners.includes(userId)) return 'not_claimed';
    if (times(coupon.spent, userId) === times(coupon.winners, userId)) return 'already_redeemed';
    coupon.spent.push(userId);
    return 'succeeded';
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
