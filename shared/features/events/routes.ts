import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint } from '../../engine/endpoints/endpoint';
import { hasAdminRights } from '../../platform/http/rights';
import { pageQuery } from '../../platform/input/paging';
import { Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { openLog, positionOf, readLog } from './log';
import type { EventPage } from './schemas';
import { eventCursor, eventPage, matchesType, TYPE_FAULT, TYPE_PATTERN } from './schemas';

const MAX_FILTER_CHARS = 2000;

/** They show coupon codes and recipients, which only admins can list. */
const ADMIN_TYPES = ['coupon.*', 'verification.*'];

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

/** Refused outright, so that nobody waits for events that would never come. */
function assertNoAdminTypes(types: string[]): void {
  if (!types.some((type) => matchesType(ADMIN_TYPES, type.replace(/(?<!\.)\*$/, '.*')))) return;
  const detail = 'Coupon and verification events need an admin key, or the scope events.admin.';
  throw new Problem(403, 'forbidden', detail, { field: 'types' });
}

export function eventEndpoints({ db }: { db: Database }): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/events',
      summary: 'Read the event log from a cursor, oldest first',
      query: eventQuery,
      reply: eventPage,
      async handle({ query: { after, types, limit }, request }): Promise<EventPage> {
        const hidden = hasAdminRights(request) ? [] : ADMIN_TYPES;
        if (hidden.length > 0) assertNoAdminTypes(typesIn(types));
        const range = await openLog(db);
        const reading = { after: positionOf(after, range), types: typesIn(types), hidden, limit };
        const { events, position } = await readLog(db, range, reading);
        const hasMore = position < range.head || range.behind;
        return { data: events, nextCursor: String(position), hasMore };
      },
    }),
  ];
}
