import type { Ledger } from '../operations/operation';
import type { InventoryInput } from './load';
import { loadInventory } from './load';
import type { Inventory } from './state';
import { writeInventory } from './write';

const ledger: Ledger<Inventory, InventoryInput> = { load: loadInventory, write: writeInventory };

/** What every inventory operation has in common: one state, one order, the sales lanes. */
export const onInventory = { family: 'sales', ledger } as const;
