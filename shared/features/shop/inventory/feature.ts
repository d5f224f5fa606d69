import type { Feature } from '../../../engine/deployment/feature';
import { Carts } from '../carts/carts';
import type { CartSettings } from '../carts/settings';
import { salesFamily } from '../sales/family';
import { inventoryChecks } from './audit';
import { checkout, purchase } from './buying';
import { countStock, pruneMoves } from './counting';
import { retryFailedExpiries } from './expiry';
import { cancelOrder, confirmOrder, expireHolds, expireOrder, extendOrder } from './holds';
import { returnUnits } from './returns';
import { inventoryEndpoints } from './routes';
import { addVariant, adjustStock, changeItem, createItem } from './stocking';

export const inventoryFeature: Feature<CartSettings> = {
  family: salesFamily,
  operations: (parts) => [
    ...[createItem, changeItem, addVariant, adjustStock, countStock],
    ...[purchase, checkout(new Carts(parts))],
    ...[confirmOrder, cancelOrder, extendOrder, expireHolds, expireOrder, returnUnits],
  ],
  endpoints: (parts) => inventoryEndpoints(parts.db, new Carts(parts)),
  recordBatch: (_settings, decided) => retryFailedExpiries(decided),
  sweeps: [pruneMoves],
  checks: inventoryChecks,
};
