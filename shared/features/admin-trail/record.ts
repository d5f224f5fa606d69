import type { AdminCall } from '../../engine/endpoints/admin-call';
import type { Reply } from '../../engine/endpoints/endpoint';
import { isoTime } from '../../engine/jobs/times';
import type { Catalog } from '../../engine/operations/catalog';
import type { DecidedJob } from '../../engine/operations/operation';
import type { Stores } from '../../engine/stores/stores';
import { Problem } from '../../platform/input/problem';
import { describeError } from '../../platform/logs/logger';
import { withDeadline } from '../../platform/pacing/waits';
import type { Statement } from '../../platform/postgres/connect';
import { query, writeRows } from '../../platform/postgres/connect';

const WRITE_DEADLINE_MS = 5000;

/**
 * Gives the statement that records each admin or console job of a batch, in the batch's own
 * transaction. A batch with no such job gets no statement.
 */
export function recordAdminJobs(decided: DecidedJob[], operations: Catalog): Statement[] {
  const rows = decided
    .filter(({ job, actor }) => actor !== undefined || operations.get(job.type)?.admin)
    .map(({ job, ending, actor }) => ({
      at: isoTime(job.decidedAt),
      job_id: job.id,
      actor,
      action: job.type,
      key: job.keys[0],
      input: JSON.stringify(job.input ?? null),
      status: ending.status,
      reason: ending.status === 'rejected' ? ending.reason : undefined,
    }));
  return writeRows(
    `insert into keylane.admin_changes (at, job_id, actor, action, key, input, status, reason)
     select at, job_id, actor, action, key, input::json, status, reason
     from json_to_recordset(?) as c(at timestamptz, job_id uuid, actor text, action text, key text,
       input text, status text, reason text)`,
    rows,
  );
}

/**
 * Records an admin request that is not a job. The row is written before the request is carried out,
 * so that no change is ever made without a row.
 */
export async function recordAdminCall(
  { db, log }: Pick<Stores, 'db' | 'log'>,
  { actor, action, input, note }: AdminCall,
  answer: () => Promise<Reply>,
): Promise<Reply> {
  const inserting = query<{ id: string }>(
    db,
    `insert into keylane.admin_changes (at, actor, action, input, status)
     values (now(), ?, ?, ?, 'started') returning id`,
    [actor, action, JSON.stringify(input)],
  );
  const [row] = await withDeadline(inserting, WRITE_DEADLINE_MS, 'PostgreSQL');
  const finish = (refusal?: string): Promise<unknown> => {
    const { id = null, key = null, type } = note.job ?? {};
    const status = refusal ? 'rejected' : 'succeeded';
    return query(
      db,
      `update keylane.admin_changes set status = ?, reason = ?, job_id = ?, key = ?,
         input = coalesce(?, input) where id = ?`,
      [status, refusal ?? null, id, key, type ? JSON.stringify({ ...input, type }) : null, row?.id],
    ).catch((error) => log.warn({ error: describeError(error) }, 'An admin change stays started'));
  };
  try {
    const reply = await answer();
    await finish(note.refusal);
    return reply;
  } catch (error) {
    // After any other error the change may or may not have been made.
    if (error instanceof Problem && error.status < 500) await finish(error.code);
    throw error;
  }
}
