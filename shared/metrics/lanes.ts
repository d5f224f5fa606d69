import type { Deployment } from '../deployment/deployment';
import type { LaneStatus } from '../lanes/status';
import { describeLanes } from '../lanes/status';
import { withDeadline } from '../pacing/waits';

const DEADLINE_MS = 2000;

/** Every lane, or null while Redis cannot say. Monitoring goes on without it. */
export function glanceAtLanes(deployment: Deployment): Promise<LaneStatus[] | null> {
  const reading = deployment.presence
    .untilKnown()
    .then(({ lanes }) => describeLanes(deployment, lanes));
  return withDeadline(reading, DEADLINE_MS, 'Redis').catch(() => null);
}
