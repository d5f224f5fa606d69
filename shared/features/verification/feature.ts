import type { Feature } from '../../engine/deployment/feature';
import { deliveriesFeature } from '../deliveries/feature';
import { deliveryTask } from '../deliveries/task';
import { eventsFeature } from '../events/feature';
import { pruneAllowances } from './allowances';
import { verificationChecks } from './audit';
import { codeDestinations } from './destinations';
import { verificationEraser } from './erasure';
import { verificationEvents } from './events';
import { verificationFamily, verificationOperations } from './operations';
import { assertGatewaySecrets } from './providers/settings';
import { pruneVerifications } from './records';
import { pruneRefusals } from './refusals';
import { verificationEndpoints } from './routes';
import { searchVerifications } from './search';
import type { VerificationSettings } from './settings';
import { verificationVariables } from './settings';
import { measureSmsCap, smsCappedUntil } from './standing';

export const verificationFeature: Feature<VerificationSettings> = {
  name: 'verification',
  needs: [eventsFeature, deliveriesFeature],
  variables: verificationVariables,
  assertSettings: assertGatewaySecrets,
  family: verificationFamily,
  operations: (parts) => [
    ...Object.values(verificationOperations(parts.settings)),
    ...codeDestinations(parts.settings).map((each) => deliveryTask(parts, each)),
  ],
  endpoints: verificationEndpoints,
  events: verificationEvents,
  sweeps: [pruneVerifications, pruneAllowances, pruneRefusals],
  measure: measureSmsCap,
  troubles: async (parts) => ({ smsCappedUntil: (await smsCappedUntil(parts))?.toISOString() }),
  newestIds: ['select id from keylane.verifications order by id desc'],
  search: searchVerifications,
  erasure: verificationEraser,
  checks: verificationChecks,
};
