import { CANCELLED } from '../../../shared/engine/operations/outcome';
import type { Deployment } from '../deployment/deployment';
import { requestOf } from '../deployment/operations';
import type { Sent } from '../history';
import { Transaction } from '../postgres/locks';
import { FAILED_BY_ADMIN, withdraw } from '../postgres/withdrawals';
import { send } from './clients';
import { range } from './scenario';

const MAX_FAULT_MS = 1200;
const MAX_LANES = 4;

/** Resolves when it is mended. */
type Fault = (deployment: Deployment, keys: string[]) => unknown;

/** Holds the key's row as another program would. Gives what lets go of it. */
function lockRow({ database: { locks } }: Deployment, key: string): () => void {
  const transaction = new Transaction();
  locks.begin(transaction, []);
  void locks.take(transaction, [`row ${key}`], Infinity);
  return () => locks.end(transaction);
}

export function lockRowsForLong(deployment: Deployment, keys: string[]): void {
  const { lasting } = deployment.history;
  lasting.keys.push(...keys);
  lasting.unlocks.push(...keys.map((key) => lockRow(deployment, key)));
}

export function mendLastingFaults({ world, history: { lasting }, database }: Deployment): void {
  world.note(() => 'the lasting faults are mended');
  lasting.until = world.now;
  for (const unlock of lasting.unlocks) unlock();
  database.setPaused(false);
}

export function changeLaneCount({ world, laneChange }: Deployment): void {
  laneChange.begin(world.between(1, MAX_LANES));
}

/** In the middle of its next send. */
function freezeApi({ world, apis }: Deployment): void {
  const { process } = world.pick(apis);
  process.beforeNextReply = () => process.freeze(world.between(10, 2 * MAX_FAULT_MS));
}

function aWhile({ world }: Deployment): Promise<void> {
  return world.sleep(world.between(10, MAX_FAULT_MS));
}

function anyOpenJob({ world, history, database }: Deployment): Sent | undefined {
  const isOpen = ({ job, acceptedAt, isTimer }: Sent): boolean =>
    (isTimer || acceptedAt < Infinity) && !database.records.byId.has(job.id);
  return world.pick([...history.sent.values()].filter(isOpen));
}

async function pause(deployment: Deployment, lane?: string): Promise<void> {
  const { database, history } = deployment;
  database.setPaused(true, lane);
  await aWhile(deployment);
  database.setPaused(false);
  if (history.lasting.lane) database.setPaused(true, history.lasting.lane);
}

export const FAULTS: Record<string, Fault> = {
  'kill a worker'(deployment) {
    const worker = deployment.world.pick(deployment.workers);
    if (worker) deployment.restart(worker);
  },
  'kill a worker for good'({ world, workers }) {
    // One that knows every operation is always left.
    const newer = workers.find(({ isOlder }) => !isOlder);
    world.pick(workers.filter((worker) => worker !== newer))?.kill();
  },
  'stop a worker'(deployment) {
    const worker = deployment.world.pick(deployment.workers);
    if (worker) deployment.startWorker(worker);
    void worker?.stop();
  },
  'add a worker': (deployment) => deployment.startWorker({ isOlder: deployment.world.chance(0.3) }),
  'freeze a worker'({ world, workers }) {
    const ms = world.between(10, 2 * MAX_FAULT_MS);
    world.pick(workers)?.freeze(ms);
    return world.sleep(ms);
  },
  'freeze an API': freezeApi,
  async 'lose many messages'(deployment) {
    deployment.network.loss += 0.25;
    await aWhile(deployment);
    deployment.network.loss -= 0.25;
  },
  async 'crash PostgreSQL'(deployment) {
    const { database } = deployment;
    database.isDown = true;
    database.locks.endLabelled('worker');
    await aWhile(deployment);
    database.isDown = false;
  },
  async 'stop Redis'(deployment) {
    deployment.redis.isDown = true;
    await aWhile(deployment);
    deployment.redis.isDown = false;
  },
  'empty Redis'({ redis, history }) {
    const lost = redis.empty();
    for (const sent of history.sent.values()) sent.mayBeLost ||= lost.includes(sent.job.id);
  },
  async 'lock a row'(deployment, keys) {
    const unlock = lockRow(deployment, deployment.world.pick(keys));
    await aWhile(deployment);
    unlock();
  },
  'send tasks to a callee that is down'(deployment, keys) {
    const { world, history } = deployment;
    const failsUntil = world.now + world.between(10, MAX_FAULT_MS);
    // Enough keys to open a breaker.
    const tasks = range(14).map((n) =>
      requestOf(`t${history.sent.size + n}`, 'notify', { keys: [keys[n] ?? `t${n}`], failsUntil }),
    );
    return Promise.all([send(deployment, tasks), world.sleep(failsUntil - world.now)]);
  },
  'pause a lane': (deployment) =>
    pause(deployment, deployment.world.pick(deployment.database.lanes.all).name),
  'pause all lanes': (deployment) => pause(deployment),
  async 'cancel a job'(deployment) {
    const sent = anyOpenJob(deployment);
    if (!sent) return;
    sent.wasCancelled = true;
    await withdraw(deployment.database, sent.job, { ending: CANCELLED });
  },
  async 'fail a job by hand'(deployment) {
    const sent = anyOpenJob(deployment);
    if (!sent) return;
    sent.wasFailedByAdmin = true;
    await withdraw(deployment.database, sent.job, { ending: FAILED_BY_ADMIN, givesUp: true });
  },
  'change the lane count': changeLaneCount,
  'change the lane count while an API is frozen'(deployment) {
    freezeApi(deployment);
    changeLaneCount(deployment);
  },
};
