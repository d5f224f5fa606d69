import type { Transaction } from '../postgres/connect';
import { writeRows } from '../postgres/connect';

export const DELIVERY_KINDS = ['email', 'sms', 'webhook'] as const;

export interface NewDelivery {
  id: string;
  jobId: string;
  verificationId?: string;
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

/** Commits with the jobs that caused the deliveries, or not at all. */
export function stageDeliveries(trx: Transaction, deliveries: NewDelivery[]): Promise<void> {
  return writeRows(
    trx,
    `insert into keylane.outbox (id, job_id, verification_id, kind, queue, target, payload,
       created_at, expires_at, error, status, finished_at)
     select *, case when error is null then 'queued' else 'failed' end,
       case when error is not null then now() end
     from json_to_recordset(?) as d(id uuid, "jobId" uuid, "verificationId" uuid, kind text,
       queue text, target text, payload text, "createdAt" timestamptz, "expiresAt" timestamptz,
       error text)`,
    deliveries,
  );
}
