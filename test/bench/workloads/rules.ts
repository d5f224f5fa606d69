import { randomUUID } from 'node:crypto';
import { requestMaker } from '../load/plan';
import type { Stand } from '../rig/stand';

const TRIES = 3;

/**
 * A timed crowd never repeats itself, so this tries the rules: one request several times at once
 * and again after the sell-out, and one buyer with several keys at once.
 */
export async function ruleFaults(stand: Pick<Stand, 'shelf' | 'ask' | 'audit'>): Promise<string[]> {
  // SKIP LOCKED calls an item sold out while tries that will fail hold its last units.
  const shelf = await stand.shelf(1, { units: TRIES + 1 });
  const next = requestMaker({ clients: 1, skus: shelf.skus });
  const atOnce = (make: typeof next) =>
    Promise.all(Array.from({ length: TRIES }, () => stand.ask(make())));
  const [repeated, greedy] = [next(), next()];
  const repeats = await atOnce(() => repeated);
  const tries = await atOnce(() => ({ ...greedy, key: randomUUID() }));
  const last = [];
  while (last.length < TRIES) last.push(await stand.ask(next()));
  repeats.push(await stand.ask(repeated));

  const answers: Record<string, number> = {};
  for (const { status, reason = status } of [repeats[0], ...tries, ...last]) {
    answers[reason] = (answers[reason] ?? 0) + 1;
  }
  const orderIds = new Set(repeats.map(({ result }) => result?.orderId));
  return [
    ...(orderIds.size > 1 || orderIds.has(undefined) ? ['a repeat got another answer'] : []),
    ...(answers.limit_reached === TRIES - 1 ? [] : ['a second try was not refused for the limit']),
    ...(await stand.audit(shelf, answers)).faults,
  ];
}
