import type { Database, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import { isoTime } from '../jobs/times';
import type { Family } from '../routing/lanes';
import type { LaneJob, ParkedJob } from '../scheduling/ports';

const PARK = `
  with added as (
    insert into keylane.parked (id, lane, type, accepted_at, bytes, request, error, expires_at, idempotency)
    select id, lane, type, "acceptedAt", octet_length(request::text), request, error, "expiresAt", idempotency
    from json_to_recordset(?)
      as job(id uuid, lane text, type text, "acceptedAt" timestamptz, request json, error text,
             "expiresAt" timestamptz, idempotency uuid)
    returning position, request->'keys' as keys
  ), lines as materialized (
    -- The last turn is read once a key. Read for each job, it would step over all those just added.
    select family, key, array_agg(position order by position) as positions, coalesce((
      select turn from keylane.parked_keys k where k.family = f.family and k.key = named.key
      order by k.position desc limit 1), 0) as last
    from added, json_array_elements_text(keys) named(key), (select ?::text) f(family)
    group by family, key)
  insert into keylane.parked_keys (family, key, position, turn)
  select family, key, position, last + n from lines, unnest(positions) with ordinality job(position, n)`;

/** The caller holds the stripes of the jobs' keys, so positions on a key rise in commit order. */
export function parkJobs(
  family: Family,
  jobs: LaneJob[],
  errorOf: (job: LaneJob) => string | undefined,
): Statement[] {
  const rows = jobs.map((job) => {
    const { lane, ...request } = job;
    return {
      id: job.id,
      lane,
      type: job.type,
      acceptedAt: isoTime(job.acceptedAt),
      request,
      error: errorOf(job),
      expiresAt: job.expiresAt === undefined ? undefined : isoTime(job.expiresAt),
      idempotency: job.task && job.idempotency,
    };
  });
  return writeRows(PARK, rows, family.name);
}

export function unparkJobs(ids: string[]): Statement[] {
  return ids.length > 0 ? [{ sql: 'select keylane.unpark(?)', values: [`{${ids.join()}}`] }] : [];
}

/** Skips a row that another worker is running, which will say for itself how that ends. */
const FREE_ROW = `position = (select position from keylane.parked where position = ? for update skip locked)`;

/** A job that was cancelled or expired during its try is not stuck, and leaves instead. */
export async function markStuck(
  db: Database,
  { id, position }: Pick<ParkedJob, 'id' | 'position'>,
  error: string,
  retryInMs: number,
): Promise<boolean> {
  await query(db, 'select keylane.unpark_withdrawn(?)', [id]);
  const marked = await query(
    db,
    `update keylane.parked set error = ?, tries = tries + 1, started_by = '{}',
       retry_at = now() + ? * interval '1 millisecond' where ${FREE_ROW} returning 1`,
    [error, retryInMs, position],
  );
  return marked.length > 0;
}

/** Gives how many other workers started the job and never said how it went. */
export async function markStarted(db: Database, position: number, worker: string): Promise<number> {
  const [row] = await query<{ deaths: number }>(
    db,
    `update keylane.parked set started_by = array_remove(started_by, ?) || ?::text
     where ${FREE_ROW} returning cardinality(started_by) - 1 as deaths`,
    [worker, worker, position],
  );
  return row?.deaths ?? 0;
}
