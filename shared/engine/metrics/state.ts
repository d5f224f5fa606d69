import { Gauge, Registry } from 'prom-client';
import { withDeadline } from '../../platform/pacing/waits';
import type { LaneStatus } from '../lanes/status';
import { tryDescribeLanes } from '../lanes/status';
import type { EngineParts } from '../membership/parts';
import { describeTimers } from '../timers/views';
import { listParkedKeys } from '../waiting/key-views';

/** Each stuck key is a Prometheus series of its own, so their number is limited. */
const MAX_STUCK_KEYS = 100;
const DATABASE_DEADLINE_MS = 1000;

/** Null leaves the series out: an unknown depth must not read as an empty lane. */
type Reading = number | boolean | null;

const LANE_GAUGES: Record<string, [help: string, read: (lane: LaneStatus) => Reading]> = {
  depth: ['Requests that wait in the lane.', (lane) => lane.depth],
  oldest_job_age_seconds: ['How long the first has waited.', (lane) => lane.oldestAgeMs / 1000],
  owned: ['1 if a worker owns the lane.', (lane) => lane.owner !== null],
  paused: ['1 if an admin paused the lane.', (lane) => lane.paused],
  blocked: ['1 if one of its keys is stuck.', (lane) => lane.blockedBy !== undefined],
  parked_jobs: ['Those of its requests that are parked.', (lane) => lane.parked],
  breaker_open: [
    '1 if the breaker is open or half-open.',
    ({ breaker }) => breaker && breaker !== 'closed',
  ],
};

export type NewGauge = (name: string, help: string, labelNames?: string[]) => Gauge;

export interface StateParts extends EngineParts {
  /** Adds the gauges of the features. */
  measure(gauge: NewGauge): Promise<unknown>;
}

async function measureStuckKeys({ db, presence }: StateParts, gauge: NewGauge): Promise<void> {
  const byKey = gauge('stuck_key_jobs', 'Jobs parked on a key whose first job cannot end.', [
    'lane',
    'key',
  ]);
  const listing = listParkedKeys(db, { limit: MAX_STUCK_KEYS, stuck: true });
  const page = await withDeadline(listing, DATABASE_DEADLINE_MS, 'PostgreSQL').catch(
    () => undefined,
  );
  for (const { lane, key, jobs } of page?.data ?? []) {
    const family = presence.lanes?.all.find(({ name }) => name === lane)?.family;
    byKey.inc({ lane, key: !family || family.privateKeys ? '(private)' : key }, jobs);
  }
}

async function measureTimers({ db }: StateParts, gauge: NewGauge): Promise<void> {
  const timers = await withDeadline(describeTimers(db), DATABASE_DEADLINE_MS, 'PostgreSQL').catch(
    () => undefined,
  );
  if (!timers) return;
  gauge('scheduled_jobs', 'Jobs that wait for their time.').set(timers.scheduled);
  gauge('scheduled_unrunnable_jobs', 'Jobs that are due, and that no worker can run.').set(
    timers.setAside,
  );
  gauge('scheduled_overdue_seconds', 'How long the earliest has been due.').set(
    timers.overdueMs / 1000,
  );
}

/** Reads the gauges as they are now. Each scrape gets a new registry, so no old series is left in it. */
export async function readState(parts: StateParts): Promise<Registry> {
  const registry = new Registry();
  const gauge: NewGauge = (name, help, labelNames = []) =>
    new Gauge({ name: `keylane_${name}`, help, labelNames, registers: [registry] });

  const [lanes] = await Promise.all([
    tryDescribeLanes(parts),
    measureStuckKeys(parts, gauge),
    measureTimers(parts, gauge),
    parts.measure(gauge),
  ]);
  gauge('lanes_readable', '1 if this process could read the lanes.').set(Number(lanes !== null));
  for (const [name, [help, read]] of Object.entries(LANE_GAUGES)) {
    const byLane = gauge(`lane_${name}`, help, ['lane']);
    for (const lane of lanes ?? []) {
      const value = read(lane);
      if (value !== null) byLane.set({ lane: lane.name }, Number(value));
    }
  }

  const { members, describeWorker } = parts.presence;
  const workers = members.filter(({ work }) => work).length;
  if (lanes) gauge('workers', 'Live workers in the deployment.').set(workers);
  const report = describeWorker?.();
  if (report) {
    gauge('worker_lanes', 'Lanes that this worker owns.').set(Object.keys(report.lanes).length);
    gauge('worker_reaches_database', '1 if this worker reaches PostgreSQL.').set(
      Number(report.reachesDatabase),
    );
    const breakers = gauge(
      'task_breakers_open',
      'Groups of a type whose breaker is open in this worker.',
      ['type'],
    );
    for (const [type, open] of Object.entries(report.openBreakers)) breakers.set({ type }, open);
  }
  return registry;
}
