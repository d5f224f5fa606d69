import type { Feature } from '../../engine/deployment/feature';
import type { CartSettings } from '../shop/carts/settings';
import type { VerificationSettings } from '../verification/settings';
import { erasureEndpoints } from './routes';
import { runErasures } from './steps';

export const erasureFeature: Feature<CartSettings & VerificationSettings> = {
  endpoints: erasureEndpoints,
  sweeps: [runErasures],
};
