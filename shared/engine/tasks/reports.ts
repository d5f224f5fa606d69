import type { Statement } from '../../platform/postgres/connect';
import { writeRows } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import { jobOf } from '../batches/decide';
import { IDLE_TIMEOUT_MS } from '../batches/fence';
import { endingOfRepeat, EXPIRED, recordOf } from '../batches/outcomes';
import type { BatchParts } from '../batches/parts';
import type { JobRecord } from '../jobs/records';
import { fromStored, insertRecords } from '../jobs/records';
import type { Presence } from '../membership/presence';
import type { DecidedJob, JobEnding } from '../operations/operation';
import { reject } from '../operations/outcome';
import { unparkJobs } from '../parking/writes';
import type { TaskReport } from '../scheduling/ports';
import { addTimers } from '../timers/writes';
import type { Withdrawal } from '../withdrawal/withdraw';

/** A task's row, locked. */
interface Held {
  id: string;
  claim: string | null;
  stopWith: Withdrawal | null;
  expired: boolean | null;
  sequence: number;
}

interface Begun {
  held: Held[];
  /** Jobs already settled under one of the ids or idempotency keys. */
  known: JobRecord[];
}

/** A failure shows that the task does not kill its worker. One that is given back shows nothing. */
const PUT_BACK = `
  update keylane.parked p set claim = null, error = r.error, tries = tries + (r.error is not null)::integer,
    not_before = now() + coalesce("inMs", 0) * interval '1 millisecond',
    started_by = case when r.error is null then array_remove(started_by, worker) else '{}' end
  from json_to_recordset(?) as r(id uuid, error text, "inMs" float8), (select ?::text) w(worker)
  where p.id = r.id and p.id = any(?::uuid[])`;

function stopEnding({ stopWith, expired }: Held): JobEnding | undefined {
  if (!stopWith) return expired ? EXPIRED : undefined;
  const { reason, error } = stopWith.outcome as { reason: string; error: string };
  return stopWith.status === 'failed' ? { status: 'failed', error } : reject(reason);
}

function writesOf(
  parts: BatchParts,
  worker: string,
  reports: TaskReport[],
  { held, known }: Begun,
): { records: JobRecord[]; writes: Statement[] } {
  const rows = new Map(held.map((row) => [row.id, row]));
  const settled = new Set(known.map(({ id }) => id));
  const byKey = new Map(known.map((record) => [record.idempotency, fromStored(record)]));
  const decidedAt = new Date();
  const records: JobRecord[] = [];
  const decided: DecidedJob[] = [];
  const leaving: TaskReport[] = [];
  const staying: { id: string }[] = [];
  for (const report of reports) {
    const { task, ending: own, retry } = report;
    const { id, idempotency, actor } = task;
    const row = rows.get(id);
    if (row?.claim !== task.claim) continue;
    if (settled.has(id)) {
      leaving.push({ task });
      continue;
    }
    const earlier = idempotency ? byKey.get(idempotency) : undefined;
    // Work that was done is recorded as done, whatever came meanwhile.
    const stop = own && own.status !== 'failed' ? undefined : stopEnding(row);
    const ending = stop ?? own ?? (earlier && endingOfRepeat(task, earlier));
    if (!ending) {
      staying.push({ id, ...retry });
      continue;
    }
    const job = jobOf(task, false, row.sequence, decidedAt);
    const record = recordOf(task, { job, ending }, earlier ? undefined : idempotency);
    if (stop) record.withdrawn = true;
    if (record.idempotency) byKey.set(idempotency, record);
    records.push(record);
    if (ending === own) decided.push({ job, ending, actor });
    leaving.push(ending === own ? report : { task });
  }
  const writes = [
    ...insertRecords(records),
    ...(decided.length > 0 ? parts.recordBatch(decided) : []),
    ...addTimers(leaving.flatMap(({ followUps = [] }) => followUps)),
    ...unparkJobs(leaving.map(({ task }) => task.id)),
    ...writeRows(
      PUT_BACK,
      staying,
      worker,
      staying.map(({ id }) => id),
    ),
  ];
  return { records, writes };
}

/** One transaction of two round trips. A report whose claim is lost changes nothing. */
export async function recordReports(
  parts: BatchParts,
  { id: worker, binding }: Presence,
  reports: TaskReport[],
): Promise<JobRecord[]> {
  const ids = reports.map(({ task }) => task.id);
  const idempotencies = reports.flatMap(({ task }) => task.idempotency ?? []);
  const connection = await Connection.acquire(parts.db);
  try {
    const [, result] = await connection.sendAll([
      'begin isolation level read committed',
      {
        sql: 'select keylane.begin_reports(?, ?, ?, ?) as begun',
        values: [binding.queues ?? null, ids, idempotencies, IDLE_TIMEOUT_MS],
      },
    ]);
    const [{ begun }] = result?.rows as [{ begun: Begun }];
    const { records, writes } = writesOf(parts, worker, reports, begun);
    await connection.sendAll([...writes, 'COMMIT']);
    await connection.release();
    return records;
  } catch (error) {
    await connection.release('rollback');
    throw error;
  }
}
