import { createHmac } from 'node:crypto';
import type { ModelLine, ModelOrder, ModelStep } from './model';
import { Model } from './model';
import { bestSeatsOf } from './seat-model';

interface ListEntry {
  userId: string;
  variants: string[];
  quantity: number;
  minQuantity: number;
  together?: boolean;
  holdSeconds: number;
}

interface List {
  /** In one order over all variants. */
  waiting: ListEntry[];
  offers: Map<string, ModelOrder>;
  drawn: boolean;
}

export interface ListStep extends ModelStep {
  keys: string[];
  /** User to what to call the order, should this step offer them one. */
  offerIds: Record<string, string>;
}

/** The contract of waiting lists, for items that open once. */
export class ListModel extends Model {
  private readonly lists = new Map<string, List>();

  /** By SKU, the seed of the item's draw. */
  constructor(private readonly seeds: ReadonlyMap<string, string>) {
    super();
  }

  override apply(step: ListStep): string {
    const skus = step.keys.flatMap((key) => (key.startsWith('item:') ? key.slice(5) : []));
    for (const sku of skus) this.serve(sku, step);
    const outcome = step.type.startsWith('waitlist.')
      ? this.changeList(skus[0] ?? '', step)
      : super.apply(step);
    for (const sku of skus) this.serve(sku, step);
    return outcome;
  }

  protected wanted(sku: string, variant?: string): number {
    return this.listOf(sku)
      .waiting.filter(({ variants }) => variant === undefined || variants.includes(variant))
      .reduce((sum, { quantity }) => sum + quantity, 0);
  }

  listOf(sku: string): List {
    const list = this.lists.get(sku) ?? { waiting: [], offers: new Map(), drawn: false };
    this.lists.set(sku, list);
    return list;
  }

  private allowance(sku: string, userId: string): number {
    const limit = this.items.get(sku)?.perUserLimit ?? Infinity;
    return limit - this.units(sku, (order) => order.userId === userId);
  }

  private changeList(sku: string, { type, input, acceptedAt, decidedAt }: ListStep): string {
    const { userId = '', quantity = 1, minQuantity = 1, holdSeconds = 0, together } = input;
    const { waiting, offers, drawn } = this.listOf(sku);
    const place = waiting.findIndex((entry) => entry.userId === userId);
    const offer = offers.get(userId);
    if (type === 'waitlist.clear' && drawn) waiting.length = 0;
    if (type === 'waitlist.leave') {
      if (place >= 0) waiting.splice(place, 1);
      else if (!offers.delete(userId)) return 'not_waiting';
      else if (offer?.status === 'held')
        this.end(offer, acceptedAt > offer.expiresAt ? 'expired' : 'cancelled', decidedAt);
    }
    if (type === 'waitlist.join') {
      if (place >= 0 || offer?.status === 'held') return 'already_waiting';
      if (acceptedAt >= Date.parse(this.items.get(sku)?.entriesCloseAt ?? ''))
        return 'entries_closed';
      if (quantity > this.allowance(sku, userId)) return 'limit_reached';
      const named = (input.variants as string[] | undefined) ?? [input.variant ?? ''];
      const variants = named.filter((variant) => {
        const rows = this.items.get(sku)?.shelves.get(variant)?.rows;
        return !rows || bestSeatsOf(rows, () => true, minQuantity, together);
      });
      if (variants.length === 0) return 'never_enough';
      offers.delete(userId);
      waiting.push({ userId, variants, quantity, minQuantity, together, holdSeconds });
    }
    return 'succeeded';
  }

  /** The most that the entry can be given, up to `most`, from the earliest variant that has that many. */
  private offerFor(sku: string, entry: ListEntry, most: number): ModelLine | undefined {
    const { variants, together, minQuantity } = entry;
    for (let quantity = most; quantity >= minQuantity; quantity -= 1) {
      const line = this.pick({ sku, variants, quantity, together }, [], { passesList: true });
      if (typeof line !== 'string') return line;
    }
    return undefined;
  }

  private serve(sku: string, { acceptedAt, decidedAt, offerIds }: ListStep): void {
    const item = this.items.get(sku);
    if (!item || acceptedAt < Date.parse(item.opensAt ?? '')) return;
    const list = this.listOf(sku);
    const ticket = ({ userId }: ListEntry): string =>
      createHmac('sha256', this.seeds.get(sku) ?? '')
        .update(userId)
        .digest('hex');
    if (!list.drawn) list.waiting.sort((a, b) => (ticket(a) < ticket(b) ? -1 : 1));
    list.drawn = true;
    for (const entry of [...list.waiting]) {
      const { userId, quantity, holdSeconds } = entry;
      if (!this.offerFor(sku, entry, quantity)) continue;
      list.waiting.splice(list.waiting.indexOf(entry), 1);
      const line = this.offerFor(sku, entry, Math.min(quantity, this.allowance(sku, userId)));
      if (!line) continue;
      const expiresAt = decidedAt + holdSeconds * 1000;
      const order = { userId, lines: [line], status: 'held', expiresAt };
      this.place(offerIds[userId] ?? `owed to ${userId}`, order);
      list.offers.set(userId, order);
    }
  }
}
