import type { Job } from '../../../engine/operations/operation';
import type { JobEvent } from '../../../engine/operations/outcome';
import { freshId } from '../../../engine/routing/ids';
import { keyRoute } from '../../../engine/routing/lanes';
import { bestSeats } from '../inventory/basket';
import { unitsIn } from '../inventory/holdings';
import type { ShopInput } from '../inventory/load';
import type { Order } from '../inventory/orders';
import { orderEvent } from '../inventory/orders';
import type { Item } from '../inventory/stock';
import { salesFamily } from '../sales/family';
import { ITEM_PREFIX, itemKey } from '../sales/lines';
import { windowRefusal } from '../sales/rules';
import type { Shop } from '../state';
import type { Entry, ExitReason } from './entry';
import { wishOf } from './entry';
import type { Waitlist } from './list';
import { newDraw, viewOfDraw } from './places';
import type { JoinReceipt } from './schemas';
import { bestOffer, competingLines, nextInTurn } from './turns';

type Moment = Pick<Job, 'acceptedAt' | 'decidedAt'>;

export function entryEvent(what: string, entry: Entry, more: object = {}): JobEvent {
  return { type: `waitlist.${what}`, data: { ...wishOf(entry), ...more } };
}

export function termsOfOffer({ id, lines, expiresAt }: Order): Partial<JoinReceipt> {
  const { variant, quantity, seats } = lines[0] ?? {};
  return {
    orderId: id,
    variant,
    offeredQuantity: quantity,
    seats,
    expiresAt: expiresAt?.toISOString(),
  };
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

function drop(
  list: Waitlist,
  entry: Entry,
  reason: Exclude<ExitReason, 'left'>,
  at: Date,
): JobEvent {
  list.remove(entry, reason, at);
  return entryEvent('dropped', entry, { reason });
}

/** A long list is cleared in steps. One who asks meanwhile must already find themselves dropped. */
function dropIfCleared(list: Waitlist, userId: string, at: Date): JobEvent[] {
  const entry = list.entries.get(userId);
  const isCleared = entry && !entry.orderId && entry.bucket < list.row.clearedBelow;
  return isCleared ? [drop(list, entry, 'cleared', at)] : [];
}

function dropCleared(list: Waitlist, at: Date): JobEvent[] {
  const events: JobEvent[] = [];
  const { clearedBelow } = list.row;
  let isDone = true;
  for (const stock of list.item.stock.values()) {
    while (stock.waiting > 0) {
      const { entry, unknownBehind } = list.front(stock.variant).firstOfAll();
      if (unknownBehind && unknownBehind.bucket < clearedBelow) isDone = false;
      if (!entry || entry.bucket >= clearedBelow) break;
      events.push(drop(list, entry, 'cleared', at));
    }
  }
  if (isDone) list.row.clearedBelow = 0;
  return events;
}

/** The entry gets what there is, up to what it wants: a large wish must not hold up the list. */
function offer(shop: Shop, list: Waitlist, entry: Entry, at: Date): JobEvent[] {
  const { sku, userId, holdSeconds } = entry;
  const allowance = allowanceOf(shop, list.item, userId);
  if (allowance < entry.minQuantity) return [drop(list, entry, 'limit_reached', at)];
  const { stock, quantity } = bestOffer(list.item, entry, Math.min(entry.quantity, allowance));
  const seats = bestSeats(stock, quantity, entry.together);
  const id = freshId(keyRoute(salesFamily, itemKey(sku)));
  const order: Order = {
    id,
    jobId: id,
    userId,
    lines: [{ sku, variant: stock.variant || undefined, quantity, seats }],
    status: 'held',
    createdAt: at,
    expiresAt: new Date(at.getTime() + holdSeconds * 1000),
  };
  shop.place(order);
  shop.orders.set(id, order);
  list.markOffered(entry, stock.variant, id, at);
  return [orderEvent(order), entryEvent('offered', entry, termsOfOffer(order))];
}

/** Does all that is due on a list, as far as the batch has read it. */
function moveList(shop: Shop, list: Waitlist, moment: Moment): JobEvent[] {
  const { rules } = list.item;
  const events = updateDraw(list, moment);
  if (list.row.clearedBelow > 0) events.push(...dropCleared(list, moment.decidedAt));
  if (rules.archived || windowRefusal(rules, moment.acceptedAt, {})) return events;
  for (const lines of competingLines(list.item)) {
    for (let entry; (entry = nextInTurn(list, lines).entry);) {
      events.push(...offer(shop, list, entry, moment.decidedAt));
    }
  }
  return events;
}

/** Moves the waiting list of every item that the job names. */
export function moveLists(shop: Shop, job: Job): JobEvent[] {
  const { userId = '' } = job.input as ShopInput;
  return job.keys.flatMap((key) => {
    const list = key.startsWith(ITEM_PREFIX) && shop.listOf(key.slice(ITEM_PREFIX.length));
    return list
      ? [...moveList(shop, list, job), ...dropIfCleared(list, userId, job.decidedAt)]
      : [];
  });
}
