import { z } from 'zod';
import { time } from '../../platform/input/fields';
import type { Page, PageQuery } from '../../platform/input/paging';
import { readCursor, toPage } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { JobView, QueuedJob } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { fromStored, viewOf } from '../jobs/records';
import type { Family } from '../routing/lanes';

/** The keys that are refused by name. Any beyond these count towards their family's limit. */
const MAX_FULL_KEYS = 100;

const PARKED_JOB = `
  select json_strip_nulls(json_build_object('key', head.key, 'error', head.error))
      as "waitingFor", head.ahead::integer, p.type, p.request->'keys'->>0 as key, p.accepted_at as "acceptedAt",
    p.expires_at as "expiresAt", case when p.claim is not null and p.not_before > now() then true end as running,
    case when p.not_before is not null then nullif(p.tries, 0) end as "failedAttempts",
    case when p.claim is null and p.not_before > now() then p.not_before end as "retryAt"
  from keylane.parked p, lateral (
    select k.key, first.error, max(k.turn - f.turn) over () as ahead
    from keylane.parked_keys k,
      lateral (select position, turn from keylane.parked_keys
               where family = k.family and key = k.key order by position limit 1) f,
      lateral (select error from keylane.parked where position = f.position offset 0) first
    where k.position = p.position order by first.error is null, f.position limit 1) head
  where p.id = wanted.id`;

const SCHEDULED_JOB = `
  select 0 as ahead, request->>'type' as type, request->'keys'->>0 as key, run_at as "runAt",
    coalesce(to_timestamp((request->>'acceptedAt')::float8 / 1000), run_at) as "acceptedAt",
    to_timestamp((request->>'expiresAt')::float8 / 1000) as "expiresAt"
  from keylane.timers where id = wanted.id`;

const TIMES = ['acceptedAt', 'runAt', 'expiresAt', 'retryAt'] as const;

/** Jobs that PostgreSQL holds. One statement, so that a job which moves meanwhile is not missed. */
export async function findStoredJobs(
  db: Database,
  ids: string[],
): Promise<(JobView | undefined)[]> {
  const rows = await query<{
    id: string;
    record: JobRecord | null;
    queued: Omit<QueuedJob, 'id' | 'status'> | null;
  }>(
    db,
    `select wanted.id, to_json(j) as record,
       case when j.id is null then json_strip_nulls(coalesce(
         (select to_json(job) from (${PARKED_JOB}) job),
         (select to_json(job) from (${SCHEDULED_JOB}) job))) end as queued
     from unnest(?::uuid[]) wanted(id)
     left join lateral (select * from keylane.jobs where id = wanted.id offset 0) j on true`,
    [ids],
  );
  const jobs = new Map<string, JobView>();
  for (const { id, record, queued } of rows) {
    if (record) jobs.set(id, viewOf(fromStored(record)));
    else if (queued) {
      for (const name of TIMES)
        if (queued[name]) queued[name] = new Date(queued[name]).toISOString();
      jobs.set(id, { id, status: 'queued', ...queued });
    }
  }
  return ids.map((id) => jobs.get(id));
}

export const parkedKeyView = z
  .object({
    family: z.string().describe('The set of lanes that the key belongs to, such as `sales`.'),
    key: z.string().describe('What the jobs contend for.'),
    jobs: z.int().describe('How many are parked on it.'),
    jobId: z.uuid().describe('The first of them.'),
    type: z.string().describe('The operation of the first.'),
    lane: z.string().describe('The lane of the first.'),
    acceptedAt: time.describe('When the first was accepted.'),
    error: z
      .string()
      .nullable()
      .describe('Why the first cannot end. Null while it runs, or waits behind another key.'),
  })
  .meta({ title: 'ParkedKey' });

export type ParkedKey = z.output<typeof parkedKeyView>;

/** By family and key. */
export async function listParkedKeys(
  db: Database,
  page: PageQuery & { stuck?: boolean },
): Promise<Page<ParkedKey>> {
  const [family, key] = readCursor(page, z.tuple([z.string(), z.string()])) ?? ['', ''];
  const rows = await query<Omit<ParkedKey, 'acceptedAt'> & { acceptedAt: Date }>(
    db,
    `select family, key, jobs, id as "jobId", type, lane, accepted_at as "acceptedAt", error
     from (select family, key, count(*)::integer as jobs, min(position) as first
           from keylane.parked_keys where (family, key) > (?, ?) group by 1, 2 order by 1, 2) k,
       lateral (select * from keylane.parked where position = k.first offset 0) p
     where error is not null or not ? order by family, key limit ?`,
    [family, key, page.stuck ?? false, page.limit + 1],
  );
  const keys = rows.map((row) => ({ ...row, acceptedAt: row.acceptedAt.toISOString() }));
  return toPage(keys, page, (row) => [row.family, row.key]);
}

export interface LaneParking {
  name: string;
  paused: boolean;
  parked: number;
  firstId: string | null;
  firstAcceptedAt: Date | null;
  blockedBy: { jobId: string; key: string; error: string } | null;
}

/** What PostgreSQL holds of each lane. */
export function readLaneParking(db: Database): Promise<LaneParking[]> {
  return query(
    db,
    `select name, paused, first.id as "firstId", first.accepted_at as "firstAcceptedAt",
       (select count(*)::integer from keylane.parked where lane = name) as parked,
       (select json_build_object('jobId', id, 'key', request->'keys'->>0, 'error', error)
        from keylane.parked where lane = name and error is not null
        order by position limit 1) as "blockedBy"
     from keylane.lanes left join lateral (
       select id, accepted_at from keylane.parked where lane = name order by position limit 1
     ) first on true`,
  );
}

/** What intake must refuse, because too many of its jobs are parked. */
export interface FullKeys {
  keys: string[];
  /** The family as a whole. */
  all: boolean;
}

/** Each key may hold `limit` jobs, and the other keys together as many as the family's lanes. */
export async function findFullKeys(
  db: Database,
  family: Family,
  limit: number,
  laneCount: number,
): Promise<FullKeys> {
  const [full] = await query<FullKeys>(
    db,
    `with counts as materialized (
       select key, count(*) as jobs from keylane.parked_keys where family = ? group by 1),
     full_keys as (select * from counts where jobs >= ? order by jobs desc limit ${MAX_FULL_KEYS})
     select array(select key from full_keys) as keys,
       coalesce((select sum(jobs) from counts where key not in (select key from full_keys)), 0) >= ? as all`,
    [family.name, limit, limit * laneCount],
  );
  return full as FullKeys;
}
