import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint } from '../../engine/endpoints/endpoint';
import { hasAdminRights } from '../../platform/http/rights';
import { pageQuery } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { openLog, positionOf, readLog } from './log';
import type { EventPage } from './schemas';
import { eventCursor, eventPage, TYPE_FAULT, TYPE_PATTERN } from './schemas';
import { ADMIN_TYPES, assertNoAdminTypes, withoutCodes } from './visibility';

const MAX_FILTER_CHARS = 2000;

const typesIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

const eventQuery = pageQuery.pick({ limit: true }).extend({
  after: eventCursor
    .optional()
    .describe(
      "A `nextCursor`, an event's `id`, or `now`. Without it, the oldest event that is kept.",
    ),
  types: z
    .string()
    .toLowerCase()
    .max(MAX_FILTER_CHARS, `may have at most ${MAX_FILTER_CHARS} characters`)
    .refine((text) => typesIn(text).every((type) => TYPE_PATTERN.test(type)), TYPE_FAULT)
    .default('')
    .describe('Separated by commas, such as `order.confirmed,stock.*`.'),
});

export function eventEndpoints({ db }: { db: Database }): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/events',
      summary: 'Read the event log from a cursor, oldest first',
      query: eventQuery,
      reply: eventPage,
      async handle({ query: { after, types, limit }, request }): Promise<EventPage> {
        const isAdmin = hasAdminRights(request);
        if (!isAdmin) assertNoAdminTypes(typesIn(types));
        const hidden = isAdmin ? [] : ADMIN_TYPES;
        const range = await openLog(db);
        const reading = { after: positionOf(after, range), types: typesIn(types), hidden, limit };
        const { events, position } = await readLog(db, range, reading);
        const hasMore = position < range.head || range.behind;
        const data = isAdmin ? events : events.map(withoutCodes);
        return { data, nextCursor: String(position), hasMore };
      },
    }),
  ];
}
