import type { QueuedRequest } from '../../shared/engine/jobs/job';
import type { Check } from './checks/evidence';
import { gatherEvidence } from './checks/evidence';
import { checkInnocence } from './checks/innocence';
import { checkKept } from './checks/kept';
import { checkLimits } from './checks/limits';
import { checkOnce } from './checks/once';
import { checkOrder } from './checks/order';
import { checkWaits, claimsOf, isStuck } from './checks/waits';
import { Deployment } from './deployment/deployment';
import { backlog } from './scenario/backlog';
import { crowd } from './scenario/crowd';
import { mendLastingFaults } from './scenario/faults';
import type { Scenario } from './scenario/scenario';
import { storm } from './scenario/storm';
import { withGlobalTimers } from './world/global-timers';
import { World } from './world/world';

const EVERY_NTH_SEED = { backlog: 50, crowd: 5 };
const LOOK_EVERY_MS = 100;
/** Whatever has not ended after this much simulated time never will. */
const GIVE_UP_MS = 60_000;

export interface Result {
  jobs: number;
  /** Each begins with the name of its check. */
  findings: string[];
}

function scenarioOf(seed: number): Scenario {
  if (seed % EVERY_NTH_SEED.backlog === 0) return backlog;
  return seed % EVERY_NTH_SEED.crowd === 0 ? crowd : storm;
}

/** Jobs that have yet to end, or to be completed in their lane. */
function openJobs({ history, database, redis }: Deployment): QueuedRequest[] {
  const { records, table, timers, laneRows } = database;
  const sent = [...history.sent.values()];
  return [
    ...sent
      .filter(({ job, mayBeLost }) => !mayBeLost && !records.byId.has(job.id))
      .map(({ job }) => job),
    ...[...table.rows.values()].flatMap(({ jobs }) => jobs),
    ...timers.map(({ job }) => job),
    ...[...laneRows.keys()].flatMap((lane) =>
      redis.lane(lane).envelopes.flatMap(({ requests }) => requests),
    ),
  ];
}

/** Whether every open job is stuck, or tied by its keys to one that is. */
function areAllHeldUp(deployment: Deployment): boolean {
  const held = new Set<string>();
  let free = openJobs(deployment);
  for (let before = Infinity; free.length < before;) {
    before = free.length;
    free = free.filter((job) => {
      if (!isStuck(deployment, job) && !claimsOf(job).some((key) => held.has(key))) return true;
      for (const key of claimsOf(job)) held.add(key);
      return false;
    });
  }
  return free.length === 0;
}

async function playToTheEnd(deployment: Deployment, scenario: Scenario): Promise<void> {
  const { world, laneChange, history } = deployment;
  const until = async (isDone: () => boolean): Promise<void> => {
    const giveUpAt = world.now + GIVE_UP_MS;
    while (!isDone() && world.now < giveUpAt) await world.sleep(LOOK_EVERY_MS);
  };
  await scenario.play(deployment);
  await until(() => areAllHeldUp(deployment));
  mendLastingFaults(deployment);
  await until(() => !laneChange.isUnderWay && openJobs(deployment).length === 0);
  if (laneChange.isUnderWay) history.surprises.push('The lane count never finished changing');
}

/** Runs one seed, and gives the promises that were broken. With `trace`, it also says what happened. */
export async function simulate(
  seed: number,
  { trace, scenario = scenarioOf(seed) }: { trace?: string[]; scenario?: Scenario } = {},
): Promise<Result> {
  const world = Object.assign(new World(seed), { trace });
  const deployment = new Deployment(world, scenario.settingsFor(world));
  world.note(() => JSON.stringify(deployment.settings));
  await withGlobalTimers(world, () => world.run(playToTheEnd(deployment, scenario)));

  const evidence = gatherEvidence(deployment);
  const checks: Record<string, Check> = {
    order: checkOrder,
    once: checkOnce,
    kept: checkKept,
    limits: checkLimits,
    innocence: checkInnocence,
    [scenario.patience.check]: () => checkWaits(evidence, scenario.patience.ms),
    errors: ({ history }) => history.surprises,
  };
  const findings = Object.entries(checks).flatMap(([name, check]) =>
    [...check(evidence)].map((finding) => `${name}: ${finding}`),
  );
  return { jobs: evidence.history.sent.size, findings };
}
