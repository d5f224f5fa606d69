import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint } from '../../engine/endpoints/endpoint';
import { time } from '../../platform/input/fields';
import type { Page } from '../../platform/input/paging';
import { pageOf, pageQuery, readCursor, toPage } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

const adminChangeView = z
  .object({
    id: z.int().describe('Rises with each entry.'),
    at: time.describe('When it was decided.'),
    actor: z.string().nullable().describe("The key's name. Null for a job that came with no key."),
    action: z.string().describe("The job's type, or the route."),
    key: z.string().nullable().describe('What a job changed, such as `item:poster`.'),
    jobId: z.uuid().nullable().describe('The job that it was, or that it was about.'),
    input: z
      .unknown()
      .describe(
        "What was sent, except to erasures. A request about a job also has the job's `type`.",
      ),
    status: z
      .enum(['started', 'succeeded', 'rejected', 'failed'])
      .describe('`started` if the outcome of a request is not known.'),
    reason: z.string().nullable().describe('Why it was rejected, and so changed nothing.'),
  })
  .meta({ title: 'AdminChange' });

export type AdminChangeView = z.output<typeof adminChangeView>;

const changeQuery = pageQuery.extend({
  actor: z.string().optional().describe('The name of the key that made the change.'),
  key: z.string().optional().describe('What was changed, such as `item:poster`.'),
});

async function listChanges(
  db: Database,
  filter: z.output<typeof changeQuery>,
): Promise<Page<AdminChangeView>> {
  const { actor = null, key = null, limit } = filter;
  const before = readCursor(filter, z.int()) ?? Number.MAX_SAFE_INTEGER;
  const rows = await query<Omit<AdminChangeView, 'at'> & { at: Date }>(
    db,
    `select id::float8, at, actor, action, key, job_id as "jobId", input, status, reason
     from keylane.admin_changes c
     where (?::text is null or actor = ?) and (?::text is null or key = ?) and id < ?
     order by c.id desc limit ?`,
    [actor, actor, key, key, before, limit + 1],
  );
  const views = rows.map((row) => ({ ...row, at: row.at.toISOString() }));
  return toPage(views, filter, ({ id }) => id);
}

export function adminTrailEndpoints({ db }: { db: Database }): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/admin-changes',
      summary: 'List admin changes, newest first: who, when and what',
      admin: true,
      query: changeQuery,
      reply: pageOf(adminChangeView),
      handle: ({ query }) => listChanges(db, query),
    }),
  ];
}
