import type { Crowd, Plan, Tally } from '../load/plan';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { clearBooks, strayAnswers } from '../rig/books';
import { measureFlushes, slowDiskFaults } from '../rig/disk';
import { distanceFaults } from '../rig/distance';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import type { Setup, Stand } from '../rig/stand';
import { ruleFaults } from './rules';
import { warmUp } from './warm-up';
import { AMPLE_UNITS } from './workload';

/** Where each unit is a row, there are this many for each second of load. */
const ROWS_A_SECOND = 15_000;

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
  /** In place of bare HTTP: the typed client, or calls inside the contender's process. */
  via?: 'client' | 'calls';
  slowDisk?: boolean;
  /** The rate is that of the first crowd. */
  firstOnly?: boolean;
  /** Puts a history into the tables, once. They are then never cleared. */
  fill?(rig: Rig, stand: Stand): Promise<void>;
  /** Sets the scene for the timed run, and gives what clears it and measures that. */
  prepare?(rig: Rig, stand: Stand): Promise<() => Promise<Run['figures']>>;
}

function shelfFor(stand: Stand, { items, plain }: Race, seconds: number, units?: number) {
  const ample = stand.books === 'units' ? Math.ceil(ROWS_A_SECOND * seconds) : AMPLE_UNITS;
  return stand.shelf(items, { units: units ?? ample, plain });
}

function countOf({ answers }: Tally): number {
  return Object.values(answers).reduce((sum, count) => sum + count, 0);
}

function send(rig: Rig, stand: Stand, { via }: Race, plan: Plan): Promise<Tally> {
  if (via === 'calls') return stand.apis[0].call('drive', plan);
  return rig.drive(stand, { ...plan, typedClient: via === 'client' });
}

/** On items of its own. */
async function rehearse(rig: Rig, stand: Stand, race: Race, seconds: number) {
  const { skus } = await shelfFor(stand, race, seconds * 2);
  return warmUp(stand, race.kind, async (share, limit = Infinity) => {
    const crowds = race
      .crowds(skus)
      .map((crowd) => ({ ...crowd, clients: Math.min(crowd.clients, limit) }));
    const tally = await send(rig, stand, race, { crowds, seconds: seconds * share });
    return countOf(tally) / tally.seconds;
  });
}

async function time(rig: Rig, stand: Stand, race: Race, seconds: number): Promise<Run> {
  const { units, requests, length = 1 } = race;
  const { kind, writesBehind } = stand.contender;
  const pool = await rehearse(rig, stand, race, seconds);
  const shelf = await shelfFor(stand, race, seconds, units);
  const end = requests ? { requests } : { seconds: seconds * length };
  const plan = { crowds: race.crowds(shelf.skus), ...end };
  const clear = await race.prepare?.(rig, stand);
  let behindMs;
  const [tally, usage] = await metered(rig.pidsOf(stand), async () => {
    const sent = await send(rig, stand, race, plan);
    const answeredAt = performance.now();
    await stand.untilWritten();
    if (writesBehind) behindMs = performance.now() - answeredAt;
    return sent;
  });
  const cleared = await clear?.();
  const { answers, first } = tally;
  const audit =
    kind === 'ceiling'
      ? { oversold: 0, faults: strayAnswers(answers) }
      : await stand.audit(shelf, answers);
  if (!units && answers.sold_out) audit.faults.push('the item sold out');
  return {
    rate: (race.firstOnly ? first.count : countOf(tally)) / tally.seconds,
    p50: first.p50,
    p99: first.p99,
    ...perRequest(usage, countOf(tally)),
    ...audit,
    answers,
    figures: { pool, behindMs, ...cleared },
  };
}

function timeOnSlowDisk(rig: Rig, stand: Stand, race: Race, seconds: number): Promise<Run> {
  return rig.disk.whileSlow(async () => {
    const run = await time(rig, stand, race, seconds);
    const flushes = await measureFlushes(stand.db, stand.redises[0]?.url);
    run.faults.push(...slowDiskFaults(flushes));
    return { ...run, figures: { ...run.figures, ...flushes } };
  });
}

/** One timed and checked run of one contender. */
export async function runRace(rig: Rig, setup: Setup, race: Race, seconds: number): Promise<Run> {
  const stand = await rig.wake(setup);
  const { kind, operation } = stand.contender;
  await stand.once('fill', async () => race.fill?.(rig, stand));
  const run = await (race.slowDisk ? timeOnSlowDisk : time)(rig, stand, race, seconds);
  if (!kind && !operation) run.faults.push(...(await stand.once('rules', () => ruleFaults(stand))));
  // Empty tables leave autovacuum nothing to do during the next contender's run.
  if (!race.fill) await clearBooks(stand.db);
  if (setup.far) {
    run.figures.addedMs = await (await rig.distance()).addedMs();
    run.faults.push(...distanceFaults(run.figures.addedMs));
  }
  return run;
}
