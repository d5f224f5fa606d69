import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { Deployment } from '../deployment/deployment';
import { requestOf } from '../deployment/operations';
import type { Script } from '../jobs';
import { schedule, send } from './clients';
import { changeLaneCount, lockRowsForLong } from './faults';
import type { Scenario } from './scenario';
import { anyKeys, range } from './scenario';

/** The workers have their lanes by then. */
const START_MS = 400;
const BYSTANDERS = { count: 16, withinMs: 1500 };
const BYSTANDER_KEYS = range(8).map((n) => `k${n}`);
const BYSTANDER_TYPES = ['sell', 'sell', 'confirm', 'claim', 'transfer', 'notify', 'sync', 'fetch'];
const JOBS_PER_ENVELOPE = 10;

/** Jobs that would hold up all others for seconds, if the first to come were the first served. */
interface Crowd extends Omit<Script, 'keys'> {
  type: string;
  jobs: number;
  keys: number;
  group?: string;
  areRowsLocked?: boolean;
  /** Its jobs come one by one during this time. Without it, they all come at once. */
  withinMs?: number;
}

const CROWDS: Record<string, Crowd> = {
  // A simulated purchase stands for about 300 real ones, and the batches are smaller to match.
  'a flood of purchases': { type: 'sell', jobs: 200, keys: 1, takesMs: 20 },
  'a flood of handlers': { type: 'transfer', jobs: 50, keys: 1, takesMs: 80 },
  'a flood of tasks': { type: 'notify', jobs: 40, keys: 1, takesMs: 100 },
  'slow handlers': { type: 'report', jobs: 8, keys: 8, takesMs: 3000 },
  'lines of slow handlers': { type: 'report', jobs: 4, keys: 2, takesMs: 2000, withinMs: 1500 },
  'many handlers': { type: 'report', jobs: 60, keys: 60, takesMs: 300 },
  'slow tasks': { type: 'export', jobs: 4, keys: 4, takesMs: 3000 },
  'a busy group': { type: 'fetch', jobs: 40, keys: 40, takesMs: 200, group: 'busy' },
  'a group whose callee is down': {
    type: 'fetch',
    jobs: 16,
    keys: 16,
    failsUntil: 2000,
    group: 'down',
  },
  'tasks behind a rate limit': { type: 'text', jobs: 30, keys: 30 },
  'stuck purchases': { type: 'sell', jobs: 12, keys: 6, areRowsLocked: true },
  'stuck handlers': { type: 'transfer', jobs: 12, keys: 6, areRowsLocked: true },
};

/** Gives the crowd's keys at once, and resolves when all its jobs are accepted. */
function sendCrowd(
  deployment: Deployment,
  name: string,
): { keys: string[]; sent: Promise<unknown> } {
  const { world } = deployment;
  const [kind, crowd] = world.pick(Object.entries(CROWDS));
  const { type, group, areRowsLocked, takesMs, failsUntil, withinMs = 0 } = crowd;
  const keys = range(crowd.keys).map((n) => `${name}-key${n}`);
  const jobs = range(crowd.jobs).map((n) => {
    const script = { keys: [keys[n % keys.length] as string], takesMs, failsUntil };
    return requestOf(`${name}${n}`, type, script, { group });
  });
  world.note(() => `crowd: ${kind}`);
  if (areRowsLocked) lockRowsForLong(deployment, keys);
  const size = withinMs > 0 ? 1 : JOBS_PER_ENVELOPE;
  const sends = range(Math.ceil(jobs.length / size)).map(async (n) => {
    await world.sleep(world.between(0, withinMs));
    const envelope = jobs.slice(n * size, (n + 1) * size);
    return send(deployment, envelope, { isInCrowd: true });
  });
  return { keys, sent: Promise.all(sends) };
}

/** A quick job. A few also name a key of the crowd, as a checkout with the hot item does. */
function bystander({ world }: Deployment, id: string, crowdKeys: string[]): QueuedRequest {
  const type = world.pick(BYSTANDER_TYPES);
  const keys = anyKeys(world, BYSTANDER_KEYS);
  if (world.chance(0.05)) keys.push(world.pick(crowdKeys));
  return requestOf(
    id,
    type,
    { keys, takesMs: 2 },
    { group: type === 'fetch' ? 'quiet' : undefined },
  );
}

async function play(deployment: Deployment): Promise<void> {
  const { world } = deployment;
  for (let workers = world.between(1, 2); workers > 0; workers -= 1) deployment.startWorker();
  await world.sleep(START_MS);
  if (world.chance(0.3)) world.after(world.between(0, 500), () => changeLaneCount(deployment));
  const crowds = world.pick([['a'], ['a'], ['a', 'b']]).map((name) => sendCrowd(deployment, name));
  const crowdKeys = crowds.flatMap(({ keys }) => keys);
  const bystanders = range(BYSTANDERS.count).map(async (n) => {
    await world.sleep(world.between(0, BYSTANDERS.withinMs));
    const jobs = [bystander(deployment, `j${n}`, crowdKeys)];
    return world.chance(0.1) ? schedule(deployment, jobs, world.now) : send(deployment, jobs);
  });
  await Promise.all([...crowds.map(({ sent }) => sent), ...bystanders]);
}

/** No process or store fails. A flood, slow jobs or stuck jobs share the deployment with quick jobs. */
export const crowd: Scenario = {
  settingsFor: (world) => ({
    lanes: world.between(1, 3),
    headSize: world.pick([2, 4]),
    batchSize: 10,
    timersAtOnce: 100,
    flood: { depth: 20, depthAlone: 40, jobs: 3 },
    databasePool: world.pick([6, 10, 10]),
    leaseMs: 5000,
    stopGraceMs: 0,
    isSharded: world.chance(0.3),
  }),
  play,
  patience: { ms: 1500, check: 'fairness' },
};
