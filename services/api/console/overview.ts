import { z } from 'zod';
import type { Endpoint } from '../../../shared/engine/endpoints/endpoint';
import { endpoint } from '../../../shared/engine/endpoints/endpoint';
import { laneView, tryDescribeLanes } from '../../../shared/engine/lanes/status';
import { findDeliveryTroubles } from '../../../shared/features/deliveries/reads';
import { deliveryTrouble } from '../../../shared/features/deliveries/schemas';
import { withDeadline } from '../../../shared/platform/pacing/waits';
import type { ApiContext } from '../context';
import { second, Timeline, WINDOW_SECONDS } from './timeline';

const FRESH_MS = 900;
const DATABASE_DEADLINE_MS = 2000;

const overview = z.object({
  at: z.iso.datetime().describe('When this was read.'),
  dev: z.boolean().describe('Whether this is `keylane dev`.'),
  reachesDatabase: z.boolean().describe('Whether PostgreSQL answered in time.'),
  workers: z.int().describe('How many are running.'),
  lanes: z.array(laneView).nullable().describe('Null while Redis cannot be asked.'),
  seconds: z.array(second).describe(`Of the last ${WINDOW_SECONDS}, oldest first.`),
  deliveryTroubles: z
    .array(deliveryTrouble)
    .describe('Where deliveries are not getting through, judged by the newest 1,000.'),
});

export type Overview = z.output<typeof overview>;

/** Callers share a call in flight, and then its result for `FRESH_MS`. */
function shared<T>(read: () => Promise<T>): () => Promise<T> {
  let latest: Promise<T>;
  let staleAt = 0;
  return () => {
    const now = performance.now();
    if (now < staleAt) return latest;
    staleAt = Infinity;
    return (latest = read().finally(() => (staleAt = now + FRESH_MS)));
  };
}

/** However many watch, the stores are asked about once a second; if nobody does, never. */
export function overviewEndpoint(api: ApiContext): Endpoint {
  const delivers = api.features.some(({ name }) => name === 'deliveries');
  const timeline = new Timeline(api.db, api.settings.batchTimeoutMs);
  // Shared in its own right, since a refresh that misses its deadline goes on.
  const refresh = shared(() =>
    timeline.refresh().then(() => (delivers ? findDeliveryTroubles(api) : [])),
  );
  const read = shared(async (): Promise<Overview> => {
    const [lanes, troubles] = await Promise.all([
      tryDescribeLanes(api),
      withDeadline(refresh(), DATABASE_DEADLINE_MS, 'PostgreSQL').catch(() => undefined),
    ]);
    return {
      at: new Date().toISOString(),
      dev: api.dev ?? false,
      reachesDatabase: troubles !== undefined,
      workers: api.presence.members.filter(({ work }) => work).length,
      lanes,
      seconds: timeline.seconds,
      deliveryTroubles: troubles ?? [],
    };
  });
  return endpoint({
    method: 'get',
    path: '/v1/overview',
    summary: 'Read the rate, latency and lanes of the whole deployment',
    admin: true,
    reply: overview,
    handle: read,
  });
}
