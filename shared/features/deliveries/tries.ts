import type { DecidedJob } from '../../engine/operations/operation';
import type { Database, Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import type { Outgoing } from './provider';
import { TASK_PREFIX } from './provider';

/** The row of a delivery that is to be tried. */
export interface Due extends Outgoing {
  attempts: number;
}

export interface FailedTry extends Pick<Due, 'id' | 'target' | 'attempts'> {
  taskId: string;
  error: string;
  isLast: boolean;
  sentTo?: string;
}

/**
 * Gives the row of each task's delivery. It gives undefined if the delivery has ended, has run out
 * of time, or now belongs to another task.
 */
export async function readDue(
  db: Database,
  tasks: { id: string; taskId: string }[],
): Promise<(Due | undefined)[]> {
  // OFFSET 0 makes PostgreSQL find the rows by id first. Otherwise it might read the whole backlog
  // by status.
  const rows = await Connection.using(db, (sql) =>
    query<Due & { taskId: string }>(
      sql,
      `select id, task_id as "taskId", attempts, target, payload, expires_at as "expiresAt", traceparent, tracestate
       from (select * from keylane.outbox where id = any(?::uuid[]) offset 0) named
       where status = 'queued' and expires_at > now()`,
      [tasks.map(({ id }) => id)],
    ),
  );
  const byTask = new Map(rows.map((row) => [row.taskId, row]));
  return tasks.map(({ taskId }) => byTask.get(taskId));
}

/**
 * An error may quote the address. So the error is not stored if an erasure has changed the row's
 * target since the try began.
 */
export async function recordFailures(db: Database, tries: FailedTry[]): Promise<void> {
  await query(
    db,
    `update keylane.outbox o set attempts = t.attempts, target = coalesce("sentTo", o.target),
       error = case when o.target = t.target then t.error else o.error end,
       status = case when "isLast" then 'failed' else 'queued' end, finished_at = case when "isLast" then now() end
     from json_to_recordset(?) as t(id uuid, "taskId" uuid, target text, attempts integer, error text, "isLast" boolean,
       "sentTo" text)
     where o.id = any(?::uuid[]) and o.id = t.id and task_id = "taskId" and finished_at is null`,
    [JSON.stringify(tries), tries.map(({ id }) => id)],
  );
}

/**
 * Gives the statement that marks deliveries as sent, for the transaction that ends their tasks. A
 * message that went out is marked as sent even if it expired or was withdrawn meanwhile.
 */
export function recordSent(decided: DecidedJob[]): Statement[] {
  const sent = decided.flatMap(({ job, ending }) =>
    job.type.startsWith(TASK_PREFIX) && ending.status === 'succeeded' && 'id' in ending.result
      ? (ending.result as { id: string })
      : [],
  );
  return writeRows(
    `update keylane.outbox o set status = 'sent', attempts = s.attempts, error = null, finished_at = now(),
       target = coalesce("sentTo", o.target)
     from json_to_recordset(?) as s(id uuid, attempts integer, "sentTo" text) where o.id = any(?::uuid[]) and o.id = s.id`,
    sent,
    sent.map(({ id }) => id),
  );
}

/**
 * Gives the statement that fails the deliveries whose tasks have failed, for example because their workers
 * kept dying. Such a delivery would otherwise stay queued with no task to send it, and could not be resent.
 */
export function recordAbandoned(decided: DecidedJob[]): Statement[] {
  const failed = decided.flatMap(({ job, ending }) =>
    job.type.startsWith(TASK_PREFIX) && ending.status === 'failed'
      ? { id: (job.input as { id: string }).id, taskId: job.id }
      : [],
  );
  return writeRows(
    `update keylane.outbox o set status = 'failed', finished_at = now(), error = 'Its task failed'
     from json_to_recordset(?) as f(id uuid, "taskId" uuid)
     where o.id = f.id and task_id = "taskId" and status = 'queued'`,
    failed,
  );
}
