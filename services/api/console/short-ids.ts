import { query } from '../../../shared/platform/postgres/connect';
import type { ApiContext } from '../context';

/** No index has the end of an id, so only this many of the newest of each kind are read. */
const ROWS_READ = 100_000;
const MAX_MATCHES = 5;

const NEWEST_JOB_IDS = [
  'select id from keylane.jobs order by finished_at desc',
  `select id from keylane.jobs where status = 'failed' order by sequence desc`,
  'select id from keylane.waiting_jobs order by id desc',
  'select id from keylane.timers order by position desc',
];

export const NO_ID_ENDS_SO = `No id among the newest ${ROWS_READ.toLocaleString('en')} of each kind ends so. A whole id has 36 characters.`;

/** The console shows an id as its last eight digits, after an ellipsis that may not have been copied. */
export function idEndIn(text: string): string | undefined {
  return /^\(?(?:…|\.{3})?([\da-f]{8})\)?$/i.exec(text)?.[1]?.toLowerCase();
}

export async function findIdsByEnd({ db, features }: ApiContext, end: string): Promise<string[]> {
  const sources = [...NEWEST_JOB_IDS, ...features.flatMap(({ newestIds = [] }) => newestIds)];
  const rows = await query<{ id: string }>(
    db,
    `select distinct id from (${sources.map((sql) => `(${sql} limit ${ROWS_READ})`).join(' union all ')}) newest
     where id::text like ? limit ${MAX_MATCHES}`,
    [`%${end}`],
  );
  return rows.map(({ id }) => id);
}
