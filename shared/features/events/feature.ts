import type { Feature } from '../../engine/deployment/feature';
import { scanning } from '../../engine/erasure/scan';
import { logHasNoGaps } from './audit';
import { openLog, skipPositions } from './log';
import { recordEvents } from './record';
import { eventEndpoints } from './routes';
import { jobEvents } from './schemas';
import { numberEvents, pruneEvents } from './upkeep';

/** One log of what happened, for the whole deployment. */
export const eventsFeature: Feature = {
  name: 'events',
  recordBatch: (_settings, decided) => recordEvents(decided),
  endpoints: eventEndpoints,
  events: jobEvents,
  afterLoss: skipPositions,
  sweeps: [numberEvents, pruneEvents],
  erasure: {
    steps: [
      // The next step reads events by their position. The newest events have none yet, so they are
      // numbered first.
      async ({ db }) => ((await openLog(db)).behind ? { cursor: null } : 'done'),
      scanning({
        table: 'keylane.event_batches',
        id: ['position', 'bigint'],
        columns: { events: 'json lines' },
        rows: 200,
      }),
    ],
  },
  checks: [logHasNoGaps],
};
