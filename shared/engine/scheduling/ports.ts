// Everything that the two schedulers need from outside. A worker implements these interfaces with Redis,
// PostgreSQL and a real clock. The simulation in test/simulation implements them with models.
import type { Clock } from '../../platform/pacing/clock';
import type { Attempted } from '../jobs/activity';
import type { FinalJob, Marks, QueuedRequest } from '../jobs/job';
import type { JobEnding, TaskJob } from '../operations/operation';
import type { RetryLater } from '../operations/outcome';
import type { Submission } from '../operations/submission';
import type { TaskTerms } from '../operations/task';
import type { LaneMap } from '../routing/lanes';
import type { BreakerState } from './breaker';

export interface LaneJob extends QueuedRequest {
  /** Empty for a background task. */
  lane: string;
}

export interface Envelope {
  id: string;
  lane: string;
  number: number;
  marks: Marks;
  jobs: LaneJob[];
  /** The round of reads in which the scheduler first saw it. See `HeadReader`. */
  firstSeenIn?: number;
}

export interface LaneHead {
  /** Oldest first. */
  envelopes: Envelope[];
  /** Whether the lane held nothing more when it was read. */
  isWhole: boolean;
}

export interface LaneLoad {
  lane: string;
  jobs: number;
  /** How many different keys those jobs have. Only the first key of each job is counted. */
  keys: number;
}

/** One family's lanes. Whoever provides them also calls `wake` when an envelope may have arrived. */
export interface Queues {
  read(lane: string): Promise<LaneHead>;
  /** Gives the number of the last envelope of each lane. A lane that holds no job is left out. */
  mark(lanes: string[]): Promise<Marks>;
  measure(lanes: string[]): Promise<LaneLoad[]>;
  /**
   * Tries to take the family's lock for settling envelopes of other workers' lanes. Gives the function that
   * releases the lock, or undefined if the lock was not free.
   */
  tryLock(): Promise<(() => void) | undefined>;
  /** Removes envelopes whose jobs PostgreSQL now holds. If that fails, they are read again. */
  complete(envelopes: Envelope[]): void;
}

/** Lane to the epoch under which this worker owns it. */
export type Epochs = ReadonlyMap<string, string>;

/** An ending that the job's own code has no say in. */
export interface Imposed {
  job: LaneJob;
  ending: JobEnding;
}

/** One transaction. */
export interface Batch {
  /** In order. They have one ledger, or are one job with a handler. */
  run: LaneJob[];
  /** To be parked. If jobs of `run` have to be parked too, those go first. */
  park: LaneJob[];
  /** To be recorded without running. */
  end: Imposed[];
  /** A batch from a lane is fenced by epochs, and one from the waiting table by its claim. */
  epochs: Epochs;
  claim?: EntryClaim;
  /** Parks jobs even though they are settled, because their work after the commit is not done. */
  parkSettled?: boolean;
  /** Workers have died while they owned this lane, and one of the jobs may be the cause. */
  parkAsSuspects?: boolean;
  lockWaitMs: number;
  /** Jobs on other keys are waiting for this batch, so it gets only a short time. */
  brief: boolean;
  /** The batch that is to follow at once if this one commits. Its transaction may be begun ahead. */
  next?: Batch;
}

export interface Settlement {
  /** Decided now or by an earlier transaction. */
  final: FinalJob[];
  /** The keys of the batch's `run` that already had parked jobs when it began. */
  parkedKeys: string[];
  /** Settled jobs whose work after the commit failed, and the error. */
  unfinished: { job: LaneJob; error: string }[];
}

/**
 * - `fenced`: another worker has taken `lane`.
 * - `paused`: `lane` is paused, or all lanes are.
 * - `lost`: the claim has lapsed.
 * - `blocked`: it may go through later, such as when a row is unlocked.
 * - `defect`: one of its jobs will always fail.
 * - `timeout`: a user's code took longer than it may.
 */
export type BatchErrorKind = 'fenced' | 'paused' | 'lost' | 'blocked' | 'defect' | 'timeout';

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

/** A key that has parked jobs. */
export interface Line {
  key: string;
  jobs: number;
  isStuck: boolean;
}

/** What a family's lanes need of PostgreSQL. */
export interface LaneStore {
  /**
   * Looks up the real keys of jobs that name only an id, and sets them on the jobs. `failed` has the jobs
   * whose look-up will always fail. `unknown` has the undecided jobs whose keys this worker cannot look up,
   * because it lacks their operation.
   */
  resolveKeys(jobs: LaneJob[]): Promise<{ failed: Imposed[]; unknown: LaneJob[] }>;
  settle(batch: Batch): Promise<Settlement>;
  readLines(keys: string[]): Promise<Line[]>;
  areAllPaused(): Promise<boolean>;
  /** The lanes that exist now. This worker may not have heard of all of them yet. */
  readLaneNames(): Promise<string[]>;
  /** The jobs whose time has come, earliest first. A timer stays until its job is settled or parked. */
  dueTimers(): Promise<{ jobs: LaneJob[]; areAll: boolean }>;
}

/** A row of the waiting table, as a claim gives it. */
export interface Entry {
  position: number;
  /**
   * The state before the claim. An entry that is `behind` is a follower: it came along with the claimed
   * entries, and may run after the entries whose positions are in `after`.
   */
  state: 'ready' | 'retry' | 'behind';
  after?: number[];
  jobs: LaneJob[];
  /** This field and those below, except `mustNotRun`, are about the entry's first job. */
  tries: number;
  lapses: number;
  error?: string;
  waitedMs?: number;
  stopWith?: JobEnding;
  /** For a task: the `sequence` number that its record will get. */
  sequence?: number;
  /**
   * Why the job must not run. `key-used` means that a job which has ended has the same idempotency key, and
   * `key-in-use` means that an earlier parked job has it.
   */
  known?: 'ended' | 'expired' | 'key-used' | 'key-in-use';
  /** For a task with `latestOnly`: the ids of the entry's jobs that must not run, for any reason in `known`. */
  mustNotRun?: string[];
}

/** One entry under one claim. */
export interface EntryClaim {
  position: number;
  token: string;
}

/** What a worker asks for, of one type. */
export interface Want {
  type: string;
  /** The most entries in all. */
  room: number;
  /** The most entries to claim in each state. The states are served in this order. */
  states: [state: 'ready' | 'retry', most: number][];
  /** For each state, the group that had the last turn. */
  cursors: Record<string, string>;
  /** For each group whose breaker is not closed, how many attempts the breaker lets through. */
  breakers: Record<string, number>;
  /** About how many jobs from behind the claimed entries may come along, and of which types. */
  followers?: number;
  followerTypes?: string[];
}

export interface Claim {
  token: string;
  /** By the type that was wanted. */
  entries: Map<string, Entry[]>;
  /** By type and state, with a space between them. */
  cursors: Record<string, string>;
  /** The time until the next rest, claim or period of a rate limit ends. There may be more to claim then. */
  askAgainInMs?: number;
}

export interface Renewal {
  position: number;
  /** What is left of the lease. */
  leftMs: number;
  /** Set if the job was cancelled, was failed by an admin, or has expired. */
  stopWith?: JobEnding;
}

/** What becomes of one entry when it is given back. */
export interface Release {
  position: number;
  /** Absent for an entry that only came along behind a claimed one. */
  claim?: string;
  /** Every job of the entry is in the report's `done`, so the entry leaves. */
  leaves?: boolean;
  /** The entry's next state. Absent if the state does not change. */
  state?: 'ready' | 'retry' | 'resting';
  restMs?: number;
  /** No task of the same type and group may start during the rest. */
  restsAll?: boolean;
  /** The first job had a try and did not kill the worker. `error` and `stuck` say how the try went. */
  tried?: boolean;
  error?: string;
  stuck?: boolean;
  /** The task was called. If it was not, the start that the claim counted against a rate limit is undone. */
  started?: boolean;
  /** The try counts as a failed attempt. */
  failed?: boolean;
  /** Set to the job's type if this worker's schema cannot read the entry's first job. */
  refused?: string;
  /**
   * The claim ran out. `stalled` means that the worker stood still, which counts as a lapse of the job.
   * `excused` means that the worker could not reach PostgreSQL, which does not count.
   */
  stalled?: boolean;
  excused?: boolean;
}

/** A job that is recorded when its entry is given back. */
export interface Ended {
  job: LaneJob;
  /** Absent for a notice, and for a job that repeats the idempotency key of an earlier one. */
  ending?: JobEnding;
  /** It was cancelled, failed by an admin, or has expired. */
  withdrawn?: boolean;
  followUps?: Submission[];
  sequence?: number;
}

/** How a portion went. The jobs in `ended` are recorded only if no other worker has claimed their entry since. */
export interface Report {
  releases: Release[];
  /** The ids of the jobs that leave the waiting table. */
  done: string[];
  ended: Ended[];
  /** For the log: attempts that failed, and jobs that are stuck for a new reason. */
  troubles: { job: LaneJob; error: string; stuck?: boolean }[];
}

export interface Attempt extends Pick<TaskJob, 'attempt' | 'isProbe'> {
  getSignal: () => AbortSignal;
}

export interface TaskResult {
  outcome: JobEnding | RetryLater;
  followUps: Submission[];
}

/**
 * The waiting table, and the users' code that runs from it. Whoever provides it also calls the scheduler's
 * `wake` when a transaction of this worker has made an entry ready.
 */
export interface WaitingTable {
  /** `suspects` is the most suspect entries that the claim may take. */
  claim(wants: Want[], suspects: number): Promise<Claim>;
  /** Renews the claims. A claim that is lost is missing from the result. */
  renew(claims: EntryClaim[]): Promise<Renewal[]>;
  /** Makes rate limits count this claim's tasks from now, when they really started, and not from the claim. */
  noteStarts(token: string): Promise<void>;
  /** One transaction. Gives the jobs that ended. */
  release(reports: Report[]): Promise<FinalJob[]>;
  settle(batch: Batch): Promise<Settlement>;
  /** Rejects if the task throws. */
  runTask(job: LaneJob, attempt: Attempt): Promise<TaskResult>;
  /** Calls `onFailure` for a notice, and gives what that enqueued. */
  runNotice(job: LaneJob): Submission[];
}

export interface Operations {
  readonly names: string[];
  /** The names of the operations that may have notices. */
  readonly withNotices: string[];
  /** Whether this worker has exactly the definition of the operation that accepted the job. */
  knows(job: LaneJob): boolean;
  /** The job as this worker's definition can run it, or undefined if it cannot. */
  adapt(job: LaneJob): Promise<LaneJob | undefined>;
  /** Jobs with the same ledger may share a transaction. Undefined for a handler or a task. */
  ledgerOf(job: { type: string }): object | undefined;
  taskOf(job: { type: string }): TaskTerms | undefined;
  hasAfterCommit(job: { type: string }): boolean;
}

interface CommonPorts {
  operations: Operations;
  clock: Clock;
  /** Wakes the callers who wait for the jobs. A message may be lost, so callers also look their job up. */
  announce(jobs: FinalJob[]): void;
  /** Called with the error when work meets an outage, and with no error after a pass that went well. */
  onPass(error?: unknown): void;
}

/**
 * How hard the lanes are pressed. In a `flood`, many jobs are parked at once. The lanes are `swamped` if the
 * flood is also far ahead of the parking.
 */
export type Pressure = 'flood' | 'swamped';

export interface LanePorts extends CommonPorts {
  queues: Queues;
  store: LaneStore;
  /** The deployment's lanes as they are now. */
  lanes(): LaneMap;
  onFlood(pressure: Pressure): void;
  onFenced(lane: string): void;
  /** The head of a lane that was just taken has been settled or parked without a crash. */
  onRecovered(lane: string): void;
}

export interface WaitingPorts extends CommonPorts {
  table: WaitingTable;
  onAttempt(attempt: Attempted): void;
  onBreaker(type: string, state: BreakerState): void;
}
