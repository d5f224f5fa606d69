import type { Job } from '../../../engine/operations/operation';
import type { JobEvent } from '../../../engine/operations/outcome';
import { freshId } from '../../../engine/routing/ids';
import { keyRoute } from '../../../engine/routing/lanes';
import { unitsIn } from '../inventory/holdings';
import type { ShopInput } from '../inventory/load';
import type { Order } from '../inventory/orders';
import { orderEvent } from '../inventory/orders';
import type { Item, Stock } from '../inventory/stock';
import { salesFamily } from '../sales/family';
import { ITEM_PREFIX, itemKey } from '../sales/lines';
import { windowRefusal } from '../sales/rules';
import type { Shop } from '../state';
import type { Entry, Waitlist } from './list';
import { newDraw, viewOfDraw } from './places';
import type { JoinReceipt } from './schemas';

type Moment = Pick<Job, 'acceptedAt' | 'decidedAt'>;

export function entryEvent(what: string, entry: Entry, more: object = {}): JobEvent {
  const { sku, variant, userId, quantity } = entry;
  const data = { sku, variant: variant || undefined, userId, quantity, ...more };
  return { type: `waitlist.${what}`, data };
}

export function termsOfOffer({ id, lines, expiresAt }: Order): Partial<JoinReceipt> {
  return { orderId: id, offeredQuantity: lines[0]?.quantity, expiresAt: expiresAt?.toISOString() };
}

/** How many more units the limit lets this buyer have. */
export function allowanceOf(shop: Shop, item: Item, userId: string): number {
  return (item.rules.perUserLimit ?? Infinity) - unitsIn(shop.countedAgainst(item, userId));
}

/** Each opening has one draw: announced while it lies ahead, and made once it has come. */
function updateDraw(list: Waitlist, { acceptedAt }: Moment): JobEvent[] {
  const { draw, pendingDraw, row, item } = list;
  const opensAt = Number(item.rules.opensAt);
  if (Number(acceptedAt) < opensAt) {
    // A request from before the opening can come after the draw, and must not start another.
    if (pendingDraw || opensAt <= Number(draw?.drawnAt ?? 0)) return [];
    ({ draw: list.draw, tail: row.tail } = newDraw((draw?.number ?? 0) + 1, row.tail));
    list.changedDraws.add(list.draw);
    return [];
  }
  if (!pendingDraw) return [];
  pendingDraw.drawnAt = acceptedAt;
  list.changedDraws.add(pendingDraw);
  return [{ type: 'waitlist.drawn', data: { sku: item.sku, ...viewOfDraw(pendingDraw) } }];
}

function drop(list: Waitlist, entry: Entry, reason: 'cleared' | 'limit_reached'): JobEvent {
  list.remove(entry);
  return entryEvent('dropped', entry, { reason });
}

/** A long list is cleared in steps. One who asks meanwhile must already find themselves dropped. */
function dropIfCleared(list: Waitlist, userId: string): JobEvent[] {
  const entry = list.entries.get(userId);
  const isCleared = entry && !entry.orderId && entry.bucket < list.row.clearedBelow;
  return isCleared ? [drop(list, entry, 'cleared')] : [];
}

function dropCleared(list: Waitlist): JobEvent[] {
  const events: JobEvent[] = [];
  let isDone = true;
  for (const stock of list.item.stock.values()) {
    let head;
    while ((head = list.head(stock.variant)) && head.bucket < list.row.clearedBelow) {
      events.push(drop(list, head, 'cleared'));
    }
    if (!head && stock.waiting > 0) isDone = false;
  }
  if (isDone) list.row.clearedBelow = 0;
  return events;
}

/** The head gets what there is, up to what it wants: a large wish must not hold up the list. */
function offer(shop: Shop, list: Waitlist, stock: Stock, at: Date): JobEvent[] {
  const events: JobEvent[] = [];
  const { sku, variant } = stock;
  for (let head; stock.available > 0 && (head = list.head(variant));) {
    const { userId, holdSeconds } = head;
    const allowance = allowanceOf(shop, list.item, userId);
    if (allowance <= 0) {
      events.push(drop(list, head, 'limit_reached'));
      continue;
    }
    const quantity = Math.min(head.quantity, stock.available, allowance);
    const id = freshId(keyRoute(salesFamily, itemKey(sku)));
    const order: Order = {
      id,
      jobId: id,
      userId,
      lines: [{ sku, variant: variant || undefined, quantity }],
      status: 'held',
      createdAt: at,
      expiresAt: new Date(at.getTime() + holdSeconds * 1000),
    };
    shop.place(order);
    shop.orders.set(id, order);
    list.markOffered(head, id, at);
    events.push(orderEvent(order), entryEvent('offered', head, termsOfOffer(order)));
  }
  return events;
}

/** Does all that is due on a list, as far as the batch has read it. */
function moveList(shop: Shop, list: Waitlist, moment: Moment): JobEvent[] {
  const { rules, stock } = list.item;
  const events = updateDraw(list, moment);
  if (list.row.clearedBelow > 0) events.push(...dropCleared(list));
  if (rules.archived || windowRefusal(rules, moment.acceptedAt, {})) return events;
  for (const each of stock.values()) events.push(...offer(shop, list, each, moment.decidedAt));
  return events;
}

/** Moves the waiting list of every item that the job names. */
export function moveLists(shop: Shop, job: Job): JobEvent[] {
  const { userId = '' } = job.input as ShopInput;
  return job.keys.flatMap((key) => {
    const list = key.startsWith(ITEM_PREFIX) && shop.listOf(key.slice(ITEM_PREFIX.length));
    return list ? [...moveList(shop, list, job), ...dropIfCleared(list, userId)] : [];
  });
}
