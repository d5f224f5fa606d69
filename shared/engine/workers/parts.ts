import type { Locks } from '../../platform/locks/locks';
import type { RecordingParts } from '../endings/decisions';
import type { Activity } from '../jobs/activity';
import type { Presence } from '../membership/presence';
import type { Stores } from '../stores/stores';

/** What a worker needs to serve the lanes and the waiting table. */
export interface WorkerParts extends Stores, RecordingParts {
  presence: Presence;
  locks: Locks;
  activity: Activity;
}
