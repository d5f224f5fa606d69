import type { Sql } from '../../../platform/postgres/connect';
import { query } from '../../../platform/postgres/connect';
import type { Jobs } from '../inventory/load';
import { loadHoldings } from '../inventory/load';
import { findOrders } from '../inventory/orders';
import { pair } from '../sales/lines';
import { Shop } from '../state';
import type { Entry } from './entry';
import { ENTRY_COLUMNS } from './entry';
import { loadFronts } from './front-reads';
import type { ListRow } from './list';
import { Waitlist } from './list';
import type { Draw } from './places';
import { DRAW_COLUMNS } from './places';

const LISTS = `
  select l.sku, tail::float8, cleared_below as "clearedBelow", wake_at as "wakeAt", d.*
  from keylane.waitlists l left join lateral (
    select ${DRAW_COLUMNS} from keylane.waitlist_draws where sku = l.sku order by number desc limit 1) d on true
  where l.sku = any(?::text[])`;

// OFFSET 0 pins the plan to one look-up an asker.
const ASKERS_ENTRIES = `
  select e.* from unnest(?::text[], ?::text[]) a(asker, item), lateral (
    select ${ENTRY_COLUMNS} from keylane.waitlist_entries
    where user_id = asker and sku = item and not fallback offset 0) e`;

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
    loadFronts(sql, shop, jobs, offers),
    loadOffers(sql, shop, offers),
  ]);
  await loadHoldingsOf(sql, shop, jobs, heads);
}
