import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import type { ApiContext } from '../context';
import { jobDetailEndpoints } from './job-details';
import { overviewEndpoint } from './overview';
import { scheduledJobsEndpoint } from './scheduled-jobs';
import { searchEndpoint } from './search';

/** The reads that were made for the console. Any admin key may use them. */
export function consoleEndpoints(api: ApiContext): Endpoint[] {
  return [
    overviewEndpoint(api),
    searchEndpoint(api),
    ...jobDetailEndpoints(api),
    scheduledJobsEndpoint(api.db),
  ];
}
