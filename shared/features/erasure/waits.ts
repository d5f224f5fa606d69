import type { FeatureParts } from '../../engine/deployment/feature';
import { isQueued } from '../../engine/queues/bullmq';
import { laneKeys } from '../../engine/queues/keys';
import { query } from '../../platform/postgres/connect';
import { openLog } from '../events/log';
import type { Erasure, Progress } from './records';
import { needlesOf } from './subject';

/** Jobs that were accepted before the request would write the subject again. */
export async function awaitEarlierJobs(
  { db, redis, settings }: FeatureParts,
  { subject, marks, requestedAt }: Erasure,
): Promise<Progress> {
  for (const [lane, envelopeId] of Object.entries(marks)) {
    if (await isQueued(redis, laneKeys(settings.redisPrefix, lane), envelopeId))
      return { waitingFor: `the lane ${lane}` };
  }
  // Asked second, since jobs move from lanes to here. The second of grace is for the APIs' clocks.
  const [parked] = await query<{ id: string }>(
    db,
    `select id from keylane.parked 
     where (accepted_at <= ?::timestamptz + interval '1 second' or request->>'timer' is not null)
       and exists (select from unnest(?::text[]) needle where strpos(request::text, needle) > 0)
     limit 1`,
    [requestedAt, needlesOf(subject)],
  );
  return parked ? { waitingFor: `the parked job ${parked.id}` } : 'done';
}

/** Events are read through by position, which the newest do not have yet. */
export async function numberEvents({ db }: FeatureParts): Promise<Progress> {
  return (await openLog(db)).behind ? { cursor: null } : 'done';
}

/** A worker that read events before they were scrubbed may yet turn them into deliveries. */
export async function awaitRelays({ db }: FeatureParts, { cursor }: Erasure): Promise<Progress> {
  const [relays] = await query<{ last: string | null }>(
    db,
    `select max(busy_until)::text as last from keylane.webhooks
     where busy_until > now() and busy_until <= coalesce(?::timestamptz, 'infinity')`,
    [cursor],
  );
  return relays?.last ? { cursor: relays.last } : 'done';
}
