import type { Stand } from '../rig/stand';

/** A contender with this rate is warm after one round. One with half of it needs two, and so on. */
const WARM_RATE = 2500;
const MAX_ROUNDS = 6;
const FINALISTS = 2;
/** Enough to fill the largest pool, and few enough that a slow contender answers them soon. */
const TRIAL_CLIENTS = 64;

/** Gives the rate of a run that takes this share of the usual time, with at most these clients. */
export type Load = (share: number, clients?: number) => Promise<number>;

/** The best are tried twice, so that one lucky moment does not saddle a contender with a size. */
async function bestPoolSize(stand: Stand, sizes: number[], load: Load): Promise<number> {
  let trials = sizes.map((size) => ({ size, score: 0 }));
  for (const kept of [FINALISTS, 1]) {
    for (const trial of trials) {
      await stand.apis[0].call('resize', trial.size);
      // New connections have yet to prepare their statements.
      await load(0.01, TRIAL_CLIENTS);
      trial.score += await load(0.1, TRIAL_CLIENTS);
    }
    trials = trials.sort((a, b) => b.score - a.score).slice(0, kept);
  }
  return trials[0].size;
}

/** A slow contender gets more time, since it takes a number of requests for V8 to compile the hot code. */
async function untilCompiled(load: Load): Promise<void> {
  for (let round = 1; round <= MAX_ROUNDS; round += 1)
    if ((await load(1)) * round >= WARM_RATE) return;
}

/** Warms the stand for this kind of load, and gives the pool size that serves it best. */
export async function warmUp(stand: Stand, kind: string, load: Load): Promise<number | undefined> {
  const { pools } = stand.contender;
  const firstKind = await stand.once('warm', () => untilCompiled(load).then(() => kind));
  const pool = await stand.once(kind, async () => {
    if (pools) return bestPoolSize(stand, pools, load);
    if (kind !== firstKind) await load(0.3);
  });
  if (pool) await stand.apis[0].call('resize', pool);
  await load(0.1, TRIAL_CLIENTS);
  await stand.untilWritten();
  return pool;
}
