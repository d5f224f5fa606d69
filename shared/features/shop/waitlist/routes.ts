import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint, found, jobEndpoint } from '../../../engine/endpoints/endpoint';
import { wholeNumber } from '../../../platform/input/fields';
import { pageOf, pageQuery } from '../../../platform/input/paging';
import type { Database } from '../../../platform/postgres/connect';
import { findItems } from '../inventory/items';
import type { Item } from '../inventory/stock';
import { sku, userId } from '../sales/lines';
import { listDrawEntries, listDraws, MAX_INTEGER } from './draws';
import { entryQuery, findEntry, listEntries, listEntriesOfUser } from './listing';
import { clearWaitlist, joinWaitlist, leaveWaitlist } from './operations';
import { drawEntryPage, drawView, entryView, waitlistPage } from './schemas';

const ofItem = z.strictObject({ sku });

export function waitlistEndpoints({ db }: { db: Database }): Endpoint[] {
  const itemOf = async (params: { sku: string }): Promise<Item> =>
    found((await findItems(db, [params.sku]))[0], 'item');
  return [
    jobEndpoint('post', '/v1/items/:sku/waitlist', joinWaitlist),
    jobEndpoint('delete', '/v1/items/:sku/waitlist/:userId', leaveWaitlist),
    jobEndpoint('post', '/v1/items/:sku/waitlist/clear', clearWaitlist),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku/waitlist/:userId',
      summary: "Read a buyer's place on a waiting list, or their offer",
      reply: entryView,
      params: ofItem.extend({ userId }),
      handle: async ({ params }) =>
        found(await findEntry(db, params.sku, params.userId), 'entry on this waiting list'),
    }),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku/waitlist',
      summary: 'List who waits for an item, with counts',
      admin: true,
      reply: waitlistPage,
      params: ofItem,
      query: entryQuery,
      handle: async ({ params, query }) => listEntries(db, await itemOf(params), query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/waitlist-entries',
      summary: "List a buyer's places and offers on all waiting lists",
      admin: true,
      reply: pageOf(entryView),
      query: pageQuery.extend({ userId }),
      handle: ({ query }) => listEntriesOfUser(db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku/draws',
      summary: "List an item's draws, newest first",
      reply: pageOf(drawView),
      params: ofItem,
      query: pageQuery,
      handle: async ({ params, query }) => listDraws(db, (await itemOf(params)).sku, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/items/:sku/draws/:number/entries',
      summary: 'List every entrant of a draw that was made, by rank',
      admin: true,
      reply: drawEntryPage,
      params: ofItem.extend({
        number: z.coerce
          .number({ error: 'must be a number' })
          .pipe(wholeNumber(1, MAX_INTEGER))
          .describe("The draw's `number`."),
      }),
      query: pageQuery,
      handle: ({ params, query }) => listDrawEntries(db, params, query),
    }),
  ];
}
