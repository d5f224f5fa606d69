import { createHmac } from 'node:crypto';
import type { ModelOrder, ModelStep } from './model';
import { Model } from './model';

export const LISTED_SKU = 'ticket';

interface ListEntry {
  userId: string;
  quantity: number;
  holdSeconds: number;
}

export interface ListStep extends ModelStep {
  keys: string[];
  /** User to what to call the order, should this step offer them one. */
  offerIds: Record<string, string>;
}

/** The contract of a waiting list and its draw, for one item without variants. */
export class ListModel extends Model {
  private readonly waiting: ListEntry[] = [];
  private readonly offers = new Map<string, ModelOrder>();
  private drawn = false;

  constructor(private readonly seed: string) {
    super();
  }

  override apply(step: ListStep): string {
    if (!step.keys.includes(`item:${LISTED_SKU}`)) return super.apply(step);
    this.serve(step);
    const outcome = step.type.startsWith('waitlist.') ? this.changeList(step) : super.apply(step);
    this.serve(step);
    return outcome;
  }

  protected override forSale(sku: string, variant?: string): number {
    const wanted = sku === LISTED_SKU ? this.waiting.reduce((sum, e) => sum + e.quantity, 0) : 0;
    return Math.max(this.available(sku, variant) - wanted, 0);
  }

  private allowance(userId: string): number {
    const limit = this.items.get(LISTED_SKU)?.perUserLimit ?? Infinity;
    return limit - this.units(LISTED_SKU, (order) => order.userId === userId);
  }

  private changeList({ type, input, acceptedAt, decidedAt }: ListStep): string {
    const { userId = '', quantity = 1, holdSeconds = 0 } = input;
    const place = this.waiting.findIndex((entry) => entry.userId === userId);
    const offer = this.offers.get(userId);
    if (type === 'waitlist.clear' && this.drawn) this.waiting.length = 0;
    if (type === 'waitlist.leave') {
      if (place >= 0) this.waiting.splice(place, 1);
      else if (!this.offers.delete(userId)) return 'not_waiting';
      else if (offer?.status === 'held')
        this.end(offer, acceptedAt > offer.expiresAt ? 'expired' : 'cancelled', decidedAt);
    }
    if (type === 'waitlist.join') {
      if (place >= 0 || offer?.status === 'held') return 'already_waiting';
      if (quantity > this.allowance(userId)) return 'limit_reached';
      this.offers.delete(userId);
      this.waiting.push({ userId, quantity, holdSeconds });
    }
    return 'succeeded';
  }

  private serve({ acceptedAt, decidedAt, offerIds }: ListStep): void {
    const item = this.items.get(LISTED_SKU);
    if (!item || acceptedAt < Date.parse(item.opensAt ?? '')) return;
    const ticket = ({ userId }: ListEntry): string =>
      createHmac('sha256', this.seed).update(userId).digest('hex');
    if (!this.drawn) this.waiting.sort((a, b) => (ticket(a) < ticket(b) ? -1 : 1));
    this.drawn = true;
    while (this.waiting.length > 0 && this.available(LISTED_SKU) > 0) {
      const { userId, quantity: wanted, holdSeconds } = this.waiting.shift() as ListEntry;
      const quantity = Math.min(wanted, this.available(LISTED_SKU), this.allowance(userId));
      if (quantity <= 0) continue;
      const lines = [{ sku: LISTED_SKU, quantity }];
      const order = { userId, lines, status: 'held', expiresAt: decidedAt + holdSeconds * 1000 };
      this.orders.set(offerIds[userId] ?? `owed to ${userId}`, order);
      this.offers.set(userId, order);
      item.live.add(order);
    }
  }
}
