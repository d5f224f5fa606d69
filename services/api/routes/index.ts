import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { jobEndpoint } from '../../../shared/engine/endpoints/endpoint';
import type { Authorize } from '../auth';
import { consoleEndpoints } from '../console/routes';
import type { ApiContext } from '../context';
import { cancelEndpoint } from './cancel';
import { jobEndpoints } from './jobs';
import { laneEndpoints } from './lanes';
import { manyJobsEndpoints } from './many-jobs';

export function allEndpoints(api: ApiContext, authorize: Authorize): Endpoint[] {
  // Express tries routes in turn, so those that a crowd calls come first.
  const endpoints = [
    ...api.operations.own
      .filter(({ family }) => !family?.laneless)
      .map((operation) => jobEndpoint('post', `/v1/operations/${operation.name}`, operation)),
    ...api.features.flatMap((feature) => feature.endpoints?.(api) ?? []),
    ...jobEndpoints(api, authorize),
    ...manyJobsEndpoints(api),
    ...laneEndpoints(api),
    ...consoleEndpoints(api),
  ];
  return [...endpoints, cancelEndpoint(api, authorize, endpoints)];
}
