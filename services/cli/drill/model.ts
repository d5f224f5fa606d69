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
  stock?: number;
  variants?: { name: string; stock: number }[];
  delta?: number;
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
  lines: ModelLine[];
  status: string;
  expiresAt: number;
}

type Offer = Pick<ModelInput, 'perUserLimit' | 'opensAt' | 'closesAt'>;

const GRACE_MS = 1000;

function offerRefusal(offer: Offer, at: number, wouldHave: number): string | undefined {
  if (offer.opensAt && at < Date.parse(offer.opensAt)) return 'not_open';
  if (offer.closesAt && at >= Date.parse(offer.closesAt)) return 'closed';
  return offer.perUserLimit && wouldHave > offer.perUserLimit ? 'limit_reached' : undefined;
}

export class Model {
  readonly items = new Map<
    string,
    Offer & { totals: Map<string, number>; live: Set<ModelOrder> }
  >();
  readonly orders = new Map<string, ModelOrder>();
  readonly coupons = new Map<
    string,
    Offer & { quantity: number; winners: string[]; spent: string[] }
  >();
  readonly boughtCarts = new Set<string>();

  /** Gives `succeeded`, with the rank where there is one, or the reason for refusing. */
  apply(step: ModelStep): string {
    const [subject] = step.type.split('.');
    if (subject === 'item') return this.stock(step);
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
    const total = this.items.get(sku)?.totals.get(variant) ?? 0;
    return total - this.units(sku, (_, line) => (line.variant ?? '') === variant);
  }

  private stock({ type, input }: ModelStep): string {
    const { sku = '', variant = '', stock = 0, variants, delta = 0, ...offer } = input;
    const item = this.items.get(sku);
    if (type === 'item.create') {
      if (item) return 'already_exists';
      const totals = new Map(variants?.map((each) => [each.name, each.stock]) ?? [['', stock]]);
      this.items.set(sku, { ...offer, totals, live: new Set() });
      return 'succeeded';
    }
    if (!item) return 'unknown_item';
    if (type === 'item.change') {
      const { opensAt, closesAt } = { ...item, ...offer };
      if (opensAt && closesAt && opensAt >= closesAt) return 'invalid_window';
      Object.assign(item, offer);
      return 'succeeded';
    }
    const total = item.totals.get(variant);
    if (total === undefined) return 'unknown_variant';
    if (this.available(sku, variant) + delta < 0) return 'insufficient_stock';
    item.totals.set(variant, total + delta);
    return 'succeeded';
  }

  private buy({ input, acceptedAt, decidedAt, orderId }: ModelStep): string {
    const { sku = '', variant, quantity = 1, userId = '', cart, holdSeconds } = input;
    const lines = input.lines ?? [{ sku, variant, quantity }];
    if (cart && this.boughtCarts.has(cart)) return 'empty_cart';
    for (const [index, line] of lines.entries()) {
      const item = this.items.get(line.sku);
      if (!item) return 'unknown_item';
      if (!item.totals.has(line.variant ?? '')) return 'unknown_variant';
      const asked = lines.slice(0, index + 1).filter((each) => each.sku === line.sku);
      const has = this.units(line.sku, (order) => order.userId === userId);
      const wouldHave = asked.reduce((sum, each) => sum + each.quantity, has);
      const refusal = offerRefusal(item, acceptedAt, wouldHave);
      if (refusal) return refusal;
      const left = this.available(line.sku, line.variant);
      if (left < line.quantity) return left === 0 ? 'sold_out' : 'insufficient_stock';
    }
    const expiresAt = decidedAt + (holdSeconds ?? Infinity) * 1000;
    const order = { userId, lines, status: holdSeconds ? 'held' : 'confirmed', expiresAt };
    this.orders.set(orderId, order);
    for (const line of lines) this.items.get(line.sku)?.live.add(order);
    if (cart) this.boughtCarts.add(cart);
    return 'succeeded';
  }

  private changeOrder({ type, input, acceptedAt, decidedAt }: ModelStep): string {
    const order = this.orders.get(input.orderId ?? '');
    if (!order) return 'unknown_order';
    const end = (status: string): void => {
      order.status = status;
      for (const { sku } of order.lines) this.items.get(sku)?.live.delete(order);
    };
    const held = order.status === 'held';
    if (type === 'order.expire') {
      if (!held || acceptedAt < order.expiresAt + GRACE_MS) return 'not_due';
      end('expired');
      return 'succeeded';
    }
    if (held && acceptedAt > order.expiresAt) end('expired');
    if (order.status === 'expired') return 'expired';
    if (type === 'order.cancel') end('cancelled');
    else if (order.status === 'cancelled') return 'cancelled';
    else if (type === 'order.confirm') order.status = 'confirmed';
    else order.expiresAt = Math.max(order.expiresAt, decidedAt + (input.holdSeconds ?? 0) * 1000);
    return 'succeeded';
  }

  private coupon({ type, input, acceptedAt }: ModelStep): string {
    const { code = '', userId = '', quantity = 0, ...offer } = input;
    const coupon = this.coupons.get(code);
    if (type === 'coupon.create') {
      if (coupon) return 'already_exists';
      this.coupons.set(code, { perUserLimit: 1, ...offer, quantity, winners: [], spent: [] });
      return 'succeeded';
    }
    const times = (users: string[] = []): number => users.filter((each) => each === userId).length;
    if (type === 'coupon.redeem') {
      if (!coupon || times(coupon.winners) === 0) return 'not_claimed';
      if (times(coupon.spent) === times(coupon.winners)) return 'already_redeemed';
      coupon.spent.push(userId);
      return 'succeeded';
    }
    if (!coupon) return 'unknown_coupon';
    const refusal = offerRefusal(coupon, acceptedAt, times(coupon.winners) + 1);
    if (refusal) return refusal;
    if (coupon.winners.length === coupon.quantity) return 'sold_out';
    return `succeeded #${coupon.winners.push(userId)}`;
  }
}
