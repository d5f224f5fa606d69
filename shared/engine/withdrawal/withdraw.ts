import { query } from '../../platform/postgres/connect';
import type { Activity } from '../jobs/activity';
import type { QueuedRequest } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { fromStored, viewOf } from '../jobs/records';
import type { Presence } from '../membership/presence';
import { settledChannel } from '../queues/keys';
import { routeOfId } from '../routing/ids';
import type { Lane, Route } from '../routing/lanes';
import type { Stores } from '../stores/stores';

export type WithdrawalParts = Pick<Stores, 'db' | 'redis' | 'settings'> & {
  presence: Presence;
  activity: Activity;
};

/** As `keylane.jobs` has it. */
export type Withdrawal = Pick<JobRecord, 'status' | 'outcome'>;

export const CANCELLED: Withdrawal = { status: 'rejected', outcome: { reason: 'job_cancelled' } };

/** What is known of a job that may be in its lane. */
export type Noted = Pick<QueuedRequest, 'type' | 'keys' | 'acceptedAt'>;

/**
 * Ends jobs ahead of their turn, unless they are decided first. A task that is running is told to
 * stop instead. Without `noted`, it reaches only jobs that are scheduled or parked.
 */
export async function withdraw(
  parts: WithdrawalParts,
  ids: string[],
  ending: Withdrawal,
  noted?: Noted,
): Promise<void> {
  const { db, redis, settings, presence, activity } = parts;
  const { deployment } = await presence.untilKnown();
  const lanes = await presence.untilLanes();
  const laneOf = (id: string): Lane => lanes.of(routeOfId(id) as Route) as Lane;
  // Under its key's lock, so that no batch is about to park the job, or must start again because of it.
  const stripes = noted?.keys.map((key) => lanes.stripeOf(laneOf(ids[0] as string).family, key));
  const rows = await query<{ record: JobRecord | null }>(
    db,
    'select record from keylane.withdraw(?, ?, ?, ?, ?) record',
    [
      presence.binding.queues ?? null,
      stripes ?? [],
      ids.toSorted(),
      noted ? JSON.stringify(noted) : null,
      JSON.stringify(ending),
    ],
  );
  const jobs = rows.flatMap(({ record }) => (record ? viewOf(fromStored(record)) : []));
  if (jobs.length === 0) return;
  activity.emit('withdrawn', jobs);
  // Those who wait also look for themselves.
  redis
    .publish(settledChannel(settings.redisPrefix, deployment), JSON.stringify(jobs))
    .catch(() => undefined);
}
