import type { Feature } from '../../../engine/deployment/feature';
import { Carts } from './carts';
import { cartEndpoints } from './routes';
import type { CartSettings } from './settings';
import { cartVariables } from './settings';

export const cartsFeature: Feature<CartSettings> = {
  variables: cartVariables,
  endpoints: (parts) => cartEndpoints(new Carts(parts)),
};
