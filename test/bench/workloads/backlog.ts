import { laneKeys } from '../../../dist/shared/engine/queues/keys';
import { LaneMap } from '../../../dist/shared/engine/routing/lanes';
import { families } from '../../../dist/shared/features';
import { pause } from '../../../dist/shared/platform/pacing/waits';
import type { Crowd, Tally } from '../load/plan';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { clearBooks } from '../rig/books';
import { metered, SIZED_PARTS } from '../rig/meter';
import type { Rig } from '../rig/rig';
import type { Stand } from '../rig/stand';
import { AMPLE_UNITS, CLIENTS } from './workload';

const FILL_IN_FLIGHT = 2000;
/** Where a quicker intake process fills the line, the API still takes the last of it. */
const SHARE_OVER_HTTP = 0.02;
const WARM_UP_REQUESTS = 10_000;
const LOOK_EVERY_MS = 20;
const STALL_LIMIT_MS = 60_000;

/** Redis is read first, so a job that is being parked may count twice but is never missed. */
export async function depthOf(rig: Rig, stand: Stand): Promise<number> {
  const { inspector, db } = stand;
  const lanes = new LaneMap(families, rig.lanes).all.filter(({ name }) => name.startsWith('sales'));
  const depths = await Promise.all(
    lanes.map(({ name }) => inspector?.hlen(laneKeys('keylane', name).notes)),
  );
  const { rows } = await db.query(`select ${(await stand.parked()).all} as parked`);
  return depths.reduce((sum: number, depth = 0) => sum + depth, Number(rows[0].parked));
}

async function redisMb({ inspector }: Stand): Promise<number> {
  return Number(/used_memory:(\d+)/.exec(String(await inspector?.info('memory')))?.[1]) / 1e6;
}

export async function fill(
  rig: Rig,
  stand: Stand,
  wish: Omit<Crowd, 'clients'>,
  count: number,
): Promise<void> {
  const overHttp = stand.intake ? Math.ceil(count * SHARE_OVER_HTTP) : count;
  const plan = { crowds: [{ clients: FILL_IN_FLIGHT, ...wish }], requests: count - overHttp };
  const crowds = [{ clients: CLIENTS, ...wish }];
  const tallies = [
    await stand.intake?.call<Tally>('drive', plan),
    await rig.drive(stand, { crowds, requests: overHttp, noWait: true }),
  ];
  const depth = await depthOf(rig, stand);
  if (depth === count) return;
  const answers = JSON.stringify(tallies.map((tally) => tally?.answers));
  throw new Error(`${depth} of ${count} requests were queued: ${answers}`);
}

export async function untilDrained(rig: Rig, stand: Stand): Promise<number> {
  let [least, movedAt] = [Infinity, Date.now()];
  for (let depth; (depth = await depthOf(rig, stand)) > 0; await pause(LOOK_EVERY_MS)) {
    if (depth < least) [least, movedAt] = [depth, Date.now()];
    if (Date.now() - movedAt > STALL_LIMIT_MS) throw new Error(`The line stands still at ${depth}`);
  }
  return Date.now();
}

async function fillAndDrain(
  rig: Rig,
  stand: Stand,
  count: number,
  meanwhile?: () => Promise<Run['figures']>,
): Promise<Run> {
  const { db } = stand;
  const shelf = await stand.shelf(1, { units: AMPLE_UNITS });
  const pids = rig.pidsOf(stand);
  await db.query('update keylane.lanes set paused = true');
  const [, filling] = await metered(pids, () => fill(rig, stand, { skus: shelf.skus }, count));
  const redisQueuedMb = await redisMb(stand);
  await db.query('update keylane.lanes set paused = false where paused');
  const [[endedAt, figures], usage] = await metered(pids, () =>
    Promise.all([untilDrained(rig, stand), meanwhile?.()]),
  );
  // From the first decision, since a paused lane takes a moment to notice that it may go on.
  const { rows } = await db.query(
    `select min(finished_at) from keylane.jobs where type = 'purchase'`,
  );
  const answers = { succeeded: count };
  const audit = await stand.audit(shelf, answers);
  await clearBooks(db);
  for (const part of SIZED_PARTS) {
    usage.peakMb[part] &&= Math.max(usage.peakMb[part], filling.peakMb[part] ?? 0);
  }
  return {
    rate: (count * 1000) / (endedAt - rows[0].min.getTime()),
    ...perRequest(usage, count),
    ...audit,
    answers,
    figures: { redisQueuedMb, redisAfterMb: await redisMb(stand), ...figures },
  };
}

/** Queues purchases of one item in paused lanes, resumes them, and times the line's draining. */
export const runBacklog: typeof fillAndDrain = async (rig, stand, count, meanwhile) => {
  await stand.once('backlog', () => fillAndDrain(rig, stand, WARM_UP_REQUESTS));
  return fillAndDrain(rig, stand, count, meanwhile);
};
