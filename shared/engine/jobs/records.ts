import type { Database, Sql, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import type { AsSent, FinalJob } from './job';

/** A row of keylane.jobs. */
export interface JobRecord {
  id: string;
  sequence: number;
  accepted_at: string;
  finished_at: string;
  idempotency?: string | null;
  type: string;
  key: string;
  keys?: string[] | null;
  status: FinalJob['status'];
  /** `{ result }`, `{ reason, ...details }` or `{ error }`. */
  outcome: Record<string, unknown>;
  /** Kept only for a failed job, so that the job can be resubmitted. */
  input?: unknown;
  meaning?: string | null;
  version?: string | null;
  /** The job was cancelled, was failed by an admin, or has expired. Its operation did not decide it. */
  withdrawn?: boolean | null;
  tenant?: string | null;
  as_sent?: AsSent | null;
  /** The job was withdrawn in its lane, and the record has only what its note said. See `completeRecord`. */
  incomplete?: boolean | null;
  /** The job's `onFailure` is yet to be called, or has enqueued jobs. Resubmitting the job needs `force`. */
  compensated?: boolean | null;
}

/** Converts a record's times to UTC. PostgreSQL writes them in the time zone of the connection. */
export function fromStored(record: JobRecord): JobRecord {
  return {
    ...record,
    accepted_at: new Date(record.accepted_at).toISOString(),
    finished_at: new Date(record.finished_at).toISOString(),
  };
}

export function viewOf(record: JobRecord): FinalJob {
  return {
    id: record.id,
    type: record.type,
    key: record.key,
    keys: record.keys ?? undefined,
    group: record.tenant ?? undefined,
    status: record.status,
    sequence: record.sequence,
    ...record.outcome,
    acceptedAt: record.accepted_at,
    finishedAt: record.finished_at,
  } as FinalJob;
}

export function insertRecords(records: JobRecord[]): Statement[] {
  return writeRows('select keylane.record_jobs(?)', records);
}

/** Finds records by id or by idempotency key. It gives one answer for each value, in the same order. */
export async function findRecords(
  db: Sql,
  column: 'id' | 'idempotency',
  values: string[],
): Promise<(JobRecord | undefined)[]> {
  const list = `{${values.join()}}`;
  const [{ found }] = (await query(
    db,
    'select keylane.find_jobs(?, ?) as found',
    column === 'id' ? [list, '{}'] : ['{}', list],
  )) as unknown as [{ found: JobRecord[] }];
  const records = found.map(fromStored);
  const byValue = new Map(records.map((record) => [record[column], record]));
  return values.map((value) => byValue.get(value));
}

/** Deletes at most `limit` jobs that finished before the given time, and says how many. */
export async function deleteRecords(db: Database, before: Date, limit: number): Promise<number> {
  const [pruned] = await query<{ count: number }>(
    db,
    `with gone as (
       delete from keylane.jobs where id = any(array(
         select id from keylane.jobs where finished_at < ? order by finished_at limit ?))
       returning finished_at)
     update keylane.deployment
     set pruned_through = greatest(pruned_through, (select max(finished_at) from gone))
     where exists (select from gone) returning (select count(*)::integer from gone)`,
    [before, limit],
  );
  return pruned?.count ?? 0;
}
