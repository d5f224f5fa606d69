import type { Feature } from '../../engine/deployment/feature';
import { deliveriesFeature } from '../deliveries/feature';
import { deliveryTask } from '../deliveries/task';
import { eventsFeature } from '../events/feature';
import { webhookDestination } from './destinations';
import { awaitRelays, relayTask } from './relay';
import { webhookEndpoints } from './routes';
import type { WebhookSettings } from './settings';
import { assertWebhookSettings, endpointsOf, webhookVariables } from './settings';

export const webhooksFeature: Feature<WebhookSettings> = {
  name: 'webhooks',
  needs: [eventsFeature, deliveriesFeature],
  variables: webhookVariables,
  assertSettings: assertWebhookSettings,
  endpoints: webhookEndpoints,
  operations: (parts) =>
    endpointsOf(parts.settings).flatMap((each) => [
      relayTask(parts, each),
      deliveryTask(parts, webhookDestination(parts.settings, each)),
    ]),
  erasure: { steps: [awaitRelays] },
};
