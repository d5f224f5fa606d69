import type { Carts } from '../carts/carts';
import { couponOperations } from '../coupons/operations';
import type { Stores } from '../deployment/stores';
import { inventoryOperations } from '../inventory/operations';
import { SetupError } from '../settings/variables';
import { verificationOperations } from '../verification/operations';
import type { Operation } from './operation';
import { assertOperation } from './operation';

/** Every operation this process knows, by name. */
export function buildCatalog(
  needs: Stores & { carts: Carts },
  ownOperations: readonly Operation[],
): Map<string, Operation> {
  const builtIn = [
    ...inventoryOperations(needs.carts),
    ...couponOperations,
    ...Object.values(verificationOperations(needs.settings)),
  ];
  const catalog = new Map<string, Operation>();
  for (const operation of [...builtIn, ...ownOperations]) {
    assertOperation(operation);
    if (catalog.has(operation.name)) {
      throw new SetupError(`The operation name ${operation.name} is already taken`);
    }
    catalog.set(operation.name, operation);
  }
  return catalog;
}
