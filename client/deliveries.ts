import type { z } from 'zod';
import type { deliveryQuery, DeliveryView } from '../shared/features/deliveries/schemas';

export type { ResendReceipt } from '../shared/features/deliveries/schemas';

export type Delivery = DeliveryView;
export type DeliveryStatus = Delivery['status'];
export type DeliveryFilter = Omit<z.input<typeof deliveryQuery>, 'limit' | 'cursor'>;
