import type { Deployment } from '../../shared/deployment/deployment';
import type { WorkerReport } from '../../shared/deployment/roster';
import type { Stoppable } from '../../shared/pacing/repeat';
import { repeat } from '../../shared/pacing/repeat';
import { withDeadline } from '../../shared/pacing/waits';
import { query } from '../../shared/postgres/connect';
import { Ownership } from './lanes/ownership';
import { startOutbox } from './outbox/outbox';
import { expireHolds, pruneJobs, pruneVerifications, startSweep, tidyOutbox } from './sweeps';

const REBALANCE_EVERY_MS = 250;
const DATABASE_CHECK_EVERY_MS = 1000;
const DATABASE_CHECK_DEADLINE_MS = 5000;

export interface RunningWorker extends Stoppable {
  report(): WorkerReport;
}

export function startWorker(deployment: Deployment): RunningWorker {
  const { db, log, presence } = deployment;
  const ownership = new Ownership(deployment);
  presence.describeWorker = () => ownership.report;
  void presence.beat().catch(() => undefined);
  const rebalancing = repeat('Sharing lanes', REBALANCE_EVERY_MS, log, () => ownership.rebalance());
  const chores = [
    // A worker that alone is cut off from PostgreSQL says so, and its lanes go to the others.
    repeat('Reaching PostgreSQL', DATABASE_CHECK_EVERY_MS, log, async () => {
      const ping = withDeadline(query(db, 'select'), DATABASE_CHECK_DEADLINE_MS, 'PostgreSQL');
      ownership.reachesDatabase = await ping.then(Boolean, () => false);
    }),
    startSweep(deployment, expireHolds),
    startSweep(deployment, pruneJobs),
    startSweep(deployment, pruneVerifications),
    startSweep(deployment, tidyOutbox),
    startOutbox(deployment),
  ];
  return {
    report: () => ownership.report,
    async stop() {
      presence.describeWorker = undefined;
      const choresDone = Promise.all(chores.map((chore) => chore.stop()));
      await rebalancing.stop();
      await Promise.all([ownership.handOver(), choresDone]);
    },
  };
}
