import type { Deployment } from '../../shared/deployment/deployment';
import { EXPIRIES_PER_STEP, queueDueExpiries } from '../../shared/inventory/expiry';
import { deleteRecords } from '../../shared/jobs/records';
import { deleteDeliveries, giveUpOverdue } from '../../shared/outbox/upkeep';
import type { Stoppable } from '../../shared/pacing/repeat';
import { repeat } from '../../shared/pacing/repeat';
import { pause } from '../../shared/pacing/waits';
import type { Settings } from '../../shared/settings/settings';
import { deleteVerifications } from '../../shared/verification/records';

/** A chore for one worker at a time, done in small steps. */
export interface Sweep {
  name: string;
  everyMs: number;
  /** Gives true while there is more to do. */
  step(deployment: Deployment): Promise<boolean>;
}

const PRUNED_PER_STEP = 2000;
const REST_BETWEEN_STEPS_MS = 20;
/** Steps are safe to overlap, so a short lease costs nothing and a dead holder delays little. */
const SWEEP_LEASE_MS = 1000;

function keptSince({ retentionDays }: Settings): Date {
  return new Date(Date.now() - retentionDays * 86_400_000);
}

export const pruneJobs: Sweep = {
  name: 'prune-jobs',
  everyMs: 60_000,
  step: async ({ db, settings }) =>
    (await deleteRecords(db, keptSince(settings), PRUNED_PER_STEP)) === PRUNED_PER_STEP,
};

export const pruneVerifications: Sweep = {
  name: 'prune-verifications',
  everyMs: 60_000,
  step: async ({ db, settings }) =>
    (await deleteVerifications(db, keptSince(settings), PRUNED_PER_STEP)) === PRUNED_PER_STEP,
};

export const tidyOutbox: Sweep = {
  name: 'tidy-outbox',
  everyMs: 10_000,
  async step({ db, log, settings }) {
    const overdue = await giveUpOverdue(db, PRUNED_PER_STEP);
    if (overdue > 0) log.warn({ count: overdue }, 'Deliveries ran out of time unsent');
    const deleted = await deleteDeliveries(db, keptSince(settings), PRUNED_PER_STEP);
    return Math.max(overdue, deleted) === PRUNED_PER_STEP;
  },
};

export const expireHolds: Sweep = {
  name: 'expire-holds',
  everyMs: 500,
  step: async (deployment) => (await queueDueExpiries(deployment)) === EXPIRIES_PER_STEP,
};

export async function sweepOnce(
  deployment: Deployment,
  sweep: Sweep,
  stopping?: AbortSignal,
): Promise<void> {
  const lease = await deployment.locks.tryAcquire(`keylane/sweep/${sweep.name}`, SWEEP_LEASE_MS);
  if (!lease) return;
  try {
    while ((await sweep.step(deployment)) && lease.held && !stopping?.aborted) {
      await pause(REST_BETWEEN_STEPS_MS, stopping);
    }
  } finally {
    await lease.release();
  }
}

export function startSweep(deployment: Deployment, sweep: Sweep): Stoppable {
  return repeat(`The sweep ${sweep.name}`, sweep.everyMs, deployment.log, async (stopping) => {
    if (deployment.presence.layout) await sweepOnce(deployment, sweep, stopping);
  });
}
