import type { FeatureParts } from '../../engine/deployment/feature';
import { CANCELLED, withdraw } from '../../engine/withdrawal/withdraw';
import { query } from '../../platform/postgres/connect';
import type { Erasure, Progress } from './records';
import { needlesOf, scrubJson } from './subject';

const ROWS_PER_STEP = 5000;
/** Rows fetched in one step. Each may hold a megabyte. */
const MAX_MATCHES = 25;

/**
 * A scheduled job would write the subject again, and cannot be run without it, so it is cancelled.
 * One that is due is waited for, like any job that was accepted before the request.
 */
export async function cancelScheduledJobs(
  parts: FeatureParts,
  { subject, cursor }: Erasure,
): Promise<Progress> {
  const [page] = await query<{
    last: string | null;
    found: { id: string; request: string; due: boolean }[];
  }>(
    parts.db,
    `with page as materialized (
       select id, request::text, run_at <= now() as due from keylane.timers
       where ?::uuid is null or id > ?::uuid order by id limit ${ROWS_PER_STEP})
     select (select id from page order by id desc limit 1) as last,
       array(select to_json(page) from page
             where exists (select from unnest(?::text[]) needle where strpos(request, needle) > 0)
               and request::json->>'internal' is null
             order by id limit ${MAX_MATCHES}) as found`,
    [cursor, cursor, needlesOf(subject)],
  );
  if (!page?.last) return 'done';
  const theirs = page.found.filter(({ request }) => scrubJson(request, subject) !== request);
  const due = theirs.find((timer) => timer.due);
  if (due) return { waitingFor: `the scheduled job ${due.id}` };
  if (theirs.length > 0)
    await withdraw(
      parts,
      theirs.map(({ id }) => id),
      CANCELLED,
    );
  return { cursor: page.found[MAX_MATCHES - 1]?.id ?? page.last };
}
