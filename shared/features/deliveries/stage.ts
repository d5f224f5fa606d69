import type { Submission } from '../../engine/operations/submission';
import { backgroundFamily } from '../../engine/routing/lanes';
import type { JobToEnqueue } from '../../engine/waiting/enqueue';
import { enqueueSubmissions, submissionFor } from '../../engine/waiting/enqueue';
import type { Statement } from '../../platform/postgres/connect';
import { writeRows } from '../../platform/postgres/connect';
import type { Trace } from '../../platform/tracing/tracing';
import { taskTypeOf } from './provider';

export const DELIVERY_KINDS = ['email', 'sms', 'webhook'] as const;

export interface NewDelivery extends Trace {
  id: string;
  jobId: string;
  /**
   * The id of what the delivery is about, such as a verification. A feature finds its deliveries by
   * this.
   */
  subjectId?: string;
  kind: (typeof DELIVERY_KINDS)[number];
  /**
   * Names the destination, and so the type of the task. Only workers that have the destination run
   * that type.
   */
  queue: string;
  target: string;
  payload: string;
  createdAt: Date;
  expiresAt: Date;
  /** Why the delivery can never be sent. With this, it is stored as failed and gets no task. */
  error?: string;
}

export function deliveryJob(queue: string): JobToEnqueue['operation'] {
  return { name: taskTypeOf(queue), family: backgroundFamily, keys: () => [], cancellable: false };
}

/**
 * Makes a new task for each delivery. The caller must store the task's id in the delivery's row,
 * because a task sends nothing unless the row names it.
 */
export function tasksFor(
  deliveries: Pick<NewDelivery, 'id' | 'queue' | 'expiresAt'>[],
): Submission[] {
  return deliveries.map(({ id, queue, expiresAt }) =>
    submissionFor({ operation: deliveryJob(queue), input: { id }, expiresAt }),
  );
}

/**
 * Gives the statements that store the deliveries and enqueue their tasks. A delivery that already
 * exists stays as it is, unless the new `createdAt` is later. It then starts afresh, which is how a
 * replay works.
 */
export function stageDeliveries(deliveries: NewDelivery[]): Statement[] {
  const tasks = tasksFor(deliveries);
  const rows = writeRows(
    `insert into keylane.outbox (id, job_id, subject_id, kind, queue, target, payload,
       created_at, expires_at, error, traceparent, tracestate, task_id, status, finished_at)
     select *, case when error is null then 'queued' else 'failed' end,
       case when error is not null then now() end
     from json_to_recordset(?) as d(id uuid, "jobId" uuid, "subjectId" uuid, kind text,
       queue text, target text, payload text, "createdAt" timestamptz, "expiresAt" timestamptz,
       error text, traceparent text, tracestate text, "taskId" uuid)
     on conflict (id) do update set created_at = excluded.created_at, attempts = 0,
       expires_at = excluded.expires_at, target = excluded.target, error = excluded.error,
       status = excluded.status, finished_at = excluded.finished_at, task_id = excluded.task_id
     where outbox.created_at < excluded.created_at`,
    deliveries.map((each, index) => ({ ...each, taskId: tasks[index]?.request.id })),
  );
  return [...rows, ...enqueueSubmissions(tasks.filter((_, index) => !deliveries[index]?.error))];
}

/** Ends the unsent deliveries about these subjects, so that they are neither sent nor resent. */
export function withdrawDeliveries(subjectIds: string[]): Statement[] {
  return writeRows(
    `update keylane.outbox set expires_at = least(expires_at, now()), finished_at = coalesce(finished_at, now()),
       status = case status when 'queued' then 'expired' else status end
     where subject_id = any(array(select json_array_elements_text(?)::uuid)) and status <> 'sent'`,
    subjectIds,
  );
}
