import type { Crowd, Plan, Tally } from '../load/plan';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { clearBooks, strayAnswers } from '../rig/books';
import { distanceFaults } from '../rig/distance';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import type { Setup, Stand } from '../rig/stand';
import { ruleFaults } from './rules';
import { AMPLE_UNITS } from './workload';

/** Where each unit is a row, there are this many for each second of load. */
const ROWS_A_SECOND = 15_000;
const FINALISTS = 3;
/** Enough to fill the largest pool, and few enough that a slow contender answers them soon. */
const TRIAL_CLIENTS = 64;

export interface Race {
  /** Races of one kind share their first warm-up and their pool size. */
  kind: string;
  items: number;
  crowds(skus: string[]): Crowd[];
  units?: number;
  /** The items have no limit, for crowds that send no key and ask for no hold. */
  plain?: boolean;
  /** Ends the run after this many requests instead of after a time. */
  requests?: number;
  /** The share of the usual time that the run takes. */
  length?: number;
  /** The callers are inside the contender's process, with no HTTP. */
  embedded?: boolean;
  /** Sets the scene for the timed run, and gives what clears it and measures that. */
  prepare?(rig: Rig, stand: Stand): Promise<() => Promise<Run['figures']>>;
}

function shelfFor(stand: Stand, { items, plain }: Race, seconds: number, units?: number) {
  const ample = stand.books === 'units' ? Math.ceil(ROWS_A_SECOND * (seconds + 1)) : AMPLE_UNITS;
  return stand.shelf(items, { units: units ?? ample, plain });
}

function countOf({ answers }: Tally): number {
  return Object.values(answers).reduce((sum, count) => sum + count, 0);
}

function send(rig: Rig, stand: Stand, race: Race, plan: Plan): Promise<Tally> {
  return race.embedded ? stand.apis[0].call('drive', plan) : rig.drive(stand, plan);
}

async function resize(stand: Stand, size: number | undefined): Promise<void> {
  if (size) await stand.apis[0].call('resize', size);
}

/** Gives the rate of a run that takes this share of the usual time, with at most these clients. */
type Load = (share: number, clients: number) => Promise<number>;

/** The best few are tried twice, so that one lucky moment does not saddle a contender with a size. */
async function bestPoolSize(stand: Stand, sizes: number[], load: Load): Promise<number> {
  let trials = sizes.map((size) => ({ size, score: 0 }));
  for (const kept of [FINALISTS, 1]) {
    for (const trial of trials) {
      await resize(stand, trial.size);
      // New connections have yet to prepare their statements.
      await load(0.02, TRIAL_CLIENTS);
      trial.score += await load(0.1, TRIAL_CLIENTS);
    }
    trials = trials.sort((a, b) => b.score - a.score).slice(0, kept);
  }
  return trials[0].size;
}

/** Warms the stand on items of its own, and gives the pool size that serves this load best. */
async function warmUp(rig: Rig, stand: Stand, race: Race, seconds: number) {
  const { skus } = await shelfFor(stand, race, stand.warmedFor.has(race.kind) ? 0 : seconds * 2);
  const load: Load = async (share, limit) => {
    const crowds = race
      .crowds(skus)
      .map((crowd) => ({ ...crowd, clients: Math.min(crowd.clients, limit) }));
    const tally = await send(rig, stand, race, { crowds, seconds: seconds * share });
    return countOf(tally) / tally.seconds;
  };
  if (stand.warmedFor.size === 0) await load(1, Infinity);
  if (!stand.warmedFor.has(race.kind)) {
    const { pools } = stand.contender;
    if (!pools) await load(0.5, Infinity);
    stand.warmedFor.set(race.kind, pools && (await bestPoolSize(stand, pools, load)));
  }
  const pool = stand.warmedFor.get(race.kind);
  await resize(stand, pool);
  await load(0.12, TRIAL_CLIENTS);
  await stand.untilWritten();
  return pool;
}

/** One timed and checked run of one contender. */
export async function runRace(rig: Rig, setup: Setup, race: Race, seconds: number): Promise<Run> {
  const stand = await rig.wake(setup);
  const pool = await warmUp(rig, stand, race, seconds);
  const { units, requests, length = 1 } = race;
  const shelf = await shelfFor(stand, race, seconds, units);
  const end = requests ? { requests } : { seconds: seconds * length };
  const plan = { crowds: race.crowds(shelf.skus), ...end };
  const clear = await race.prepare?.(rig, stand);
  const [tally, usage] = await metered(rig.pidsOf(stand), () => send(rig, stand, race, plan));
  const cleared = await clear?.();
  const audit =
    stand.contender.kind === 'ceiling'
      ? { oversold: 0, faults: strayAnswers(tally.answers) }
      : await stand.audit(shelf, tally.answers);
  if (!units && tally.answers.sold_out) audit.faults.push('the item sold out');
  if (!stand.contender.kind) audit.faults.push(...(await ruleFaults(stand)));
  // Empty tables leave autovacuum nothing to do during the next contender's run.
  await clearBooks(stand.db);
  const addedMs = setup.far ? await (await rig.distance()).addedMs() : undefined;
  audit.faults.push(...distanceFaults(addedMs));
  const { p50, p99 } = tally.first;
  return {
    rate: countOf(tally) / tally.seconds,
    p50,
    p99,
    ...perRequest(usage, countOf(tally)),
    ...audit,
    answers: tally.answers,
    figures: { pool, addedMs, ...cleared },
  };
}
