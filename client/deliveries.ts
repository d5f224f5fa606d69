import type { DeliveryView } from '../shared/features/deliveries/schemas';

export type Delivery = DeliveryView;
export type DeliveryStatus = Delivery['status'];
