import type { Locks } from '../../platform/locks/locks';
import type { EngineParts } from '../membership/parts';

/** What a worker needs to serve the lanes and the waiting table. */
export interface WorkerParts extends EngineParts {
  locks: Locks;
}
