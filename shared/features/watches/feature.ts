import type { Feature } from '../../engine/deployment/feature';
import { watchEndpoints } from './routes';
import type { WatchSettings } from './settings';
import { watchVariables } from './settings';

/** Links that a browser may read with no key. They store nothing, so there is nothing to erase. */
export const watchesFeature: Feature<WatchSettings> = {
  name: 'watches',
  variables: watchVariables,
  endpoints: watchEndpoints,
};
