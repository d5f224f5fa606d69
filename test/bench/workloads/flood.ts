import { pause } from '../../../shared/platform/pacing/waits';
import type { Tally } from '../load/plan';
import { percentile } from '../load/plan';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import { clearBooks } from '../rig/books';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import { AMPLE_UNITS } from './workload';

const SHOP = { items: 1000, perSecond: 200, clients: 200, lines: 3, checkoutEvery: 5 };
const FLOOD = { perSecond: 12_000, clients: 8 };
const SLICE_SECONDS = 2;
const FLOOD_LIMIT_MS = 240_000;

/**
 * Floods one item until `backlog` purchases wait, while the rest of the shop sells at a steady rate.
 * The backlog then drains in slices, with the shop and without it in turn.
 */
export async function runFlood(rig: Rig, backlog: number): Promise<Run> {
  const stand = await rig.wake({ contender: 'keylane', queued: backlog });
  const [hot, shop] = [
    await stand.shelf(1, { units: AMPLE_UNITS }),
    await stand.shelf(SHOP.items, { units: AMPLE_UNITS }),
  ];
  const waits: number[] = [];
  const answers: Tally['answers'] = {};
  const drained = { beside: { jobs: 0, ms: 0 }, alone: { jobs: 0, ms: 0 } };
  let [accepted, deepest] = [0, 0];

  async function sell(): Promise<void> {
    const tally = await rig.drive(stand, {
      crowds: [{ ...SHOP, skus: shop.skus }],
      seconds: SLICE_SECONDS,
    });
    waits.push(...(tally.first.waits ?? []));
    for (const [answer, count] of Object.entries(tally.answers))
      answers[answer] = (answers[answer] ?? 0) + count;
  }

  async function flood(): Promise<void> {
    const plan = { crowds: [{ ...FLOOD, skus: hot.skus }], seconds: SLICE_SECONDS };
    accepted += (await rig.drive<{ accepted: number }>(stand, plan, 'flood')).accepted;
  }

  async function waiting(): Promise<number> {
    const { rows } = await stand.db.query(
      'select held from keylane.stock where sku = $1',
      hot.skus,
    );
    return accepted - rows[0].held;
  }

  async function drainSlice(
    total: { jobs: number; ms: number },
    meanwhile: () => Promise<unknown>,
  ): Promise<boolean> {
    const [before, start] = [await waiting(), performance.now()];
    await meanwhile();
    const after = await waiting();
    if (after === 0) return false;
    total.jobs += before - after;
    total.ms += performance.now() - start;
    return true;
  }

  // The first sales of new processes are slow, with or without a flood.
  await sell();
  waits.length = 0;
  const [, usage] = await metered(rig.pidsOf(stand), async () => {
    const giveUpAt = performance.now() + FLOOD_LIMIT_MS;
    while (deepest < backlog * 0.98 && performance.now() < giveUpAt) {
      await Promise.all([flood(), sell()]);
      deepest = Math.max(deepest, await waiting());
    }
    while (
      (await drainSlice(drained.beside, sell)) &&
      (await drainSlice(drained.alone, () => pause(SLICE_SECONDS * 1000)))
    );
  });
  const audits = [
    await stand.audit(hot, { succeeded: accepted }),
    await stand.audit(shop, answers),
  ];
  await clearBooks(stand.db);
  const [rate, aloneRate] = [drained.beside, drained.alone].map(
    ({ jobs, ms }) => (jobs * 1000) / ms,
  );
  return {
    rate,
    p50: percentile(waits, 0.5),
    p99: percentile(waits, 0.99),
    ...perRequest(usage, accepted),
    oversold: audits[0].oversold + audits[1].oversold,
    faults: audits.flatMap(({ faults }) => faults),
    answers,
    figures: { deepest, aloneRate },
  };
}
