import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { shopFeature } from '../../../shared/features/shop/feature';
import type { ApiContext } from '../context';
import { jobDetailEndpoints } from './job-details';
import { overviewEndpoint } from './overview';
import { queuedChangesEndpoint } from './queued-changes';
import { scheduledJobsEndpoint } from './scheduled-jobs';
import { searchEndpoint } from './search';
import { sellingItemsEndpoint } from './selling-items';
import { taskEndpoints } from './tasks';

/** The reads that were made for the console. Any admin key may use them. */
export function consoleEndpoints(api: ApiContext): Endpoint[] {
  const hasShop = api.features.includes(shopFeature);
  return [
    overviewEndpoint(api),
    searchEndpoint(api),
    ...jobDetailEndpoints(api),
    scheduledJobsEndpoint(api.db),
    ...taskEndpoints(api),
    ...(hasShop ? [queuedChangesEndpoint(api), sellingItemsEndpoint(api.db)] : []),
  ];
}
