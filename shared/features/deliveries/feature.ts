import type { Feature } from '../../engine/deployment/feature';
import { ERASED } from '../../engine/erasure/person';
import { scanning } from '../../engine/erasure/scan';
import { measureDeliveries } from './metrics';
import { findDelivery, findDeliveryTroubles } from './reads';
import { deliveryEndpoints } from './routes';
import type { DeliverySettings } from './settings';
import { deliveryVariables } from './settings';
import { recordAbandoned, recordSent } from './tries';
import { tidyOutbox } from './upkeep';

/**
 * Sends mail, SMS and webhooks for other features. Each delivery is a row in the table
 * `keylane.outbox`, and a background task that sends that row.
 */
export const deliveriesFeature: Feature<DeliverySettings> = {
  name: 'deliveries',
  variables: deliveryVariables,
  endpoints: deliveryEndpoints,
  recordBatch: (_settings, decided) => [...recordSent(decided), ...recordAbandoned(decided)],
  sweeps: [tidyOutbox],
  measure: measureDeliveries,
  troubles: async (parts) => ({ deliveryTroubles: await findDeliveryTroubles(parts) }),
  newestIds: ['select id from keylane.outbox order by id desc'],
  async search(parts, { id }) {
    const delivery = id && (await findDelivery(parts, id));
    return {
      matches: delivery
        ? [{ kind: 'delivery', id, summary: `To ${delivery.target}, ${delivery.status}` }]
        : [],
    };
  },
  erasure: {
    steps: [
      scanning({
        table: 'keylane.outbox',
        id: ['id', 'uuid'],
        columns: { target: 'text', payload: 'json text', error: 'text' },
        rows: 2000,
        // A provider's error may quote the address.
        adjust: (cells) => ({ ...cells, error: cells.error ? ERASED : null }),
      }),
    ],
  },
};
