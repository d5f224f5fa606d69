import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { isId } from '../../../shared/engine/routing/ids';
import type { Settings } from '../../../shared/features';
import { listClaimsOfUser, listCoupons } from '../../../shared/features/shop/coupons/reads';
import { couponQuery } from '../../../shared/features/shop/coupons/schemas';
import { findDelivery } from '../../../shared/features/deliveries/reads';
import { itemQuery, listItems } from '../../../shared/features/shop/inventory/items';
import { findOrders } from '../../../shared/features/shop/inventory/orders';
import { listVerifications, readVerification } from '../../../shared/features/verification/reads';
import { channelOf, recipientOf } from '../../../shared/features/verification/recipient';
import { listEntriesOfUser } from '../../../shared/features/shop/waitlist/listing';
import { identifier } from '../../../shared/platform/input/fields';
import { Problem } from '../../../shared/platform/input/problem';
import type { ApiContext } from '../context';
import { latestOrders } from './latest-orders';

const MAX_TEXT_CHARS = 512;
const MATCHES_PER_KIND = 20;
/** An id is often pasted with its quotes, or as a whole URL. */
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const PHONE_LIKE = /^(tel:)?[+(]*\d[\d\s().\p{Dash}]{6,}$/u;

const match = z.object({
  kind: z
    .enum(['job', 'order', 'verification', 'delivery', 'user', 'recipient', 'item', 'coupon'])
    .describe('What was found.'),
  id: z.string().describe('Its id, SKU, code or address.'),
  summary: z.string().describe('A few words about it, for people.'),
});

const findings = z.object({
  matches: z.array(match).describe(`At most ${MATCHES_PER_KIND} of each list that is searched.`),
  notes: z.array(z.string()).describe('Why something was not found, or was left out.'),
});

export type Match = z.output<typeof match>;
export type Findings = z.output<typeof findings>;

/** `misses` are told only if nothing matches: a user id may well look like an id or a phone number. */
type Finder = (api: ApiContext, text: string) => Promise<Partial<Findings & { misses: string[] }>>;

const byId: Finder = async ({ db, intake, settings }, text) => {
  const id = UUID.exec(text)?.[0].toLowerCase();
  if (!id) {
    const cutShort = /^…?[\da-f]{8}(-[\da-f-]*)?$/i.test(text);
    return { misses: cutShort ? ['That looks like part of an id. An id has 36 characters.'] : [] };
  }
  if (!isId(id)) return { misses: ['Keylane did not issue that id.'] };
  const notes: string[] = [];
  const [job, [order], verification, delivery] = await Promise.all([
    // An order can be found while Redis is down.
    intake.read(id).catch((error) => {
      if (!(error instanceof Problem)) throw error;
      notes.push(`Queued jobs could not be searched. ${error.message}`);
    }),
    findOrders(db, [id]),
    readVerification(db, id),
    findDelivery(db, id),
  ]);
  const matches: Match[] = [];
  if (job) matches.push({ kind: 'job', id, summary: `${job.type}, ${job.status}` });
  if (order) matches.push({ kind: 'order', id, summary: `Of ${order.userId}, ${order.status}` });
  if (verification) {
    const summary = `For ${verification.to}, ${verification.status}`;
    matches.push({ kind: 'verification', id: verification.id, summary });
  }
  if (delivery) {
    matches.push({ kind: 'delivery', id, summary: `To ${delivery.target}, ${delivery.status}` });
  }
  const miss = `No job, order, verification or delivery has that id. Orders are kept for good, the rest for ${settings.retentionDays} days.`;
  return { matches, notes, misses: notes.length === 0 ? [miss] : [] };
};

const byUser: Finder = async ({ db }, text) => {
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

const byAddress: Finder = async ({ db, settings }, text) => {
  const channel = channelOf(text);
  if (channel === 'sms' && !PHONE_LIKE.test(text.normalize('NFKC'))) return {};
  let recipient;
  try {
    recipient = recipientOf(channel, text, (settings as Settings).defaultCountry);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const form =
      channel === 'email'
        ? 'a whole email address'
        : 'a valid phone number. Begin one with + and its country code';
    return { misses: [`That is not ${form}.`] };
  }
  const [latest] = (await listVerifications(db, [recipient], { limit: 1 })).data;
  // Its limits can be lifted, and its registration released, whether or not a code is on record.
  const summary = latest ? `Its latest code is ${latest.status}` : 'No code is on record for it';
  return { matches: [{ kind: 'recipient', id: recipient.to, summary }] };
};

const tooMany = (what: string): string =>
  `More ${what} match than are shown. Type more of the name.`;

const bySku: Finder = async ({ db }, search) => {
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

const byCode: Finder = async ({ db }, search) => {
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

export function searchEndpoint(api: ApiContext): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/search',
    summary: 'Find whatever an id, a user, an address, or part of a SKU or coupon code names',
    admin: true,
    query: z.strictObject({
      q: z
        .string()
        .trim()
        .min(1, 'must not be empty')
        .max(MAX_TEXT_CHARS, `may have at most ${MAX_TEXT_CHARS} characters`)
        .describe('What to look for. A user id must be whole, and in its own letter case.'),
    }),
    reply: findings,
    async handle({ query }): Promise<Findings> {
      const text = query.q.replace(/^["'“‘`]\s*(\S.*?)\s*["'”’`],?$/, '$1');
      const finders = [byId, byUser, byAddress, bySku, byCode];
      const all = await Promise.all(finders.map((find) => find(api, text)));
      const matches = all.flatMap((each) => each.matches ?? []);
      const misses = matches.length === 0 ? all.flatMap((each) => each.misses ?? []) : [];
      return { matches, notes: [...all.flatMap((each) => each.notes ?? []), ...misses] };
    },
  });
}
