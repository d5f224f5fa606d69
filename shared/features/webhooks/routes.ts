import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found } from '../../engine/endpoints/endpoint';
import { identifier, instant } from '../../platform/input/fields';
import { pageOf, pageQuery, readCursor, toPage } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { cursorExpired, openLog, positionAt, positionOf } from '../events/log';
import { eventCursor } from '../events/schemas';

const webhookView = z
  .object({
    name: z.string().describe('Its name in the settings, or a digest of its URL.'),
    target: z.string().describe('Its URL, without the query.'),
    cursor: z.string().describe('Events up to here have become deliveries.'),
    behind: z.int().describe('How many events of the log come after that.'),
  })
  .meta({ title: 'Webhook' });

export type WebhookView = z.output<typeof webhookView>;

export const replayPoint = z
  .strictObject({
    after: eventCursor.optional().describe("An event's `id`. What follows it is sent again."),
    from: instant.optional().describe('Events from this time on are sent again.'),
  })
  .refine(({ after, from }) => !after !== !from, {
    path: ['after'],
    error: 'give either after or from',
  });

const COLUMNS = `name, target, position::text as cursor,
  (select head - position from keylane.event_log)::float8 as behind`;

async function replay(
  db: Database,
  name: string,
  { after, from }: z.output<typeof replayPoint>,
): Promise<WebhookView | undefined> {
  const range = await openLog(db);
  if (from) {
    const lost = 'select from keylane.event_log where pruned > 0 and complete_after >= ?';
    if ((await query(db, lost, [from])).length > 0) throw cursorExpired('from');
  }
  const position = from ? await positionAt(db, from) : positionOf(after, range);
  // Never forward: events that the endpoint has not had yet would be lost.
  const [view] = await query<WebhookView>(
    db,
    `update keylane.webhooks set position = least(position, ?),
       replayed_at = date_trunc('milliseconds', now())
     where name = ? returning ${COLUMNS}`,
    [position, name],
  );
  return view;
}

export function webhookEndpoints({ db }: { db: Database }): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/webhooks',
      summary: 'List webhook endpoints, and how far each has read the event log',
      admin: true,
      reply: pageOf(webhookView),
      query: pageQuery,
      async handle({ query: page }) {
        await openLog(db);
        const rows = await query<WebhookView>(
          db,
          `select ${COLUMNS} from keylane.webhooks where name > ? order by name limit ?`,
          [readCursor(page, z.string()) ?? '', page.limit + 1],
        );
        return toPage(rows, page, ({ name }) => name);
      },
    }),
    endpoint({
      method: 'post',
      path: '/v1/webhooks/:name/replay',
      summary: "Send an endpoint's events again, from a cursor or a time",
      admin: true,
      params: z.strictObject({ name: identifier.describe("The endpoint's name.") }),
      body: replayPoint,
      reply: webhookView,
      handle: async ({ params, body }) => found(await replay(db, params.name, body), 'webhook'),
    }),
  ];
}
