import { pruneSweep } from '../../../engine/schedules/sweeps';
import { pruning } from '../../../platform/postgres/prune';

/** An entry stays after its offer, so that the buyer can read it, until the retention has passed. */
export const pruneOffers = pruneSweep(
  'prune-offers',
  pruning('keylane.waitlist_entries', 'offered_at'),
);

/** Likewise, someone who was dropped can be told so until the retention has passed. */
export const pruneExits = pruneSweep(
  'prune-list-exits',
  pruning('keylane.waitlist_exits', 'ended_at'),
);
