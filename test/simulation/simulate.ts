import { Deployment } from './deployment';
import { TIMEOUT_MS } from './tasks';
import { Process, World } from './world';

const CLIENTS = 4;
const ENVELOPES_PER_CLIENT = 7;
const TRANSACTIONS = 4;
const FAULTS = 7;
const FAULTY_MS = 1200;
/** Simulated time within which work must end once nothing holds it up. */
const PROGRESS_MS = 30_000;

const TYPES = [
  'sell',
  'sell',
  'sell',
  'sell',
  'claim',
  'handle',
  'confirm',
  'recent',
  'task',
  'task',
];

function anyKeys(world, allKeys) {
  const count = world.pick([1, 1, 2, 3]);
  return [...new Set(Array.from({ length: count }, () => world.pick(allKeys)))];
}

function anyRequest(world, id, keys) {
  const type = world.pick(TYPES);
  const input = {
    keys,
    throws: world.chance(0.03),
    takesMs: world.chance(0.03) ? world.between(10, 400) : 0,
    afterCommitFailsUntil: world.chance(0.03) ? world.between(0, 2 * FAULTY_MS) : 0,
  };
  if (type === 'task') {
    // It may outlast its lease, which must then be renewed, or its time-out.
    const takesMs = world.chance(0.1) ? world.between(100, 1500) : world.between(0, 30);
    const throws = input.throws || takesMs > TIMEOUT_MS;
    return {
      id,
      type,
      keys,
      task: true,
      input: { keys, throws, takesMs, flaky: world.chance(0.2) },
    };
  }
  // A confirm names only an id. A worker finds its keys later.
  return type === 'confirm'
    ? { id, type, input, keys: [`id:${id}`], namesId: true }
    : { id, type, input, keys };
}

/** Sends envelopes one after another, and notes when each request was sent and accepted. */
async function runClient(world, deployment, name, allKeys, history) {
  const api = new Process(world, name, deployment.loss);
  for (let turn = 0; turn < ENVELOPES_PER_CLIENT; turn += 1) {
    await world.sleep(
      world.chance(0.5) ? 0 : world.between(0, (2 * FAULTY_MS) / ENVELOPES_PER_CLIENT),
    );
    if (world.chance(0.05)) api.freeze(world.between(10, 300));
    const choices = Array.from({ length: 3 }, () => anyKeys(world, allKeys));
    const lane = deployment.laneOf(choices[0]);
    const requests = choices
      .filter((keys) => deployment.laneOf(keys) === lane)
      .map((keys, n) => anyRequest(world, `${name}.${turn}.${n}`, keys));
    const sentAt = world.now;
    await deployment.send(api, lane, requests);
    for (const { id, input } of requests)
      history.set(id, { id, ...input, lane: lane.name, sentAt, acceptedAt: world.now });
  }
}

/** Commits timers, for now or for later. Nothing that is sent directly has to follow them. */
async function runScheduler(world, { timers }, allKeys, history) {
  for (let turn = 0; turn < TRANSACTIONS; turn += 1) {
    await world.sleep(world.between(0, FAULTY_MS / TRANSACTIONS));
    const runAt = world.now + world.pick([0, 0, world.between(0, FAULTY_MS)]);
    const requests = Array.from({ length: world.between(1, 4) }, (_, n) =>
      anyRequest(world, `t.${turn}.${n}`, anyKeys(world, allKeys)),
    );
    timers.add(requests, runAt);
    for (const { id, input } of requests)
      history.set(id, {
        id,
        ...input,
        runAt,
        rank: history.size,
        sentAt: runAt,
        acceptedAt: Infinity,
      });
  }
}

function faultsOf(world, deployment, keys, history, lost) {
  const { postgres, redis, lanes } = deployment;
  const anyUndecided = () =>
    world.pick([...history.values()].filter(({ id }) => !postgres.settledIds.has(id)));
  const forAWhile = async (set, member) => {
    set.add(member);
    await world.sleep(world.between(10, FAULTY_MS));
    set.delete(member);
  };
  return {
    'kill a worker': () => {
      world.pick(deployment.liveWorkers).process.dead = true;
      // Some stay dead, but one that knows every operation is always left.
      const needed = deployment.liveWorkers.every(({ older, process }) => older || process.leaving);
      if (needed || world.chance(0.6))
        deployment.startWorker({ older: !needed && world.chance(0.3) });
    },
    'freeze a worker': () =>
      world.pick(deployment.liveWorkers).process.freeze(world.between(10, 2000)),
    'add a worker': () => deployment.startWorker({ older: world.chance(0.3) }),
    'lock a key': () => forAWhile(postgres.lockedKeys, world.pick(keys)),
    'pause a lane': () => forAWhile(postgres.paused, world.pick(lanes.all).name),
    'crash PostgreSQL': async () => {
      postgres.crash();
      postgres.down = true;
      await world.sleep(world.between(10, 500));
      postgres.down = false;
    },
    'fail a job': () => {
      const job = anyUndecided();
      if (!job) return;
      job.failedByAdmin = true;
      redis.lanes.get(deployment.laneOf(job.keys).name).failRequests.add(job.id);
    },
    'cancel a job': () => {
      const job = anyUndecided();
      if (!job) return;
      job.cancelled = true;
      postgres.withdraw(job.id, 'cancelled');
    },
    'empty Redis': () => {
      const requests = redis.empty();
      deployment.timers.noteLoss(requests);
      for (const { id } of requests) lost.add(id);
    },
    'stop a worker': () => {
      const { process, scheduler } = world.pick(deployment.liveWorkers);
      if (process.leaving) return;
      process.leaving = true;
      deployment.startWorker({ older: false });
      void scheduler.stop().then(() => (process.dead = true));
    },
  };
}

/** Whether all that is left is parked behind a locked key or a paused lane. */
function onlyHeldUpJobsRemain({ postgres, redis }) {
  const allWait = (jobs, heldUp) =>
    jobs.every(({ keys, lane }) => {
      const waits = postgres.paused.has(lane) || keys.some((key) => heldUp.has(key));
      for (const key of keys) heldUp.add(key);
      return waits;
    });
  return (
    allWait(postgres.parked, new Set(postgres.lockedKeys)) &&
    // One that names only an id holds up all that may share its keys.
    (allWait(postgres.timers, new Set()) ||
      (postgres.paused.size > 0 && postgres.timers.some(({ namesId }) => namesId))) &&
    [...redis.lanes].every(
      ([name, { envelopes }]) => envelopes.length === 0 || postgres.paused.has(name),
    )
  );
}

function judge(history, { postgres: { decided, finished }, timers }, lost) {
  const faults = [];
  const latestOn = new Map();
  const lastTimerOn = new Map();
  const isExcused = (id) => lost.has(id) && history.get(id).runAt === undefined;
  const seen = new Set();
  for (const { id, error, at } of decided) {
    const job = history.get(id);
    if (seen.has(id)) faults.push(`${id} was decided twice`);
    seen.add(id);
    if (job.failedByAdmin && error?.includes('administrator')) continue;
    if (job.cancelled && error === 'cancelled') continue;
    if (at < job.runAt) faults.push(`${id} was decided before its time`);
    if (job.throws !== (error !== undefined)) faults.push(`${id} ended with ${error}`);
    if (!error && !job.failedByAdmin && !lost.has(id) && !finished.has(id))
      faults.push(`${id} never had its work after the commit`);
    if (isExcused(id)) continue;
    for (const key of job.runAt === undefined ? [] : job.keys) {
      const last = lastTimerOn.get(key);
      if (last && (last.runAt - job.runAt || last.rank - job.rank) > 0) {
        if (!timers.overtakable.has(id))
          faults.push(`The timer ${last.id} overtook ${id} on ${key}`);
      } else lastTimerOn.set(key, job);
    }
    for (const key of job.keys) {
      const latest = latestOn.get(key);
      if (latest?.sentAt >= job.acceptedAt) faults.push(`${latest.id} overtook ${id} on ${key}`);
      if (!(latest?.sentAt > job.sentAt)) latestOn.set(key, job);
    }
  }
  return [
    ...faults,
    ...[...history.keys()].flatMap((id) =>
      seen.has(id) || isExcused(id) ? [] : `${id} was never decided`,
    ),
  ];
}

/** Runs one seed, and gives the promises that were broken. With `trace`, it also says what happened. */
export async function simulate(seed, trace?) {
  const world = Object.assign(new World(seed), { trace });
  const deployment = new Deployment(world, world.pick([0, 0.01, 0.05]));
  const { postgres } = deployment;
  const keys = Array.from({ length: world.between(2, 8) }, (_, n) => `k${n}`);
  const history = new Map();
  /** Ids that were in Redis when it was emptied. Only timers must outlive that. */
  const lost = new Set();
  for (let n = world.between(1, 3); n > 0; n -= 1)
    deployment.startWorker({ older: n > 1 && world.chance(0.3) });

  const faults = Object.entries(faultsOf(world, deployment, keys, history, lost));
  const activities = [
    runScheduler(world, deployment, keys, history),
    ...Array.from({ length: CLIENTS }, (_, n) =>
      runClient(world, deployment, `c${n}`, keys, history),
    ),
    ...Array.from({ length: world.between(0, FAULTS) }, async () => {
      await world.sleep(world.between(0, FAULTY_MS));
      const [name, fault] = world.pick(faults);
      world.note(() => `fault: ${name}`);
      await fault();
    }),
  ];
  // These are not healed until everything else has ended.
  const lasting = world.pick([
    undefined,
    [postgres.lockedKeys, keys[0]],
    [postgres.paused, world.pick(deployment.lanes.all).name],
  ]);
  world.after(world.between(0, FAULTY_MS), () => lasting?.[0].add(lasting[1]));
  let over = false;
  void Promise.all([...activities, world.sleep(FAULTY_MS + 1)]).then(() => (over = true));
  await world.runUntil(() => over, Infinity);

  const broken = [];
  if (!(await world.runUntil(() => onlyHeldUpJobsRemain(deployment), PROGRESS_MS))) {
    broken.push('Jobs that nothing held up made no progress');
  }
  world.note(() => 'all is healed');
  lasting?.[0].clear();
  if (
    !(await world.runUntil(
      () => deployment.redis.isEmpty && postgres.parked.length + postgres.timers.length === 0,
      PROGRESS_MS,
    ))
  ) {
    broken.push('Jobs were left after all was healed');
  }
  return {
    broken: [...broken, ...postgres.faults, ...judge(history, deployment, lost)],
    jobs: history.size,
  };
}
