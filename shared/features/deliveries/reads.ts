import { z } from 'zod';
import type { Presence } from '../../engine/membership/presence';
import { isId } from '../../engine/routing/ids';
import { retryTimeOf } from '../../engine/waiting/rests';
import type { Page, PageQuery } from '../../platform/input/paging';
import { readCursor, toPage } from '../../platform/input/paging';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { TASK_PREFIX, taskTypeOf } from './provider';
import type { DeliveryQuery, DeliveryTrouble, DeliveryView } from './schemas';
import { STATUSES, UNDELIVERED } from './schemas';

/**
 * Only this many of the newest deliveries are searched for trouble, so that the search stays cheap
 * with any backlog.
 */
const MAX_TROUBLED = 1000;

/**
 * An API may have other settings than the workers. So it learns from the roster, and not from its
 * own settings, which deliveries can be sent.
 */
export interface DeliveryReader {
  db: Database;
  presence: Presence;
}

type Row = Omit<DeliveryView, 'createdAt' | 'finishedAt' | 'nextTryAt' | 'stranded'> & {
  nextTryAt: Date | null;
  queue: string;
  createdAt: Date;
  finishedAt: Date | null;
};

/**
 * A failed webhook can always be resent, with a new deadline. A code is of no use after its
 * deadline.
 */
export const RESENDABLE = `status = 'failed' and (kind = 'webhook' or expires_at > now())`;

// The payload is not read as JSON, since PostgreSQL refuses some escapes that an event may hold.
const COLUMNS = `id, kind, target, job_id as "jobId", status, attempts, error,
  case when kind = 'webhook' then substring(left(payload, 1000) from '"type":"([^"]*)"') end as event,
  case when status = 'queued' then ${retryTimeOf('task_id')} end as "nextTryAt",
  ${RESENDABLE} as resendable, queue, created_at as "createdAt", finished_at as "finishedAt"`;

function viewOf(presence: Presence, { queue, ...row }: Row): DeliveryView {
  const { createdAt, finishedAt, nextTryAt } = row;
  return {
    ...row,
    stranded: row.status === 'queued' && !presence.isServed(taskTypeOf(queue)),
    nextTryAt: nextTryAt?.toISOString() ?? null,
    createdAt: createdAt.toISOString(),
    finishedAt: finishedAt?.toISOString() ?? null,
  };
}

/** Runs a statement that gives `COLUMNS`. */
async function views(
  { db, presence }: DeliveryReader,
  sql: string,
  values: unknown[],
): Promise<DeliveryView[]> {
  return (await query<Row>(db, sql, values)).map((row) => viewOf(presence, row));
}

/**
 * The list goes from the newest delivery to the oldest. The next page has the ids below this one.
 */
export function idBefore(page: PageQuery): string {
  return readCursor(page, z.string().refine(isId)) ?? 'f'.repeat(32);
}

export async function findDelivery(
  reader: DeliveryReader,
  id: string,
): Promise<DeliveryView | undefined> {
  if (!isId(id)) return undefined;
  return (await views(reader, `select ${COLUMNS} from keylane.outbox where id = ?`, [id]))[0];
}

/** Newest first. */
export async function listDeliveries(
  reader: DeliveryReader,
  filter: DeliveryQuery,
): Promise<Page<DeliveryView>> {
  const { status, jobId, limit } = filter;
  if (jobId !== undefined && !isId(jobId)) return { data: [], nextCursor: null };
  const statuses = status === 'undelivered' ? UNDELIVERED : status ? [status] : STATUSES;
  // OFFSET 0 makes PostgreSQL find the rows by job first. Otherwise it might read the whole table
  // in the order of ids.
  const source = jobId
    ? '(select * from keylane.outbox where job_id = ? offset 0) of_job'
    : 'keylane.outbox';
  const rows = await views(
    reader,
    `select ${COLUMNS} from unnest(?::text[]) wanted, lateral (
       select * from ${source} where status = wanted and id < ? order by id desc limit ?) newest
     order by id desc limit ?`,
    [statuses, ...(jobId ? [jobId] : []), idBefore(filter), limit + 1, limit + 1],
  );
  return toPage(rows, filter, ({ id }) => id);
}

/** Gives the deliveries of each subject, newest first. */
export async function deliveriesAbout(
  { db, presence }: DeliveryReader,
  subjectIds: string[],
): Promise<Map<string, DeliveryView[]>> {
  const rows = await query<Row & { subjectId: string }>(
    db,
    `select subject_id as "subjectId", ${COLUMNS} from keylane.outbox
     where subject_id = any(?::uuid[]) order by created_at desc, id desc`,
    [subjectIds],
  );
  const deliveries = new Map(subjectIds.map((id): [string, DeliveryView[]] => [id, []]));
  for (const { subjectId, ...row } of rows) deliveries.get(subjectId)?.push(viewOf(presence, row));
  return deliveries;
}

/** The endpoints and providers that deliveries are not getting through to. */
export function findDeliveryTroubles({ db, presence }: DeliveryReader): Promise<DeliveryTrouble[]> {
  const served = presence.members.flatMap(({ work }) => Object.keys(work?.operations ?? {}));
  const newest = (where: string): string =>
    `(select id, kind, target, queue, status, error, finished_at from keylane.outbox
      where ${where} order by id desc limit ${MAX_TROUBLED})`;
  return query(
    db,
    `select kind, case when kind = 'webhook' then target end as target,
       count(*) filter (where status = 'queued')::int as waiting,
       count(*) filter (where status <> 'queued')::int as "givenUp",
       bool_or(stranded) as stranded,
       (array_agg(error order by id desc) filter (where error is not null))[1] as error
     from (${newest('error is not null')} union ${newest(`status = 'queued'`)}) undelivered,
       lateral (select status = 'queued' and '${TASK_PREFIX}' || queue <> all(?::text[]) as stranded) s
     where stranded or error is not null and coalesce(finished_at, now()) > now() - interval '1 hour'
     group by 1, 2 order by 1, 2`,
    [served],
  );
}
