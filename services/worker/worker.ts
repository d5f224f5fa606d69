import type { Deployment } from '../../shared/engine/deployment/deployment';
import type { WorkerReport } from '../../shared/engine/membership/roster';
import type { Sweep } from '../../shared/engine/sweeps/sweeps';
import { pruneJobs, startSweep } from '../../shared/engine/sweeps/sweeps';
import { expireParkedJobs } from '../../shared/engine/withdrawal/expiry';
import { Ownership } from '../../shared/engine/workers/ownership';
import type { Stoppable } from '../../shared/platform/pacing/repeat';
import { repeat } from '../../shared/platform/pacing/repeat';

const REBALANCE_EVERY_MS = 250;

export interface RunningWorker extends Stoppable {
  report(): WorkerReport;
}

function startChores(deployment: Deployment): Stoppable[] {
  const { features } = deployment;
  const sweeps: Sweep<Deployment>[] = [
    pruneJobs,
    expireParkedJobs,
    ...features.flatMap((feature) => feature.sweeps ?? []),
  ];
  return [
    ...sweeps.map((sweep) => startSweep(deployment, sweep)),
    ...features.flatMap((feature) => feature.startInWorker?.(deployment) ?? []),
  ];
}

export function startWorker(deployment: Deployment): RunningWorker {
  const { log, presence } = deployment;
  const ownership = new Ownership(deployment);
  let chores: Stoppable[] | undefined;
  const stopChores = (): Promise<unknown> => {
    const stopping = chores?.map((chore) => chore.stop()) ?? [];
    chores = undefined;
    return Promise.all(stopping);
  };
  const report = (): WorkerReport => {
    // A worker that alone is cut off from PostgreSQL says so, and its lanes go to the others.
    ownership.reachesDatabase = presence.reachesDatabase;
    return ownership.report;
  };
  presence.describeWorker = report;
  void presence.beat().catch(() => undefined);
  const rebalancing = repeat('Sharing lanes', REBALANCE_EVERY_MS, log, async () => {
    if (presence.fault) return Promise.all([ownership.handOver(), stopChores()]);
    // They send and delete, so they wait until the database is known to be the right one.
    if (presence.reachesDatabase) chores ??= startChores(deployment);
    return ownership.rebalance();
  });
  return {
    report,
    async stop() {
      presence.describeWorker = undefined;
      const rebalanced = rebalancing.stop();
      await Promise.all([rebalanced.then(() => ownership.handOver()), stopChores()]);
    },
  };
}
