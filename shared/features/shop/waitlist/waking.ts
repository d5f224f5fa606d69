import type { EndedJob } from '../../../engine/operations/operation';
import type { JobToEnqueue } from '../../../engine/waiting/enqueue';
import { enqueueJobs } from '../../../engine/waiting/enqueue';
import type { Statement } from '../../../platform/postgres/connect';
import { RETRY_MS } from '../inventory/expiry';
import { salesFamily } from '../sales/family';
import { itemKey } from '../sales/lines';
import { peopleWaiting } from '../inventory/stock';
import type { Waitlist } from './list';
import { mayHaveOffers } from './turns';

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
function dueAt(list: Waitlist, now: Date): Date | undefined {
  const { item, row, pendingDraw } = list;
  const { rules } = item;
  if (row.clearedBelow > 0) return now;
  const isOver = rules.archived || (rules.closesAt !== null && now >= rules.closesAt);
  const hasOffers = !isOver && mayHaveOffers(list);
  if (!hasOffers && !(pendingDraw && peopleWaiting(item) > 0)) return undefined;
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
