import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import type { JobView, QueuedJob } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { fromStored, viewOf } from '../jobs/records';
import { waitsForDefinition } from '../scheduling/retries';

// Selects the view of the parked job `wanted.id`. If the job has several keys, `waitingFor` shows a key
// whose first entry has an error, or else the key whose first entry is the oldest.
const PARKED_JOB = `
  select e.type, coalesce(e.keys[1], '') as key, nullif(e.tenant, '') as "group",
    to_timestamp(j.accepted_at / 1000.0) as "acceptedAt", j.expires_at as "expiresAt", place.ahead,
    json_strip_nulls(json_build_object('key', coalesce(head.key, ''), 'error', head.error, 'reason', case
      when place.ahead > 0 or e.stuck or e.state not in ('ready', 'retry') then null
      when keylane.lane_code(e.route, (select lane_count from keylane.deployment)) in (
        select code from keylane.lanes where paused) then 'pause'
      when exists (select from keylane.task_starts s
                   where s.type = e.type and s.tenant in ('', e.tenant) and s.until > now() group by s.tenant
                   having bool_or(starts is null and s.tenant = e.tenant) or sum(starts) >= min(most)) then 'limit'
      else 'slot' end)) as "waitingFor",
    case when is_tried and e.state = 'claimed' and e.until > now() then true end as running,
    case when is_tried then nullif(e.tries, 0) end as "failedAttempts",
    case when is_tried and e.state = 'resting' then e.until end as "retryAt"
  from keylane.waiting_jobs j,
    lateral (select * from keylane.waiting where position = j.position offset 0) e
    left join lateral (
      select named as key, first.error, max(own.turn - (l.joined - l.jobs)) over () as ahead
      from unnest(e.keys) named,
        lateral (select jobs, joined from keylane.lines where family = e.family and key = named offset 0) l,
        lateral (select turn from keylane.line_entries
                 where family = e.family and key = named and position = e.position offset 0) own,
        lateral (select position from keylane.line_entries
                 where family = e.family and key = named order by position limit 1) f,
        lateral (select error from keylane.waiting where position = f.position offset 0) first
      order by first.error is null, f.position, named limit 1) head on true,
    -- Jobs that left out of turn make the count inexact, so the first place is checked by itself.
    lateral (select case when e.state <> 'behind' and (e.jobs = 1 or e.ids[1] = j.id) then 0
                         else greatest(head.ahead + j.place, 1) end::integer as ahead) place,
    lateral (select place.ahead = 0 and not e.stuck as is_tried) t
  where j.id = wanted.id`;

const SCHEDULED_JOB = `
  select 0 as ahead, request->>'type' as type, request->'keys'->>0 as key, request->>'group' as "group",
    coalesce(set_aside_from, run_at) as "runAt", set_aside_from is not null as "isSetAside",
    coalesce(to_timestamp((request->>'acceptedAt')::float8 / 1000), run_at) as "acceptedAt",
    to_timestamp((request->>'expiresAt')::float8 / 1000) as "expiresAt"
  from keylane.timers where id = wanted.id`;

const TIMES = ['acceptedAt', 'runAt', 'expiresAt', 'retryAt'] as const;

type Queued = Omit<QueuedJob, 'id' | 'status'> & { isSetAside?: boolean };

function queuedView(id: string, { isSetAside, ...queued }: Queued): QueuedJob {
  for (const name of TIMES) if (queued[name]) queued[name] = new Date(queued[name]).toISOString();
  if (isSetAside) queued.waitingFor = { key: queued.key, error: waitsForDefinition(queued.type) };
  return { id, status: 'queued', ...queued };
}

/**
 * Finds jobs that are final, parked or scheduled. One statement reads all three tables, so a job that moves
 * from one table to another meanwhile is not missed.
 */
export async function findStoredJobs(
  db: Database,
  ids: string[],
): Promise<(JobView | undefined)[]> {
  const rows = await query<{ id: string; record: JobRecord | null; queued: Queued | null }>(
    db,
    `select wanted.id, to_json(j) as record,
       case when j.id is null then json_strip_nulls(coalesce(
         (select to_json(job) from (${PARKED_JOB}) job),
         (select to_json(job) from (${SCHEDULED_JOB}) job))) end as queued
     from unnest(?::uuid[]) wanted(id)
     left join lateral (select * from keylane.jobs where id = wanted.id offset 0) j on true`,
    [ids],
  );
  const jobs = new Map<string, JobView>();
  for (const { id, record, queued } of rows) {
    if (record) jobs.set(id, viewOf(fromStored(record)));
    else if (queued) jobs.set(id, queuedView(id, queued));
  }
  return ids.map((id) => jobs.get(id));
}

export interface ParkedJob {
  position: number;
  input: unknown;
  tries: number;
  error?: string;
}

/**
 * Finds a job in the waiting table. A decided job can be there too, while its `afterCommit` keeps failing.
 */
export async function findParkedJob(db: Database, id: string): Promise<ParkedJob | undefined> {
  const [row] = await query<Omit<ParkedJob, 'error'> & { error: string | null }>(
    db,
    `select to_json(position) as position, split_part(requests, chr(10), n)::json->'input' as input,
       case when n = 1 then tries else 0 end as tries, case when n = 1 then error end as error
     from keylane.waiting, array_position(ids, ?::uuid) n
     where position = (select position from keylane.waiting_jobs where id = ?)`,
    [id, id],
  );
  return row && { ...row, error: row.error ?? undefined };
}
