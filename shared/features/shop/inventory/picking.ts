import { isoTime } from '../../../engine/jobs/times';
import type { Job } from '../../../engine/operations/operation';
import type { RefusalFor } from '../../../engine/operations/outcome';
import { reject } from '../../../engine/operations/outcome';
import { claimToSpend } from '../coupons/spending';
import type { WantedLine } from '../sales/wanted';
import { choicesOf, mergeLines } from '../sales/wanted';
import type { Shop } from '../state';
import type { Shortage } from './basket';
import { Basket } from './basket';
import { orderIdsIn, unitsIn } from './holdings';
import { isBeforeOpening } from './rules';
import type { OrderLine, PurchaseRefusal } from './schemas';
import type { Item, Stock } from './stock';
import { peopleWaiting } from './stock';

type Buying = Job<{ userId: string; coupon?: string }>;
type Refused = RefusalFor<PurchaseRefusal>;

/** For a request from before the item opens. Only the presale lets one through. */
function earlyRefusal(
  shop: Shop,
  { input: { userId, coupon }, acceptedAt }: Buying,
  { rules }: Item,
  { sku, variant }: WantedLine,
): Refused | undefined {
  const details = { sku, variant, opensAt: isoTime(rules.opensAt as Date) };
  if (coupon !== rules.presaleCoupon) return reject('not_open', details);
  const claim = claimToSpend(shop.coupons, { code: coupon, userId });
  if (typeof claim === 'string') return reject('not_open', { ...details, presale: claim });
  const hasBegun = acceptedAt >= (rules.presaleOpensAt as Date);
  return hasBegun ? undefined : reject('not_open', { ...details, presale: 'not_open' as const });
}

/** The lines that the basket already has count against the limit too. */
function limitRefusal(
  shop: Shop,
  { input }: Buying,
  item: Item,
  { sku, variant, quantity }: WantedLine,
  basket: Basket,
): Refused | undefined {
  if (item.rules.perUserLimit === null) return undefined;
  const counted = shop.countedAgainst(item, input.userId);
  let units = unitsIn(counted) + quantity;
  for (const each of basket.lines) if (shop.sharesLimit(item, each)) units += each.quantity;
  if (units <= item.rules.perUserLimit) return undefined;
  return reject('limit_reached', { sku, variant, orderIds: orderIdsIn(counted) });
}

function shortageRefusal(
  shop: Shop,
  { input }: Buying,
  item: Item,
  { sku, variant }: WantedLine,
  { choices, available }: Shortage & { choices: Stock[] },
): Refused {
  // Under a capacity, a hold on any variant may make room for this one.
  const rivals = item.rules.capacity === null ? choices : [...item.stock.values()];
  const held = rivals.reduce((sum, stock) => sum + stock.held, 0);
  const inLines = rivals.reduce((sum, stock) => sum + stock.waiting, 0);
  const waiting = inLines === 0 ? undefined : Math.min(inLines, peopleWaiting(item));
  const own = (shop.holdings.get(input.userId) ?? []).filter(
    (each) => each.sku === sku && rivals.some((stock) => stock.variant === each.variant),
  );
  const ownHolds = orderIdsIn(own, 'held');
  const orderIds = ownHolds.length > 0 ? ownHolds : undefined;
  return available === 0
    ? reject('sold_out', { sku, variant, held, waiting, orderIds })
    : reject('insufficient_stock', { sku, variant, available, held, waiting, orderIds });
}

function pickLine(shop: Shop, job: Buying, line: WantedLine, basket: Basket): Refused | undefined {
  const { sku, variant } = line;
  const item = shop.items.get(sku);
  if (!item) return reject('unknown_item', { sku, variant });
  const choices: Stock[] = [];
  for (const name of choicesOf(line)) {
    const stock = item.stock.get(name);
    if (!stock) return reject('unknown_variant', { sku, variant: name || undefined });
    choices.push(stock);
  }
  // The window is judged by when the request was accepted, so a backlog costs nobody their turn.
  const { archived, closesAt } = item.rules;
  if (archived || (closesAt && job.acceptedAt >= closesAt))
    return reject('closed', { sku, variant });
  const isEarly = isBeforeOpening(item.rules, job.acceptedAt);
  const refused =
    (isEarly ? earlyRefusal(shop, job, item, line) : undefined) ??
    limitRefusal(shop, job, item, line, basket);
  if (refused) return refused;
  // The list is served from the opening on, so a presale comes before it.
  const missed = basket.pick(item, choices, line, { passesList: isEarly });
  if (!missed || 'reason' in missed) return missed;
  return shortageRefusal(shop, job, item, line, { choices, available: missed.available });
}

/** A line with a choice must not take what another line of the same request has no choice about. */
function freedomOf({ seats, variants }: WantedLine): number {
  return seats ? 0 : (variants?.length ?? 1);
}

/** The lines of the order that a request would become, or why it cannot. It changes nothing. */
export function pickLines(shop: Shop, job: Buying, wanted: WantedLine[]): OrderLine[] | Refused {
  const basket = new Basket();
  const inTurn = wanted.toSorted((a, b) => freedomOf(a) - freedomOf(b));
  let refused: Refused | undefined;
  for (const line of inTurn) refused ??= pickLine(shop, job, line, basket);
  basket.putSeatsBack();
  if (refused) return refused;
  if (wanted.length === 1) return basket.lines;
  const picked = new Map(inTurn.map((line, index) => [line, basket.lines[index] as OrderLine]));
  return mergeLines(wanted.map((line) => picked.get(line) as OrderLine));
}
