import type { FinalJob, QueuedRequest } from '../../shared/engine/jobs/job';
import type { Process } from './world/process';

/** A request, as its caller knows it. */
export interface Sent {
  job: QueuedRequest;
  /** Of a scheduled job, when it is due. */
  sentAt: number;
  /** Infinity for a scheduled job, since nothing has to follow that. */
  acceptedAt: number;
  isTimer?: boolean;
  /** It is one of the slow, stuck or flooding jobs, which have no claim to a quick end. */
  isInCrowd?: boolean;
  wasCancelled?: boolean;
  wasFailedByAdmin?: boolean;
  /** It was in Redis when that was emptied. */
  mayBeLost?: boolean;
}

/** One call of a task's code, as its callee saw it. */
export interface Call {
  job: QueuedRequest;
  process: Process;
  attempt: number;
  startedAt: number;
  /** When it returned or was told to stop, whichever came first. */
  stoppedAt: number;
  endedAt: number;
  result?: 'succeeded' | 'failed' | 'deferred' | 'abandoned';
}

/** Locked rows and a paused lane, which are mended only when all other jobs have ended. */
interface LastingFaults {
  keys: string[];
  unlocks: (() => void)[];
  lane?: string;
  until: number;
}

/** What happened outside the stores. The checks hold it against what PostgreSQL has recorded. */
export class History {
  readonly sent = new Map<string, Sent>();
  readonly calls: Call[] = [];
  readonly announced: FinalJob[] = [];
  /** By job id, how often its code has run. */
  readonly runs = new Map<string, number>();
  /** The ids of the jobs whose work after the commit is done. */
  readonly finished = new Set<string>();
  /** By job id, what killed or froze each worker that had the job: a fault, or the id of a job. */
  readonly casualties = new Map<string, string[]>();
  /** Errors that no fault explains. */
  readonly surprises: string[] = [];
  /** When the last fault was mended, or the last worker died. */
  calmSince = 0;
  readonly lasting: LastingFaults = { keys: [], unlocks: [], until: Infinity };
}
