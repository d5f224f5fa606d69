import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found } from '../../engine/endpoints/endpoint';
import type { Presence } from '../../engine/membership/presence';
import { identifier, instant } from '../../platform/input/fields';
import { pageOf, pageQuery, readCursor, toPage } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { cursorExpired, openLog, positionAt, positionOf } from '../events/log';
import { eventCursor } from '../events/schemas';
import { isServed, removeEndpoint } from './removal';

const webhookView = z
  .object({
    name: z.string().describe('Its name in the settings, or a digest of its URL.'),
    target: z.string().describe('Its URL, without the query.'),
    cursor: z.string().describe('Events up to here have become deliveries.'),
    behind: z.int().describe('How many events of the log come after that. 0 if it is `unused`.'),
    unused: z.boolean().describe('True if workers are running, and none has it in its settings.'),
  })
  .meta({ title: 'Webhook' });

export type WebhookView = z.output<typeof webhookView>;

const named = z.strictObject({ name: identifier.describe("The endpoint's name.") });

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

type Row = Omit<WebhookView, 'unused'>;

/**
 * An endpoint that was taken out of the settings is shown as 0 behind, however much the log grows.
 */
function viewOf(presence: Presence, row: Row): WebhookView {
  const unused = presence.members.some(({ work }) => work) && !isServed(presence, row.name);
  return { ...row, behind: unused ? 0 : row.behind, unused };
}

async function replay(
  db: Database,
  name: string,
  { after, from }: z.output<typeof replayPoint>,
): Promise<Row | undefined> {
  const range = await openLog(db);
  if (from) {
    const lost = 'select from keylane.event_log where pruned > 0 and complete_after >= ?';
    if ((await query(db, lost, [from])).length > 0) throw cursorExpired('from');
  }
  const position = from ? await positionAt(db, from) : positionOf(after, range);
  // The position only moves back. Moving it forward would skip events that the endpoint has not had
  // yet.
  const [view] = await query<Row>(
    db,
    `update keylane.webhooks set position = least(position, ?),
       replayed_at = date_trunc('milliseconds', now())
     where name = ? returning ${COLUMNS}`,
    [position, name],
  );
  return view;
}

export function webhookEndpoints(parts: { db: Database; presence: Presence }): Endpoint[] {
  const { db, presence } = parts;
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
        const rows = await query<Row>(
          db,
          `select ${COLUMNS} from keylane.webhooks where name > ? order by name limit ?`,
          [readCursor(page, z.string()) ?? '', page.limit + 1],
        );
        return toPage(
          rows.map((row) => viewOf(presence, row)),
          page,
          ({ name }) => name,
        );
      },
    }),
    endpoint({
      method: 'post',
      path: '/v1/webhooks/:name/replay',
      summary: "Send an endpoint's events again, from a cursor or a time",
      admin: true,
      params: named,
      body: replayPoint,
      reply: webhookView,
      handle: async ({ params, body }) =>
        viewOf(presence, found(await replay(db, params.name, body), 'webhook')),
    }),
    endpoint({
      method: 'delete',
      path: '/v1/webhooks/:name',
      summary: 'Forget an endpoint that no worker has, and give up what it has not taken',
      admin: true,
      params: named,
      handle: ({ params }) => removeEndpoint(parts, params.name),
    }),
  ];
}
