import { overviewEndpoint } from '../console/overview';
import type { Authorize } from '../http/auth';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { jobEndpoint } from '../http/endpoint';
import { cartEndpoints } from './carts';
import { couponEndpoints } from './coupons';
import { inventoryEndpoints } from './inventory';
import { jobEndpoints } from './jobs';
import { laneEndpoints } from './lanes';
import { verificationEndpoints } from './verifications';

export function allEndpoints(api: ApiContext, authorize: Authorize): Endpoint[] {
  return [
    ...inventoryEndpoints(api),
    ...jobEndpoints(api, authorize),
    ...couponEndpoints(api),
    ...verificationEndpoints(api),
    ...cartEndpoints(api),
    ...laneEndpoints(api),
    overviewEndpoint(api),
    ...api.ownOperations.map((operation) =>
      jobEndpoint(api, 'post', `/v1/operations/${operation.name}`, operation),
    ),
  ];
}
