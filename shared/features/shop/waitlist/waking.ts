import type { EndedJob } from '../../../engine/operations/operation';
import type { JobToEnqueue } from '../../../engine/waiting/enqueue';
import { enqueueJobs } from '../../../engine/waiting/enqueue';
import type { Statement } from '../../../platform/postgres/connect';
import { RETRY_MS } from '../inventory/expiry';
import { salesFamily } from '../sales/family';
import { itemKey } from '../sales/lines';
import type { Waitlist } from './list';

export const advanceJob = {
  name: 'waitlist.advance',
  family: salesFamily,
  keys: ({ sku }: { sku: string }): string => itemKey(sku),
  cancellable: false,
  // A list counts on its timer, and sets no other until that has run.
  onFailure({ type, input, enqueue }: EndedJob): void {
    enqueue(type, input, { runAt: new Date(Date.now() + RETRY_MS) });
  },
};

/** When the list can next move without anyone's request. */
function dueAt(
  { item: { rules, stock }, row, pendingDraw }: Waitlist,
  now: Date,
): Date | undefined {
  if (row.clearedBelow > 0) return now;
  const awaited = [...stock.values()].filter(({ waiting }) => waiting > 0);
  const isOver = rules.archived || (rules.closesAt !== null && now >= rules.closesAt);
  const hasOffers = !isOver && awaited.some(({ available }) => available > 0);
  if (!hasOffers && !(pendingDraw && awaited.length > 0)) return undefined;
  return rules.opensAt && rules.opensAt > now ? rules.opensAt : now;
}

/** A timer for each list that needs one and has none soon enough. Notes its time on the list. */
export function wakingTimers(lists: Waitlist[], now: Date): Statement[] {
  const timers: JobToEnqueue[] = [];
  for (const list of lists) {
    const runAt = dueAt(list, now);
    if (!runAt || (list.row.wakeAt && list.row.wakeAt <= runAt)) continue;
    list.row.wakeAt = runAt;
    timers.push({ operation: advanceJob, input: { sku: list.item.sku }, runAt });
  }
  return enqueueJobs(timers);
}
