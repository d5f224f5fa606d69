import type { FinalJob, Marks, QueuedRequest } from '../jobs/job';
import type { JobEnding } from '../operations/operation';
import type { Submission } from '../operations/submission';
import type { TaskTerms } from '../operations/task';

// All that the scheduler asks of the world. A worker gives it Redis, PostgreSQL and real timers;
// the simulation in test/simulation gives it models of them.

export interface LaneJob extends QueuedRequest {
  lane: string;
}

export interface Envelope {
  id: string;
  lane: string;
  jobs: LaneJob[];
  /** Absent in an envelope of stored format 1. */
  marks?: Marks;
  addedAt: number;
}

export interface LaneHead {
  /** Oldest first. The lane may hold more. */
  envelopes: Envelope[];
  /** Ids of the lane's jobs that an admin has asked to fail. */
  failRequests: string[];
}

export interface ParkedJob extends LaneJob {
  position: number;
  /** For each of its keys, the position of the parked job just before it, if there is one. */
  after: number[];
  /** Why its last try did not end. */
  error?: string;
  tries: number;
}

export interface Queues {
  read(lane: string): Promise<LaneHead>;
  /** For each envelope, whether it is yet to be completed. */
  areQueued(envelopes: [id: string, lane: string][]): Promise<boolean[]>;
  /** Gives the head when an envelope may have arrived, and in any case resolves within seconds. */
  untilAdded(lane: string): Promise<LaneHead | undefined>;
  /** The lock for settling envelopes of other workers' lanes. Gives its release, if it was free. */
  tryLock(): Promise<(() => void) | undefined>;
  /** Wakes those who wait for the jobs. */
  announce(jobs: FinalJob[]): Promise<void>;
  /** Removes the oldest envelopes of their lanes, whose jobs PostgreSQL now holds. */
  complete(envelopes: Envelope[]): Promise<void>;
  /** The lane's fail requests whose jobs are no longer in the lane. */
  failRequestsOutside(lane: string): Promise<string[]>;
  dropFailRequests(lane: string, ids: string[]): Promise<void>;
}

/** Lane to the epoch under which this worker owns it. */
export type Epochs = ReadonlyMap<string, string>;

export interface Failure {
  job: LaneJob;
  error: string;
}

/** One transaction. */
export interface Batch {
  from: 'lanes' | 'parking';
  /** In order. They have one ledger, or are one job with a handler. */
  run: LaneJob[];
  /** To be parked, behind any of `run` that have to be. */
  park: LaneJob[];
  /** To be recorded as failed without running. */
  fail: Failure[];
  /** Parks jobs even though they are settled, because their work after the commit is not done. */
  parkSettled?: boolean;
  epochs: Epochs;
  lockWaitMs: number;
  /** Other keys are waiting for it, so it gets only a short time. */
  brief: boolean;
}

export interface Settlement {
  /** Decided now or by an earlier transaction. */
  final: FinalJob[];
  /** Those of the batch's keys that had parked jobs before it. */
  parkedKeys: string[];
  /** Settled jobs whose work after the commit failed, and the error. */
  unfinished: Failure[];
}

/**
 * - `fenced`: another worker has taken `lane`.
 * - `paused`: a lane of the batch is paused.
 * - `busy`: another worker is running one of the parked jobs.
 * - `blocked`: it may go through later, such as when a row is unlocked.
 * - `defect`: one of its jobs will always fail.
 * - `timeout`: a user's code took longer than it may.
 */
export type BatchErrorKind = 'fenced' | 'paused' | 'busy' | 'blocked' | 'defect' | 'timeout';

/** Why a batch did not commit while PostgreSQL was answering. Any other error is an outage. */
export class BatchError extends Error {
  constructor(
    readonly kind: BatchErrorKind,
    message: string,
    readonly lane?: string,
  ) {
    super(message);
  }
}

/** Which parked jobs a worker starts: those in its lanes, and those that other workers cannot run. */
export interface ParkedFilter {
  owned: string[];
  paused: string[];
}

export interface Jobs {
  /** Puts the real keys on jobs that name only an id. Gives those whose look-up will always fail. */
  resolveKeys(jobs: LaneJob[]): Promise<Failure[]>;
  settle(batch: Batch): Promise<Settlement>;
  pausedLanes(): Promise<string[]>;
  /** Keys that have parked jobs, in order, from just after the one given. */
  scanParkedKeys(after: string, limit: number): Promise<string[]>;
  /** The first jobs of each key whose first job can start, and of each of the `linked` keys. */
  readParked(keys: string[], linked: string[], filter: ParkedFilter): Promise<ParkedJob[]>;
  /** The stuck job whose retry has been due the longest, and about how many are stuck. */
  readStuck(filter: ParkedFilter, running: number[]): Promise<{ job?: ParkedJob; count: number }>;
  findParked(ids: string[]): Promise<ParkedJob[]>;
  /** Fails those that are scheduled or parked, outside any batch. A running task is told to stop. */
  withdraw(ids: string[], error: string): Promise<void>;
  markStuck(job: ParkedJob, error: string, retryInMs: number): Promise<void>;
  /** Runs a job's try as the only watched one, and tells it how many workers have died in that job. */
  watch<T>(job: ParkedJob, attempt: (deaths: number) => Promise<T>): Promise<T>;
}

export interface DueTimer extends Pick<LaneJob, 'id' | 'lane' | 'keys' | 'namesId'> {
  bytes: number;
  /** Where it stands among the timers. */
  place: [runAt: string, position: number];
}

export interface Timers {
  /** Earliest first, from just after the one given. */
  due(after: DueTimer | undefined, limit: number): Promise<DueTimer[]>;
  /** Those that are still there, in order. */
  read(ids: string[]): Promise<LaneJob[]>;
  /** Adds the jobs to their lanes, and gives how far those lanes then reach. */
  send(jobs: LaneJob[]): Promise<Marks>;
}

export interface ClaimedTask extends LaneJob {
  /** Names this attempt. A report counts only while the task's row still has it. */
  claim: string;
  /** Attempts that failed. */
  tries: number;
  /** Other workers that claimed it and never said how it went. */
  deaths: number;
  /** It is cancelled, expired or a repeat. Giving it back ends it. */
  mustNotRun: boolean;
}

export interface TaskEnding {
  ending: JobEnding;
  followUps?: Submission[];
}

/** How an attempt went. With neither an ending nor an error, it is given back and does not count. */
export interface TaskReport extends Partial<TaskEnding> {
  task: ClaimedTask;
  retry?: { error: string; inMs: number };
}

export interface Renewal {
  id: string;
  /** What is left of the lease. */
  leftMs: number;
  /** It has been cancelled, failed by an admin, or has expired. */
  mustStop: boolean;
}

export interface Tasks {
  leaseMs: number;
  /** Takes those that may start now, among them at most `suspects` that workers keep dying in. */
  claim(ids: string[], suspects: number): Promise<ClaimedTask[]>;
  /** Leaves out those whose claims are lost. */
  renew(tasks: ClaimedTask[]): Promise<Renewal[]>;
  /** The user's code. Rejects if that throws. */
  run(task: ClaimedTask, signal: AbortSignal): Promise<TaskEnding>;
  /** Passes an attempt through its type's breaker. Undefined if that turns it away. */
  guard(type: string, attempt: () => Promise<TaskReport>): Promise<TaskReport | undefined>;
  /** How many attempts the type's breaker would let through. */
  allowance(type: string): number;
  /** One transaction, which gives the jobs that ended. */
  report(reports: TaskReport[]): Promise<FinalJob[]>;
}

export interface Operations {
  has(type: string): boolean;
  /** Whether this worker's definition of the operation is fit for the job. */
  knows(job: LaneJob): boolean;
  /** Jobs with the same ledger may share a transaction. Undefined for a job with a handler. */
  ledgerOf(job: LaneJob): object | undefined;
  /** Undefined unless the job is a task. */
  taskOf(job: LaneJob): TaskTerms | undefined;
}

export interface Clock {
  now(): number;
  /** Gives a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
}

export interface Ports {
  queues: Queues;
  jobs: Jobs;
  timers: Timers;
  tasks: Tasks;
  operations: Operations;
  clock: Clock;
  /** A pass ended in an outage, or without one (no error). */
  onPass(error?: unknown): void;
  onFenced(lane: string): void;
  /** The work that was found in the lanes has been run without a crash. */
  onRecovered(): void;
}
