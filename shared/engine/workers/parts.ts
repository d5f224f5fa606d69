import type { Locks } from '../../platform/locks/locks';
import type { BatchParts } from '../batches/parts';
import type { Dispatcher } from '../intake/dispatcher';
import type { Activity } from '../jobs/activity';
import type { Presence } from '../membership/presence';
import type { Stores } from '../stores/stores';

/** What working through lanes needs. */
export interface WorkerParts extends Stores, Pick<BatchParts, 'operations' | 'recordBatch'> {
  presence: Presence;
  locks: Locks;
  dispatcher: Dispatcher;
  activity: Activity;
}
