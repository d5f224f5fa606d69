import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { jobFilter, MAX_COUNTED_ROWS } from '../../../shared/engine/jobs/selection';
import { time } from '../../../shared/platform/input/fields';
import { MAX_PAGE_SIZE, pageAmong, pageOf, pageQuery } from '../../../shared/platform/input/paging';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import type { ApiContext } from '../context';

const load = z.object({
  type: z.string().describe('The name of the operation.'),
  running: z.int().describe('Jobs that a worker has now.'),
  resting: z.int().describe('Jobs that wait for their next attempt.'),
  waiting: z.int().describe('The other parked jobs.'),
  heldUntil: time.nullable().describe('Set while `retryLater` with `all` lets none of them start.'),
});

const groupView = load.extend({
  group: z.string().describe('As the operation named it.'),
  oldestAcceptedAt: time.describe('When the oldest of its jobs was accepted.'),
});

const taskView = load.extend({
  concurrency: z.int().describe('The most that run at once in each worker.'),
  groupConcurrency: z.int().optional().describe('The most of one group that run at once.'),
  rateLimit: z
    .object({
      count: z.number().describe('The most starts.'),
      perMs: z.number().describe('In any period of this length.'),
      perGroup: z.boolean().optional().describe('Whether each group has this limit for itself.'),
    })
    .optional()
    .describe('If it has one.'),
  starts: z.int().describe('Starts that count against the rate limit now, over all groups.'),
  openBreakers: z.int().describe('The most groups whose breaker is open in any one worker.'),
  served: z.boolean().describe('Whether a running worker has the task.'),
});

export type GroupView = z.output<typeof groupView>;
export type TaskView = z.output<typeof taskView>;

// Only the first job of an entry can be running or resting.
const COUNTS = `count(*) filter (where state = 'claimed')::integer as running,
  count(*) filter (where state = 'resting')::integer as resting,
  coalesce(sum(jobs - (state in ('claimed', 'resting'))::integer), 0)::integer as waiting`;

const heldUntil = (tenant: string): string => `(select max(until) from keylane.task_starts s
  where s.type = w.type and s.tenant = ${tenant} and starts is null and until > now()) as "heldUntil"`;

type Stored<View> = Omit<View, 'heldUntil' | 'oldestAcceptedAt'> & { heldUntil: Date | null };

async function listGroups(
  db: Database,
  filter: { type?: string; group?: string },
): Promise<GroupView[]> {
  const { type = null, group = null } = filter;
  const rows = await query<Stored<GroupView> & { oldest: Date }>(
    db,
    `select w.*, ${heldUntil('w."group"')} from (
       select type, tenant as "group", min(accepted_at) as oldest, ${COUNTS}
       from (select * from keylane.waiting
             where tenant <> '' and keys <> '{}' and type = coalesce(?, type) and tenant = coalesce(?, tenant)
             limit ${MAX_COUNTED_ROWS}) counted
       group by 1, 2 order by sum(jobs) desc, 1, 2 limit ${MAX_PAGE_SIZE}) w
     order by running + resting + waiting desc, type, "group"`,
    [type, group],
  );
  return rows.map(({ oldest, heldUntil, ...row }) => ({
    ...row,
    oldestAcceptedAt: oldest.toISOString(),
    heldUntil: heldUntil?.toISOString() ?? null,
  }));
}

/** The limits are those of this API's own definitions, since workers do not publish theirs. */
async function listTasks({ db, operations, presence }: ApiContext): Promise<TaskView[]> {
  const types = operations.own
    .map(({ name }) => name)
    .filter((type) => operations.taskOf({ type }));
  const rows = await query<Stored<z.output<typeof load>> & { starts: number }>(
    db,
    `with counts as (
       select type, ${COUNTS}
       from (select * from keylane.waiting where type = any(?::text[]) limit ${MAX_COUNTED_ROWS}) counted group by 1)
     select w.type, coalesce(running, 0) as running, coalesce(resting, 0) as resting,
       coalesce(waiting, 0) as waiting, ${heldUntil("''")},
       (select coalesce(sum(starts), 0)::integer from keylane.task_starts s
        where s.type = w.type and until > now()) as starts
     from unnest(?::text[]) w(type) left join counts using (type) order by w.type`,
    [types, types],
  );
  return rows.map((row) => {
    const { concurrency = 0, groupConcurrency, rateLimit } = operations.taskOf(row) ?? {};
    const open = presence.members.map(({ work }) => work?.openBreakers[row.type] ?? 0);
    return {
      ...{ ...row, concurrency, groupConcurrency, rateLimit },
      heldUntil: row.heldUntil?.toISOString() ?? null,
      openBreakers: Math.max(0, ...open),
      served: presence.isServed(row.type),
    };
  });
}

export function taskEndpoints(api: ApiContext): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/tasks',
      summary: 'List your types of task, with their limits and how many run or wait',
      admin: true,
      query: pageQuery,
      reply: pageOf(taskView),
      handle: async ({ query }) => pageAmong(await listTasks(api), query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/groups',
      summary: `List the ${MAX_PAGE_SIZE} groups that have the most parked jobs`,
      admin: true,
      query: pageQuery.extend(jobFilter.omit({ key: true }).shape),
      reply: pageOf(groupView),
      handle: async ({ query }) => pageAmong(await listGroups(api.db, query), query),
    }),
  ];
}
