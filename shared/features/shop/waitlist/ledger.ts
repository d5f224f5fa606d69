import type { AnyOutcome, Job, PipelinedLedger } from '../../../engine/operations/operation';
import type { JobEvent } from '../../../engine/operations/outcome';
import type { InventoryInput } from '../inventory/load';
import { inventoryLedger } from '../inventory/ledger';
import { itemKey } from '../sales/lines';
import type { Shop } from './list';
import { readShop } from './load';
import { dropIfCleared, moveList } from './offers';
import { wakingTimers } from './waking';
import { listChanges } from './write';

const ITEM_PREFIX = itemKey('');

/** The inventory's ledger, with the lists of its items. */
export const shopLedger: PipelinedLedger<Shop, InventoryInput> = {
  read: readShop,
  changes(shop) {
    const sales = inventoryLedger.changes(shop.inventory);
    if (shop.lists.size === 0) return sales;
    const lists = [...shop.lists.values()].flatMap((list) => list ?? []);
    const timers = wakingTimers(lists, shop.now);
    return [...sales, ...timers, ...listChanges(lists)];
  },
};

export function moveLists(shop: Shop, job: Job): JobEvent[] {
  const { userId = '' } = job.input as InventoryInput;
  return job.keys.flatMap((key) => {
    const list = key.startsWith(ITEM_PREFIX) && shop.listOf(key.slice(ITEM_PREFIX.length));
    return list ? [...moveList(shop.inventory, list, job), ...dropIfCleared(list, userId)] : [];
  });
}

/** The lists move before a job, in case the opening has come, and after it, for what it freed. */
export function withListsMoving<Out extends AnyOutcome>(
  shop: Shop,
  job: Job,
  decide: () => Out,
): Out {
  if (shop.lists.size === 0) return decide();
  const before = moveLists(shop, job);
  const outcome = decide();
  return { ...outcome, events: [...before, ...(outcome.events ?? []), ...moveLists(shop, job)] };
}
