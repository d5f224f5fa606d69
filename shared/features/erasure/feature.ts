import type { Feature } from '../../engine/deployment/feature';
import type { VerificationSettings } from '../verification/settings';
import { erasureEndpoints } from './routes';
import { erasureStep } from './steps';

/**
 * `all` lists every feature that may have stored something, including those that this process does
 * not run.
 */
export function erasureFeature(all: readonly Feature[]): Feature<VerificationSettings> {
  return {
    name: 'erasure',
    operations: (parts) => [
      erasureStep(
        parts,
        all.flatMap(({ erasure }) => erasure ?? []),
      ),
    ],
    endpoints: erasureEndpoints,
  };
}
