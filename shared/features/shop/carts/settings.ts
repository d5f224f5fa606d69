import type { ValuesOf } from '../../../platform/settings/variables';
import { count, lifetimeVariable, variable } from '../../../platform/settings/variables';

export const cartVariables = {
  cartIdleSeconds: lifetimeVariable(
    'KEYLANE_CART_IDLE_SECONDS',
    count(1, 31_536_000).default(2_592_000),
  ),
  cartLines: variable('KEYLANE_CART_LINES', count(1, 10_000).default(10_000)),
};

export type CartSettings = ValuesOf<typeof cartVariables>;
