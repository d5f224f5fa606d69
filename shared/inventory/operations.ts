import type { Carts } from '../carts/carts';
import type { Operation } from '../operations/operation';
import { checkout, purchase } from './buying';
import { cancelOrder, confirmOrder, expireOrder, extendOrder } from './holds';
import { adjustStock, changeItem, createItem } from './stocking';

export function inventoryOperations(carts: Carts): Operation[] {
  return [
    createItem,
    changeItem,
    adjustStock,
    purchase,
    checkout(carts),
    confirmOrder,
    cancelOrder,
    extendOrder,
    expireOrder,
  ];
}
