import type { FeatureParts } from '../../engine/deployment/feature';
import type { Sweep } from '../../engine/sweeps/sweeps';
import { describeError } from '../../platform/logs/logger';
import type { CartSettings } from '../shop/carts/settings';
import * as places from './places';
import type { Erasure, Progress } from './records';
import { moveErasure, nextErasure } from './records';
import { eraseFromSales, eraseFromVerification } from './rows';
import { scan } from './scan';
import { cancelScheduledJobs } from './timers';
import { awaitEarlierJobs, awaitRelays, numberEvents } from './waits';

type Parts = FeatureParts<CartSettings>;
type Step = (parts: Parts, erasure: Erasure) => Promise<Progress>;

const through =
  (place: places.Place): Step =>
  (parts, erasure) =>
    scan(place, parts, erasure);

/** Each source comes before what is copied from it. Any step may be run twice. Names are stored. */
const STEPS: Record<string, Step> = {
  'earlier-jobs': awaitEarlierJobs,
  timers: cancelScheduledJobs,
  // A timer may have been parked meanwhile.
  'parked-timers': awaitEarlierJobs,
  sales: eraseFromSales,
  verification: eraseFromVerification,
  'order-metadata': through(places.orderMetadata),
  jobs: through(places.jobs),
  'admin-changes': through(places.adminChanges),
  'new-events': numberEvents,
  events: through(places.events),
  relays: awaitRelays,
  deliveries: through(places.deliveries),
};

const NAMES = Object.keys(STEPS);

export const FIRST_STEP = NAMES[0] as string;

async function takeStep(parts: Parts): Promise<boolean> {
  const erasure = await nextErasure(parts.db);
  if (!erasure) return false;
  const { step, cursor } = erasure;
  const progress = await (STEPS[step] as Step)(parts, erasure).catch((error): Progress => ({
    waitingFor: `another try, after: ${describeError(error)}`,
  }));
  const next =
    progress === 'done' ? { step: NAMES[NAMES.indexOf(step) + 1] } : { step, cursor, ...progress };
  await moveErasure(parts.db, erasure, next);
  return true;
}

export const runErasures: Sweep<Parts> = { name: 'erase', everyMs: 1000, step: takeStep };
