import { z } from 'zod';
import type { Page, PageQuery } from '../../platform/input/paging';
import { readCursor, toPage } from '../../platform/input/paging';
import type { Database, Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

export const jobStates = z
  .enum(['failed', 'parked', 'scheduled'], { error: 'must be failed, parked or scheduled' })
  .describe(
    '`parked` is every job in the waiting table. Jobs that are still in a lane are in none of these.',
  );

const EMPTY = 'must not be empty; leave it out to match any';

export const jobFilter = z.strictObject({
  type: z.string().trim().min(1, EMPTY).optional().describe('Only jobs of this operation.'),
  group: z.string().min(1, EMPTY).optional().describe('Only jobs of this group.'),
  key: z.string().min(1, EMPTY).optional().describe('Only jobs that have this key.'),
});

export type JobState = z.output<typeof jobStates>;
export type JobFilter = z.output<typeof jobFilter>;

/** Counting stops here, so that it stays quick behind any backlog. */
export const MAX_COUNTED_ROWS = 200_000;

/** The pieces of SQL that select the jobs of one state. */
interface Source {
  from: string;
  /** Added to `from` to get one row for each job, if a row of `from` holds several jobs. */
  expand?: string;
  /** Two expressions by which the jobs are sorted. A page's cursor holds their values. */
  place: [a: string, b: string];
  type: string;
  group: string;
  keys: string;
  jobs?: string;
}

const SOURCES: Record<JobState, Source> = {
  failed: {
    from: `(select * from keylane.jobs where status = 'failed') j`,
    place: ['sequence', '0::bigint'],
    type: 'type',
    group: 'tenant',
    keys: 'array[key] || array(select json_array_elements_text(keys))',
  },
  parked: {
    from: `(select * from keylane.waiting where keys <> '{}') j`,
    expand:
      ', unnest(ids) id, lateral (select place from keylane.waiting_jobs w where w.id = id.id) w',
    place: ['position', 'place::bigint'],
    type: 'type',
    group: `nullif(tenant, '')`,
    keys: 'keys::text[]',
    jobs: 'jobs',
  },
  scheduled: {
    from: `(select *, (extract(epoch from coalesce(set_aside_from, run_at)) * 1e6)::bigint as due
            from keylane.timers where request->>'internal' is null or request->>'version' is not null) j`,
    place: ['due', 'position'],
    type: `request->>'type'`,
    group: `request->>'group'`,
    keys: `array(select json_array_elements_text(request->'keys'))`,
  },
};

function conditionsOf(source: Source, { type, group, key }: JobFilter): Statement {
  const given = [
    [`${source.type} = ?`, type],
    [`${source.group} = ?`, group],
    [`? = any(${source.keys})`, key],
  ].filter(([, value]) => value !== undefined);
  return {
    sql: ['true', ...given.map(([sql]) => sql)].join(' and '),
    values: given.map(([, value]) => value),
  };
}

const place = z.tuple([z.int(), z.int()]);

export interface Selection extends JobFilter, PageQuery {
  state: JobState;
  newestFirst: boolean;
  /** Only failed jobs up to this `sequence`. */
  upTo?: number;
}

/** The ids of the jobs that match, a page at a time. */
export async function selectJobs(db: Database, selection: Selection): Promise<Page<string>> {
  const { state, newestFirst, upTo = Number.MAX_SAFE_INTEGER, limit } = selection;
  const source = SOURCES[state];
  const [a, b] = source.place;
  const where = conditionsOf(source, selection);
  const [beyond, order] = newestFirst ? ['<', 'desc'] : ['>', 'asc'];
  const after = readCursor(selection, place) ?? [newestFirst ? Number.MAX_SAFE_INTEGER : -1, 0];
  const rows = await query<{ id: string; place: number[] }>(
    db,
    `select ${source.expand ? 'id.id' : 'id'}, json_build_array(${a}, ${b}) as place from ${source.from} ${source.expand ?? ''}
     where ${where.sql} and ${a} <= ? and ${a} ${beyond}= ? and (${a}, ${b}) ${beyond} (?, ?)
     order by ${a} ${order}, ${b} ${order} limit ?`,
    [...where.values, upTo, after[0], ...after, limit + 1],
  );
  const { data, nextCursor } = toPage(rows, selection, (row) => row.place);
  return { data: data.map(({ id }) => id), nextCursor };
}

export const jobCounts = z.object({
  total: z.int().describe('How many jobs match.'),
  isExact: z
    .boolean()
    .describe('False if there were too many to count. The numbers are then too low.'),
  data: z
    .array(
      z.object({
        type: z.string().describe('The name of the operation.'),
        group: z.string().nullable().describe('Null for jobs that have none.'),
        count: z.int().describe('How many of them match.'),
      }),
    )
    .describe('The 100 largest counts, the largest first.'),
});

export async function countJobs(
  db: Database,
  state: JobState,
  filter: JobFilter,
): Promise<z.output<typeof jobCounts>> {
  const source = SOURCES[state];
  const where = conditionsOf(source, filter);
  const rows = await query<{
    type: string;
    group: string | null;
    count: number;
    total: number;
    rows: number;
  }>(
    db,
    `select type, "group", sum(jobs)::float8 as count, sum(sum(jobs)) over ()::float8 as total, sum(count(*)) over ()::float8 as rows
     from (select ${source.type} as type, ${source.group} as "group", ${source.jobs ?? 1} as jobs
           from ${source.from} where ${where.sql} limit ${MAX_COUNTED_ROWS}) matching
     group by 1, 2 order by 3 desc, 1, 2 limit 100`,
    where.values,
  );
  const { total = 0, rows: counted = 0 } = rows[0] ?? {};
  return {
    total,
    isExact: counted < MAX_COUNTED_ROWS,
    data: rows.map(({ type, group, count }) => ({ type, group, count })),
  };
}
