import type { OrderStatus } from './schemas';

const MAX_ORDERS_NAMED = 10;

/** What one buyer holds or has bought of one variant. */
export interface Holding {
  sku: string;
  variant: string;
  /** As stored. The batch's own copy of the item, if it has one, is newer. */
  limitGroup?: string | null;
  units: number;
  orders: Map<string, OrderStatus>;
}

export function unitsIn(holdings: Holding[]): number {
  return holdings.reduce((sum, { units }) => sum + units, 0);
}

/** For a refusal: the orders behind these holdings, or only those with the given status. */
export function orderIdsIn(holdings: Holding[], only?: OrderStatus): string[] {
  const ids = new Set<string>();
  for (const { orders } of holdings) {
    for (const [id, status] of orders) {
      if (ids.size === MAX_ORDERS_NAMED) break;
      if (!only || status === only) ids.add(id);
    }
  }
  return [...ids];
}
