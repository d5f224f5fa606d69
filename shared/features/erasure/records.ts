import { z } from 'zod';
import type { Subject } from '../../engine/erasure/person';
import { time } from '../../platform/input/fields';
import { Problem } from '../../platform/input/problem';
import type { Database, Statement } from '../../platform/postgres/connect';
import { query, runAll } from '../../platform/postgres/connect';

const MAX_OPEN_ERASURES = 10_000;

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

/** Stores the erasure together with its first job. */
export function addErasure(
  db: Database,
  subject: Subject,
  firstJob: (id: string) => Statement[],
): Promise<string> {
  return db.transaction(async (trx) => {
    const [added] = await query<{ id: string }>(
      trx,
      `insert into keylane.erasures (subject) select ?
       where (select count(*) from keylane.erasures where finished_at is null) < ? returning id`,
      [JSON.stringify(subject), MAX_OPEN_ERASURES],
    );
    if (!added) {
      const detail = `${MAX_OPEN_ERASURES} erasures are running. Try again later.`;
      throw new Problem(429, 'backlog_full', detail, { retryAfterSeconds: 60 });
    }
    await runAll(trx, firstJob(added.id));
    return added.id;
  });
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

export async function findOpenErasure(
  db: Database,
  id: string,
): Promise<{ subject: Subject; requestedAt: Date } | undefined> {
  const sql =
    'select subject, requested_at as "requestedAt" from keylane.erasures where id = ? and finished_at is null';
  return (await query<{ subject: Subject; requestedAt: Date }>(db, sql, [id]))[0];
}

/**
 * The erasure's own row names the person too. That name is removed last, when the erasure is done.
 */
export async function noteProgress(
  db: Database,
  id: string,
  progress: 'done' | { waitingFor?: string },
): Promise<void> {
  const [isDone, why] = progress === 'done' ? [true, null] : [false, progress.waitingFor ?? null];
  await query(
    db,
    `update keylane.erasures set waiting_for = why,
       subject = case when not done then subject end, finished_at = case when done then now() end
     from (select ?::boolean as done, ?::text as why) given
     where id = ? and finished_at is null and (done or waiting_for is distinct from why)`,
    [isDone, why, id],
  );
}
