import type { Feature } from '../../engine/deployment/feature';
import { eventsFeature } from '../events/feature';
import { Carts } from './carts/carts';
import { cartEndpoints } from './carts/routes';
import type { CartSettings } from './carts/settings';
import { cartVariables } from './carts/settings';
import { couponChecks } from './coupons/audit';
import { changeCoupon, claimCoupon, createCoupon, redeemCoupon } from './coupons/operations';
import { couponEndpoints } from './coupons/routes';
import { shopEraser } from './erasure';
import { shopEvents } from './events';
import { adjustStock } from './inventory/adjusting';
import { inventoryChecks } from './inventory/audit';
import { checkout, purchase } from './inventory/buying';
import { countStock, pruneMoves } from './inventory/counting';
import {
  cancelOrder,
  confirmOrder,
  expireHolds,
  expireOrder,
  extendOrder,
} from './inventory/holds';
import { latestOrdersEndpoint } from './inventory/latest-orders';
import { importOrder } from './inventory/past-orders';
import { returnUnits } from './inventory/returns';
import { inventoryEndpoints } from './inventory/routes';
import { addVariant, changeItem, createItem } from './inventory/stocking';
import { salesFamily } from './sales/family';
import { searchShop } from './search';
import { seatChecks } from './seats/audit';
import { waitlistChecks } from './waitlist/audit';
import { advanceWaitlist, clearWaitlist, joinWaitlist, leaveWaitlist } from './waitlist/operations';
import { pruneExits, pruneOffers } from './waitlist/pruning';
import { waitlistEndpoints } from './waitlist/routes';

/**
 * Items, orders, waiting lists, coupons and carts. They are one feature because one checkout can
 * change all of them: it buys a cart, spends a coupon, and takes stock that a list may wait for.
 */
export const shopFeature: Feature<CartSettings> = {
  name: 'shop',
  needs: [eventsFeature],
  variables: cartVariables,
  newestIds: ['select id from keylane.orders order by id desc'],
  family: salesFamily,
  operations: (parts) => [
    ...[createItem, changeItem, addVariant, adjustStock, countStock],
    ...[purchase, checkout(new Carts(parts)), importOrder],
    ...[confirmOrder, cancelOrder, extendOrder, expireHolds, expireOrder, returnUnits],
    ...[joinWaitlist, leaveWaitlist, clearWaitlist, advanceWaitlist],
    ...[createCoupon, changeCoupon, claimCoupon, redeemCoupon],
  ],
  endpoints(parts) {
    const carts = new Carts(parts);
    return [
      ...inventoryEndpoints(parts.db, carts),
      ...waitlistEndpoints(parts),
      ...couponEndpoints(parts),
      ...cartEndpoints(carts),
      latestOrdersEndpoint(parts.db),
    ];
  },
  events: shopEvents,
  search: searchShop,
  erasure: shopEraser,
  sweeps: [pruneMoves, pruneOffers, pruneExits],
  checks: [...inventoryChecks, ...seatChecks, ...waitlistChecks, ...couponChecks],
};
