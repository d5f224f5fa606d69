import type { EventEmitter } from 'node:events';
import type { FinalJob, QueuedRequest } from '../jobs/job';

export interface SettledBatch {
  lane: string;
  /** The jobs that this batch decided. Jobs that an earlier batch had already settled are left out. */
  jobs: FinalJob[];
  durationMs: number;
}

export interface Attempted {
  type: string;
  result: 'ended' | 'failed' | 'deferred' | 'abandoned';
  /** How long the task was ready, and waited for a slot or a limit. */
  waitedMs: number;
}

/** What this process has done, for metrics. Listeners must be quick and must not throw. */
export type Activity = EventEmitter<{
  accepted: [requests: QueuedRequest[]];
  settled: [batch: SettledBatch];
  /** Jobs have been ended ahead of their turn, outside any batch. */
  withdrawn: [jobs: FinalJob[]];
  /** A transaction has committed that may have made entries of the waiting table ready. */
  ready: [];
  /** A transaction has committed that added timers which are due at once. */
  due: [];
  attempted: [attempt: Attempted];
}>;
