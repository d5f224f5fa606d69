import { Gauge, Registry } from 'prom-client';
import type { Deployment } from '../deployment/deployment';
import type { LaneStatus } from '../lanes/status';
import { countDeliveries } from './deliveries';
import { glanceAtLanes } from './lanes';

/** Null leaves the series out: an unknown depth must not read as an empty lane. */
type Reading = number | boolean | null;

const LANE_GAUGES: Record<string, [help: string, read: (lane: LaneStatus) => Reading]> = {
  depth: ['Requests that wait in the lane.', (lane) => lane.depth],
  oldest_job_age_seconds: ['How long the first has waited.', (lane) => lane.oldestAgeMs / 1000],
  owned: ['1 if a worker owns the lane.', (lane) => lane.owner !== null],
  paused: ['1 if an admin paused the lane.', (lane) => lane.paused],
  blocked: ['1 if the first job is being retried.', (lane) => lane.blockedBy !== undefined],
  breaker_open: [
    '1 if the breaker is open or half-open.',
    ({ breaker }) => breaker && breaker !== 'closed',
  ],
};

/** The gauges as they are now. Each scrape has a registry of its own, so none is ever stale. */
export async function readState(deployment: Deployment): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, labelNames: string[] = []): Gauge =>
    new Gauge({ name: `keylane_${name}`, help, labelNames, registers: [registry] });

  const [lanes, deliveries] = await Promise.all([
    glanceAtLanes(deployment),
    countDeliveries(deployment.db),
  ]);
  gauge('lanes_readable', '1 if this process could read the lanes.').set(Number(lanes !== null));
  for (const [name, [help, read]] of Object.entries(LANE_GAUGES)) {
    const byLane = gauge(`lane_${name}`, help, ['lane']);
    for (const lane of lanes ?? []) {
      const value = read(lane);
      if (value !== null) byLane.set({ lane: lane.name }, Number(value));
    }
  }

  const byStatus = gauge('deliveries', 'Mail, SMS and webhooks not delivered.', ['status']);
  for (const { status, count } of deliveries) byStatus.set({ status }, count);

  const { members, describeWorker } = deployment.presence;
  const workers = members.filter(({ worker }) => worker).length;
  if (lanes) gauge('workers', 'Live workers in the deployment.').set(workers);
  const report = describeWorker?.();
  if (report) {
    gauge('worker_lanes', 'Lanes that this worker owns.').set(Object.keys(report.lanes).length);
    gauge('worker_reaches_database', '1 if this worker reaches PostgreSQL.').set(
      Number(report.reachesDatabase),
    );
  }
  return registry;
}
