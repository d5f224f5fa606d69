import type { PipelinedLedger } from '../../../engine/operations/operation';
import { salesFamily } from '../sales/family';
import { expiryTimers } from './expiry';
import type { InventoryInput } from './load';
import { readInventory } from './load';
import type { Inventory } from './state';
import { inventoryChanges } from './write';

export const inventoryLedger: PipelinedLedger<Inventory, InventoryInput> = {
  read: readInventory,
  changes: (inventory) => [...inventoryChanges(inventory), ...expiryTimers(inventory)],
};

/** What every inventory operation has in common: one state, one order, the sales lanes. */
export const onInventory = { family: salesFamily, ledger: inventoryLedger };
