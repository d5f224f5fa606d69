import { randomUUID } from 'node:crypto';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { QueuedRequest } from '../jobs/job';
import type { Presence } from '../membership/presence';
import type { ClaimedTask, Renewal } from '../scheduling/ports';
import { SUSPECT_AFTER_DEATHS } from '../scheduling/retries';

/** A lease is written anew only once it is down to this share, so that asking often costs little. */
const RENEW_BELOW = 0.8;

type Row = Pick<ClaimedTask, 'lane' | 'tries' | 'deaths' | 'mustNotRun'> & {
  request: QueuedRequest;
};

export async function claimTasks(
  db: Database,
  { id: worker, binding }: Presence,
  ids: string[],
  { leaseMs, suspects }: { leaseMs: number; suspects: number },
): Promise<ClaimedTask[]> {
  const claim = randomUUID();
  const [row] = await query<{ claimed: Row[] }>(
    db,
    'select keylane.claim_tasks(?, ?, ?, ?, ?, ?, ?) as claimed',
    [binding.queues ?? null, ids, worker, claim, leaseMs, SUSPECT_AFTER_DEATHS, suspects],
  );
  return (row?.claimed ?? []).map(({ request, lane, tries, deaths, mustNotRun }) =>
    Object.assign(request, { lane, tries, deaths, mustNotRun, claim }),
  );
}

export function renewClaims(
  db: Database,
  tasks: ClaimedTask[],
  leaseMs: number,
): Promise<Renewal[]> {
  return query(
    db,
    `with held as materialized (
       select p.* from unnest(?::uuid[], ?::uuid[]) mine(id, claim),
         lateral (select id, claim, not_before, stop_with is not null as stop from keylane.parked
                  where id = mine.id and claim = mine.claim offset 0) p
     ), renewed as (
       update keylane.parked set not_before = now() + ? * interval '1 millisecond'
       where id = any(array(
         select free.id from held, lateral (
           select id from keylane.parked where id = held.id and claim = held.claim
           for update skip locked) free
         where not_before < now() + ? * interval '1 millisecond'))
       returning id, not_before)
     select id, stop as "mustStop",
       (extract(epoch from coalesce(renewed.not_before, held.not_before) - now()) * 1000)::float8 as "leftMs"
     from held left join renewed using (id)`,
    [tasks.map(({ id }) => id), tasks.map(({ claim }) => claim), leaseMs, leaseMs * RENEW_BELOW],
  );
}
