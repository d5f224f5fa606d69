import type { Feature } from '../../../engine/deployment/feature';
import type { AnyOutcome, Batched, Job, Operation } from '../../../engine/operations/operation';
import { pruneSweep } from '../../../engine/sweeps/sweeps';
import { pruning } from '../../../platform/postgres/prune';
import { salesFamily } from '../sales/family';
import { waitlistChecks } from './audit';
import { shopLedger, withListsMoving } from './ledger';
import type { Shop } from './list';
import { advanceWaitlist, clearWaitlist, joinWaitlist, leaveWaitlist } from './operations';
import { waitlistEndpoints } from './routes';
import { retryFailedAdvances } from './waking';

/** `stateOf` gives the part of the shop that the operation decides against. */
function onShop(operation: Operation, stateOf: (shop: Shop) => unknown): Operation {
  const plain = operation as Batched<unknown, AnyOutcome>;
  const decide = (shop: Shop, job: Job): AnyOutcome =>
    withListsMoving(shop, job, () => plain.decide(stateOf(shop), job));
  return { ...operation, ledger: shopLedger, decide };
}

/** Puts the lists around every operation of the inventory, so that none can free a unit unseen. */
export function withWaitlists<Own>(inventory: Feature<Own>): Feature<Own> {
  return {
    ...inventory,
    operations: (parts) =>
      (inventory.operations?.(parts) ?? []).map((each) => onShop(each, (shop) => shop.inventory)),
  };
}

export const waitlistFeature: Feature = {
  family: salesFamily,
  operations: () =>
    [joinWaitlist, leaveWaitlist, clearWaitlist, advanceWaitlist].map((each) =>
      onShop(each, (shop) => shop),
    ),
  recordBatch: (_settings, decided) => retryFailedAdvances(decided),
  endpoints: waitlistEndpoints,
  sweeps: [pruneSweep('prune-offers', pruning('keylane.waitlist_entries', 'offered_at'))],
  checks: waitlistChecks,
};
