import type { Sql } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import type { Jobs, ShopInput } from '../inventory/load';
import { loadHoldings } from '../inventory/load';
import { findOrders } from '../inventory/orders';
import { pair } from '../sales/lines';
import { Shop } from '../state';
import type { Entry, ListRow } from './list';
import { ENTRY_COLUMNS, Waitlist } from './list';
import type { Draw } from './places';
import { DRAW_COLUMNS } from './places';

/** Bounds a batch, however many units come free. A timer goes on from there. */
const MAX_HEADS_PER_BATCH = 1000;
/** For heads that leave in this batch, or turn out to have reached their limit. */
const SPARE_HEADS = 20;

interface FrontSize {
  sku: string;
  variant: string;
  size: number;
}

const LISTS = `
  select l.sku, tail::float8, cleared_below as "clearedBelow", wake_at as "wakeAt", d.*
  from keylane.waitlists l left join lateral (
    select ${DRAW_COLUMNS} from keylane.waitlist_draws where sku = l.sku order by number desc limit 1) d on true
  where l.sku = any(?::text[])`;

// OFFSET 0 pins the plan to one look-up an asker.
const ASKERS_ENTRIES = `
  select e.* from unnest(?::text[], ?::text[]) a(asker, item), lateral (
    select ${ENTRY_COLUMNS} from keylane.waitlist_entries where user_id = asker and sku = item offset 0) e`;

// Starting at the first bucket in use passes over the dead index entries of those served before.
const FRONTS = `
  select e.* from json_to_recordset(?) as f(sku text, variant text, size integer), lateral (
    select ${ENTRY_COLUMNS} from keylane.waitlist_entries
    where sku = f.sku and variant = f.variant and offered_at is null
      and bucket >= (select min(bucket) from keylane.waitlist_buckets where sku = f.sku and variant = f.variant)
    order by bucket, ticket limit size) e
  order by bucket, ticket`;

function isOnList({ type }: { type: string }): boolean {
  return type.startsWith('waitlist.');
}

/** A sale of an item for which nobody waits reads no list. */
function skusWithLists({ items }: Shop, jobs: Jobs): string[] {
  const skus = new Set<string>();
  for (const { sku, stock } of items.values()) {
    for (const { waiting } of stock.values()) if (waiting > 0) skus.add(sku);
  }
  for (const job of jobs) {
    const { sku, opensAt } = job.input;
    if (sku && (opensAt !== undefined || isOnList(job))) skus.add(sku);
  }
  return [...skus];
}

async function loadLists(sql: Sql, shop: Shop, skus: string[], jobs: Jobs): Promise<Entry[]> {
  const askers = jobs.filter((job) => isOnList(job) && job.input.userId).map(({ input }) => input);
  const [rows, entries] = await Promise.all([
    query<{ sku: string } & ListRow & Draw>(sql, LISTS, [skus]),
    askers.length === 0
      ? []
      : query<Entry>(sql, ASKERS_ENTRIES, [
          askers.map(({ userId }) => userId),
          askers.map(({ sku }) => sku),
        ]),
  ]);
  for (const sku of skus) shop.lists.set(sku, undefined);
  for (const { sku, tail, clearedBelow, wakeAt, ...draw } of rows) {
    const item = shop.items.get(sku);
    if (!item) continue;
    const list = new Waitlist(item, { tail, clearedBelow, wakeAt });
    if (draw.number) list.draw = draw;
    shop.lists.set(sku, list);
  }
  for (const entry of entries) shop.listOf(entry.sku)?.load(entry);
  return entries;
}

/** By SKU and variant: at most how many units the batch puts on sale. */
function unitsFreed({ orders }: Shop, jobs: Jobs, offers: Entry[]): Map<string, number> {
  const freed = new Map<string, number>();
  const free = ({ sku = '', variant }: Pick<ShopInput, 'sku' | 'variant'>, units: number): void => {
    freed.set(pair(sku, variant), (freed.get(pair(sku, variant)) ?? 0) + units);
  };
  for (const { lines } of orders.values()) for (const line of lines) free(line, line.quantity);
  for (const offer of offers) free(offer, offer.quantity);
  for (const { input } of jobs) {
    if (input.unsold !== undefined) free(input, Infinity);
    else if (input.delta && input.delta > 0) free(input, input.delta);
  }
  return freed;
}

/** How far each list could move in this batch. */
function frontsNeeded(shop: Shop, jobs: Jobs, offers: Entry[]): FrontSize[] {
  const freed = unitsFreed(shop, jobs, offers);
  const skusOf = (type: string): Set<string | undefined> =>
    new Set(jobs.filter((job) => job.type === type).map(({ input }) => input.sku));
  const [changed, cleared] = [skusOf('item.change'), skusOf('waitlist.clear')];
  const latest = jobs.reduce((at, { acceptedAt }) => Math.max(at, Number(acceptedAt)), 0);
  const earliest = jobs.reduce((at, { acceptedAt }) => Math.min(at, Number(acceptedAt)), latest);
  return [...shop.lists.values()].flatMap((list) => {
    if (!list) return [];
    const { sku, rules, stock } = list.item;
    const isShut =
      rules.archived ||
      latest < Number(rules.opensAt) ||
      earliest >= Number(rules.closesAt ?? Infinity);
    return [...stock.values()].flatMap(({ variant, available, waiting }) => {
      let units =
        isShut && !changed.has(sku) ? 0 : available + (freed.get(pair(sku, variant)) ?? 0);
      if (list.row.clearedBelow > 0 || cleared.has(sku)) units = Infinity;
      const size = Math.min(units + SPARE_HEADS, waiting);
      return units > 0 && size > 0 ? { sku, variant, size } : [];
    });
  });
}

/** The small are served whole, and the large share what is left. */
function withinBound(fronts: FrontSize[]): FrontSize[] {
  let left = MAX_HEADS_PER_BATCH;
  return fronts
    .toSorted((a, b) => a.size - b.size)
    .map((front, index) => {
      const size = Math.min(front.size, Math.ceil(left / (fronts.length - index)));
      left -= size;
      return { ...front, size };
    });
}

async function loadFronts(sql: Sql, shop: Shop, sizes: FrontSize[]): Promise<Entry[]> {
  if (sizes.length === 0) return [];
  const heads = await query<Entry>(sql, FRONTS, [JSON.stringify(sizes)]);
  const fronts = new Map(sizes.map(({ sku, variant }) => [pair(sku, variant), [] as Entry[]]));
  for (const head of heads) fronts.get(pair(head.sku, head.variant))?.push(head);
  for (const { sku, variant } of sizes) {
    shop.listOf(sku)?.loadFront(variant, fronts.get(pair(sku, variant)) ?? []);
  }
  return heads;
}

async function loadOffers(sql: Sql, { orders }: Shop, offers: Entry[]): Promise<void> {
  const ids = offers.flatMap(({ orderId }) => (orderId && !orders.has(orderId) ? orderId : []));
  for (const order of await findOrders(sql, ids)) orders.set(order.id, order);
}

async function loadHoldingsOf(sql: Sql, shop: Shop, jobs: Jobs, heads: Entry[]): Promise<void> {
  if (heads.length === 0) return;
  const found = new Shop();
  await loadHoldings(sql, found, [
    ...jobs.filter(({ input }) => !input.userId),
    ...heads.map(({ sku, userId }) => ({ input: { sku, userId } })),
  ]);
  for (const [userId, holdings] of found.holdings) {
    // A head may also be one of the batch's own buyers.
    const known = shop.holdingsOf(userId);
    const seen = new Set(known.map(({ sku, variant }) => pair(sku, variant)));
    known.push(...holdings.filter(({ sku, variant }) => !seen.has(pair(sku, variant))));
  }
}

/** The stock says whether anyone waits, so only a batch with a list takes more round trips. */
export async function loadWaitlists(sql: Sql, shop: Shop, jobs: Jobs): Promise<void> {
  const skus = skusWithLists(shop, jobs);
  if (skus.length === 0) return;
  const offers = (await loadLists(sql, shop, skus, jobs)).filter(({ orderId }) => orderId);
  const [heads] = await Promise.all([
    loadFronts(sql, shop, withinBound(frontsNeeded(shop, jobs, offers))),
    loadOffers(sql, shop, offers),
  ]);
  await loadHoldingsOf(sql, shop, jobs, heads);
}
