import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Family } from '../routing/lanes';
import type { ParkedJob } from '../scheduling/ports';

/** A job with a handler runs alone, so this many of them a key are enough to keep it busy. */
const HANDLED_JOBS_PER_KEY = 100;
const MAX_BYTES_PER_READ = 2 * 1024 * 1024;
const MAX_STUCK_COUNTED = 100;

/** For each key of the job `p`, the parked job just before it. */
const AFTER = `
  select earlier.position from keylane.parked_keys k, lateral (
    select position from keylane.parked_keys e
    where e.family = k.family and e.key = k.key and e.position < k.position
    order by position desc limit 1) earlier
  where k.position = p.position`;

const JOB = `p.position::float8, p.lane, p.request, p.error, p.tries, array(${AFTER})::float8[] as after`;

/** Whether this worker starts the job `p`. Takes the values of `Starter`. */
const STARTS = `p.lane = any(?::text[]) and p.type = any(?::text[])
  and (p.lane = any(?::text[]) or p.type = any(?::text[]))`;

export interface Starter {
  /** The family's lanes that are not paused. */
  lanes: string[];
  types: string[];
  ownedLanes: string[];
  /** Types that it runs in any lane, because they are tasks or some other worker cannot. */
  adoptedTypes: string[];
}

function valuesOf({ lanes, types, ownedLanes, adoptedTypes }: Starter): unknown[] {
  return [lanes, types, ownedLanes, adoptedTypes];
}

type Row = Pick<ParkedJob, 'position' | 'lane' | 'tries' | 'after'> & {
  request: QueuedRequest;
  error: string | null;
};

function jobOf({ request, error, position, lane, tries, after }: Row): ParkedJob {
  return Object.assign(request, { position, lane, tries, after, error: error ?? undefined });
}

/** Steps from key to key in the index, so a key with a million jobs costs as little as one with one. */
export async function scanParkedKeys(
  db: Database,
  { name }: Family,
  after: string,
  limit: number,
): Promise<string[]> {
  const next = (from: string): string =>
    `(select k.key from keylane.parked_keys k where family = ? and k.key > ${from} order by k.key limit 1)`;
  const rows = await query<{ key: string }>(
    db,
    `with recursive keys(key) as (
       select ${next('?')} union all select ${next('keys.key')} from keys where key is not null)
     select key from keys where key is not null limit ?`,
    [name, after, name, limit],
  );
  return rows.map(({ key }) => key);
}

export interface ParkedQuery {
  keys: string[];
  linked: string[];
  starter: Starter;
  batchedTypes: string[];
  taskTypes: string[];
  limit: number;
}

// OFFSET 0 pins each plan to its index: this table goes from empty to huge faster than statistics.
export async function readParked(
  db: Database,
  { name }: Family,
  wanted: ParkedQuery,
): Promise<ParkedJob[]> {
  const firstOf = (key: string, limit: string): string => `lateral (
    select position from keylane.parked_keys where family = ? and key = ${key}
    order by position limit ${limit})`;
  const share = `greatest(least(?::integer / (select count(*) from heads),
    case when heads.type = any(?::text[]) then 1
         when heads.type <> all(?::text[]) then ${HANDLED_JOBS_PER_KEY} end), 1)`;
  const rows = await query<Row>(
    db,
    `with heads as materialized (
       select wanted.key, p.type from unnest(?::text[]) wanted(key), ${firstOf('wanted.key', '1')} head,
         lateral (select * from keylane.parked where position = head.position offset 0) p
       where p.retry_at is null and (p.not_before is null or p.not_before <= now())
         and (wanted.key = any(?::text[]) or ${STARTS} and not exists (${AFTER})))
     select ${JOB} from (
       select p.*, sum(p.bytes) over (order by p.position) - p.bytes as bytes_before
       from (select distinct position from heads, ${firstOf('heads.key', share)} jobs) chosen,
         lateral (select * from keylane.parked where position = chosen.position offset 0) p
     ) p where bytes_before < ${MAX_BYTES_PER_READ} order by p.position`,
    [
      wanted.keys,
      name,
      wanted.linked,
      ...valuesOf(wanted.starter),
      name,
      wanted.limit,
      wanted.taskTypes,
      wanted.batchedTypes,
    ],
  );
  return rows.map(jobOf);
}

export async function readStuck(
  db: Database,
  starter: Starter,
  running: number[],
): Promise<{ job?: ParkedJob; count: number }> {
  const [row] = await query<Row & { due: boolean; count: number }>(
    db,
    `with stuck as materialized (
       select position, retry_at from keylane.parked p where retry_at is not null and ${STARTS}
       order by retry_at limit ${MAX_STUCK_COUNTED})
     select ${JOB}, next.retry_at <= now() and next.position <> all(?::bigint[]) as due,
       (select count(*)::integer from stuck)
     from (select * from stuck order by position = any(?::bigint[]), retry_at limit 1) next
     join keylane.parked p using (position)`,
    [...valuesOf(starter), running, running],
  );
  return { job: row?.due ? jobOf(row) : undefined, count: row?.count ?? 0 };
}

export async function findParked(db: Database, ids: string[]): Promise<ParkedJob[]> {
  if (ids.length === 0) return [];
  const sql = `select ${JOB} from keylane.parked p where id = any(?::uuid[]) order by p.position`;
  return (await query<Row>(db, sql, [ids])).map(jobOf);
}
