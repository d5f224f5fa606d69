import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { jobEndpoint } from '../../../shared/engine/endpoints/endpoint';
import type { Authorize } from '../auth';
import { consoleEndpoints } from '../console/routes';
import type { ApiContext } from '../context';
import { cancelEndpoint } from './cancel';
import { jobShower } from './job-visibility';
import { jobEndpoints } from './jobs';
import { laneEndpoints } from './lanes';
import { manyJobsEndpoints } from './many-jobs';

export function allEndpoints(api: ApiContext, authorize: Authorize): Endpoint[] {
  const ownAndFeatures = [
    ...api.operations.own
      .filter(({ family }) => !family?.laneless)
      .map((operation) => jobEndpoint('post', `/v1/operations/${operation.name}`, operation)),
    ...api.features.flatMap((feature) => feature.endpoints?.(api) ?? []),
  ];
  // Express tries routes in turn, so those that a crowd calls come first.
  return [
    ...ownAndFeatures,
    ...jobEndpoints(api, authorize, jobShower(api.operations, ownAndFeatures, authorize)),
    ...manyJobsEndpoints(api),
    ...laneEndpoints(api),
    ...consoleEndpoints(api),
    cancelEndpoint(api, authorize, ownAndFeatures),
  ];
}
