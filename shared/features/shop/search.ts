import type { Found, Sought } from '../../engine/deployment/feature';
import { identifier } from '../../platform/input/fields';
import type { Database } from '../../platform/postgres/connect';
import { listClaimsOfUser, listCoupons } from './coupons/reads';
import { couponQuery } from './coupons/schemas';
import { itemQuery, listItems } from './inventory/items';
import { latestOrders } from './inventory/latest-orders';
import { findOrders } from './inventory/orders';
import { listEntriesOfUser } from './waitlist/listing';

const MATCHES_PER_KIND = 20;

type Finder = (db: Database, text: string) => Promise<Partial<Found>>;

const byUser: Finder = async (db, text) => {
  const userId = identifier.safeParse(text).data;
  if (userId === undefined) return {};
  const first = { userId, limit: 1 };
  const [orders, claims, entries] = await Promise.all([
    latestOrders(db, first),
    listClaimsOfUser(db, first),
    listEntriesOfUser(db, first),
  ]);
  const has = [
    orders.data[0] && 'orders',
    claims.data[0] && 'coupons',
    entries.data[0] && 'waiting-list entries',
  ].filter(Boolean);
  if (has.length === 0) return {};
  return { matches: [{ kind: 'user', id: userId, summary: `Has ${has.join(' and ')}` }] };
};

const tooMany = (what: string): string =>
  `More ${what} match than are shown. Type more of the name.`;

const bySku: Finder = async (db, search) => {
  const filter = itemQuery.safeParse({ search, limit: MATCHES_PER_KIND }).data;
  if (!filter) return {};
  const pages = await Promise.all(
    (['false', 'true'] as const).map((archived) => listItems(db, { ...filter, archived })),
  );
  const items = pages.flatMap(({ data }) => data);
  return {
    matches: items.map(({ sku, archived, available, total }) => ({
      kind: 'item',
      id: sku,
      summary: archived ? 'Archived' : `${available} of ${total} left`,
    })),
    notes: pages.some(({ nextCursor }) => nextCursor) ? [tooMany('items')] : [],
  };
};

const byCode: Finder = async (db, search) => {
  const filter = couponQuery.safeParse({ search, limit: MATCHES_PER_KIND }).data;
  if (!filter) return {};
  const { data, nextCursor } = await listCoupons(db, filter);
  return {
    matches: data.map(({ code, available, quantity }) => ({
      kind: 'coupon',
      id: code,
      summary: `${available} of ${quantity} left`,
    })),
    notes: nextCursor ? [tooMany('coupons')] : [],
  };
};

export async function searchShop(
  { db }: { db: Database },
  { text, id }: Sought,
): Promise<Partial<Found>> {
  const [orders, ...found] = await Promise.all([
    findOrders(db, id ? [id] : []),
    byUser(db, text),
    // A job's key names an item or a coupon too.
    bySku(db, text.replace(/^item:/, '')),
    byCode(db, text.replace(/^coupon:/, '')),
  ]);
  return {
    matches: [
      ...orders.map(({ id, userId, status }) => ({
        kind: 'order',
        id,
        summary: `Of ${userId}, ${status}`,
      })),
      ...found.flatMap(({ matches = [] }) => matches),
    ],
    notes: found.flatMap(({ notes = [] }) => notes),
  };
}
