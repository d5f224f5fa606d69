import { z } from 'zod';
import type { Marks } from '../../engine/jobs/job';
import { time } from '../../platform/input/fields';
import { Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { Subject } from './subject';

const MAX_OPEN_ERASURES = 10_000;

export interface Erasure {
  id: string;
  subject: Subject;
  marks: Marks;
  requestedAt: Date;
  step: string;
  cursor: string | null;
}

/** A step is done, or is to be run again: from a cursor at once, or after a wait. */
export type Progress = 'done' | { cursor: string | null } | { waitingFor: string };

export const erasureView = z
  .object({
    id: z.uuid().describe('Read the erasure by this.'),
    status: z.enum(['running', 'done']).describe('`done` once nothing stored names the subject.'),
    requestedAt: time.describe('When it was asked for.'),
    finishedAt: time.optional().describe('Present once it is done.'),
    waitingFor: z.string().optional().describe('What holds it up.'),
  })
  .meta({ title: 'Erasure' });

export type ErasureView = z.output<typeof erasureView>;

export async function addErasure(
  db: Database,
  subject: Subject,
  marks: Marks,
  step: string,
): Promise<string> {
  const [added] = await query<{ id: string }>(
    db,
    `insert into keylane.erasures (subject, marks, step) select ?, ?, ?
     where (select count(*) from keylane.erasures where finished_at is null) < ? returning id`,
    [JSON.stringify(subject), JSON.stringify(marks), step, MAX_OPEN_ERASURES],
  );
  if (added) return added.id;
  const detail = `${MAX_OPEN_ERASURES} erasures are running. Try again later.`;
  throw new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 60 });
}

export async function readErasure(db: Database, id: string): Promise<ErasureView | undefined> {
  const [row] = await query<{
    requestedAt: Date;
    finishedAt: Date | null;
    waitingFor: string | null;
  }>(
    db,
    `select requested_at as "requestedAt", finished_at as "finishedAt", waiting_for as "waitingFor"
     from keylane.erasures where id = ?`,
    [id],
  );
  return (
    row && {
      id,
      status: row.finishedAt ? 'done' : 'running',
      requestedAt: row.requestedAt.toISOString(),
      finishedAt: row.finishedAt?.toISOString(),
      waitingFor: row.waitingFor ?? undefined,
    }
  );
}

/** The oldest that is not waiting. */
export async function nextErasure(db: Database): Promise<Erasure | undefined> {
  const [erasure] = await query<Erasure>(
    db,
    `select id, subject, marks, requested_at as "requestedAt", step, cursor from keylane.erasures
     where finished_at is null and due_at <= now() order by requested_at limit 1`,
  );
  return erasure;
}

/** With no `step`, it is finished. Does nothing if another worker has moved it on meanwhile. */
export async function moveErasure(
  db: Database,
  from: Erasure,
  {
    step,
    cursor = null,
    waitingFor,
  }: { step?: string; cursor?: string | null; waitingFor?: string },
): Promise<void> {
  await query(
    db,
    `update keylane.erasures set step = coalesce(next, step), cursor = ?, waiting_for = why,
       due_at = now() + case when why is null then '0' else interval '1 second' end,
       subject = case when next is not null then subject end, finished_at = case when next is null then now() end
     from (select ?::text as next, ?::text as why) given
     where id = ? and finished_at is null and step = ? and cursor is not distinct from ?`,
    [cursor, step ?? null, waitingFor ?? null, from.id, from.step, from.cursor],
  );
}
