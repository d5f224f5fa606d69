import type { Deployment } from '../../shared/engine/deployment/deployment';
import { LaneChange } from '../../shared/engine/lanes/resize';
import type { WorkerReport } from '../../shared/engine/membership/roster';
import { Ownership } from '../../shared/engine/workers/ownership';
import { TableWorker } from '../../shared/engine/workers/table-worker';
import type { Stoppable } from '../../shared/platform/pacing/repeat';
import { repeat } from '../../shared/platform/pacing/repeat';
import { unlessAborted } from '../../shared/platform/pacing/waits';

const REBALANCE_EVERY_MS = 250;

export interface RunningWorker extends Stoppable {
  report(): WorkerReport;
}

export function startWorker(deployment: Deployment): RunningWorker {
  const { log, presence, operations, activity } = deployment;
  let table: TableWorker | undefined;
  const ownership = new Ownership(deployment, (pressure) => table?.scheduler.noteFlood(pressure));
  const laneChange = new LaneChange(deployment);

  const wakeTable = (): void => table?.scheduler.wake();
  const wakeTimers = (): void => ownership.wakeTimers();
  const stopTable = async (): Promise<void> => {
    await table?.stop();
    table = undefined;
  };
  const report = (): WorkerReport => ({
    // A worker reports whether it reaches PostgreSQL. If it does not and other workers do, they get
    // its lanes.
    reachesDatabase: presence.reachesDatabase,
    operations: operations.versions,
    namingIds: operations.namingIds,
    scheduled: operations.scheduled.map(({ name }) => name),
    serves: presence.lanes?.all.map(({ name }) => name) ?? [],
    lanes: ownership.lanes,
    openBreakers: table?.openBreakers ?? {},
    full: table?.full ?? {},
  });

  activity.on('ready', wakeTable).on('due', wakeTimers);
  presence.describeWorker = report;
  void presence.beat().catch(() => undefined);
  const loops = [
    repeat('Sharing lanes', REBALANCE_EVERY_MS, log, async () => {
      if (presence.fault || presence.mustStop.aborted)
        return Promise.all([ownership.handOver(), stopTable()]);
      // Background tasks send messages and delete rows. So the waiting table is served only once
      // the database is known to be the right one.
      if (presence.reachesDatabase && presence.lanes) table ??= new TableWorker(deployment);
      return ownership.rebalance();
    }),
    repeat('Changing the lane count', REBALANCE_EVERY_MS, log, async (stopping) => {
      if (presence.lanes?.otherCount && !presence.fault)
        await unlessAborted(laneChange.advance(), stopping);
    }),
  ];
  return {
    report,
    async stop() {
      activity.off('ready', wakeTable).off('due', wakeTimers);
      presence.describeWorker = undefined;
      const stopped = Promise.all(loops.map((loop) => loop.stop()));
      await Promise.all([stopped.then(() => ownership.handOver()), stopTable()]);
      await stopTable();
    },
  };
}
