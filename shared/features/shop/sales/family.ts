import type { Family } from '../../../engine/routing/lanes';

/** Items, orders and coupons. */
export const salesFamily: Family = {
  name: 'sales',
  singleKey: { number: 0, name: 'sales' },
  multiKey: { number: 1, name: 'checkouts' },
};
