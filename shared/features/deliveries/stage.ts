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
  /** What it is about, for the feature that staged it to find it by. */
  subjectId?: string;
  kind: (typeof DELIVERY_KINDS)[number];
  /** Only a worker that is able to deliver it serves this queue. */
  queue: string;
  target: string;
  payload: string;
  createdAt: Date;
  expiresAt: Date;
  /** Why it cannot be sent as it is; it is then failed from the start. */
  error?: string;
}

export function deliveryJob(queue: string): JobToEnqueue['operation'] {
  return { name: taskTypeOf(queue), family: backgroundFamily, keys: () => [], cancellable: false };
}

/** A new task for each delivery. Its row must be given the task's id, since any other task passes it over. */
export function tasksFor(
  deliveries: Pick<NewDelivery, 'id' | 'queue' | 'expiresAt'>[],
): Submission[] {
  return deliveries.map(({ id, queue, expiresAt }) =>
    submissionFor({ operation: deliveryJob(queue), input: { id }, expiresAt }),
  );
}

/** A delivery that is staged again stays as it is, unless a later `createdAt` starts it afresh. */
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

/** Stops what has not been sent about these subjects. */
export function withdrawDeliveries(subjectIds: string[]): Statement[] {
  return writeRows(
    `update keylane.outbox set expires_at = least(expires_at, now()), finished_at = coalesce(finished_at, now()),
       status = case status when 'queued' then 'expired' else status end
     where subject_id = any(array(select json_array_elements_text(?)::uuid)) and status <> 'sent'`,
    subjectIds,
  );
}
