import type { Feature } from '../../engine/deployment/feature';
import { scanning } from '../../engine/erasure/scan';
import { recordAdminCall, recordAdminJobs } from './record';
import { adminTrailEndpoints } from './routes';

/** The record of who changed what, and when. Its entries are never deleted. */
export const adminTrailFeature: Feature = {
  name: 'admin-trail',
  recordBatch: (_settings, decided, operations) => recordAdminJobs(decided, operations),
  aroundAdminCall: recordAdminCall,
  endpoints: adminTrailEndpoints,
  erasure: {
    steps: [
      scanning({
        table: 'keylane.admin_changes',
        id: ['id', 'bigint'],
        columns: { key: 'text', input: 'json' },
        rows: 5000,
      }),
    ],
  },
};
