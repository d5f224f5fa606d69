import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { PoolClient } from 'pg';
import type { z } from 'zod';
import type { AsJson } from '../../platform/input/json';
import type { Database, Sql, Statement, Transaction } from '../../platform/postgres/connect';
import type { AnyRefusal, AnyResult, FinalJob, Unsuccessful } from '../jobs/job';
import type { Family } from '../routing/lanes';
import { defaultFamily } from '../routing/lanes';
import { assertDefinition } from './definition';
import type { Outcome, Refusal, ResultOf, RetryLater, Success, WhyOf } from './outcome';
import type { TimeOptions } from './times';

/** A job as an operation sees it. */
export interface Job<Input = unknown> {
  id: string;
  type: string;
  input: Input;
  keys: string[];
  sequence: number;
  acceptedAt: Date;
  decidedAt: Date;
  /** The job's span, or else its caller's, as a W3C trace context. */
  traceparent?: string;
  tracestate?: string;
  /** Adds a job that exists if and only if this one succeeds. */
  enqueue: Enqueue;
}

export interface EnqueueOptions extends TimeOptions {
  idempotencyKey?: string;
}

export type Enqueue = <Raw>(
  operation: { name: string; schema: StandardSchemaV1<Raw, unknown> } | string,
  input: NoInfer<Raw>,
  options?: EnqueueOptions,
) => { id: string };

/** A job as a task sees it. Its `id` is the same in every attempt, so that a callee can drop repeats. */
export interface TaskJob<Input = unknown> extends Omit<Job<Input>, 'sequence' | 'decidedAt'> {
  /** Counts from 1. If the worker stops or dies during an attempt, the next attempt has the same number. */
  attempt: number;
  /** True if the breaker is open, and this attempt tests whether the callee is back. */
  isProbe: boolean;
  /** Fires on a time-out, a cancel, expiry, shutdown, and when the worker has lost the task. */
  signal: AbortSignal;
}

/** A job that has ended without success, as `onFailure` sees it. What it enqueues is stored exactly once. */
export type EndedJob<Input = unknown> = Omit<Job<Input>, 'sequence' | 'decidedAt'>;

export interface Schedule<Raw = unknown> {
  /** Five fields, or six of which the first is seconds. */
  cron: string;
  /** Such as `Europe/Berlin`. Default `UTC`. */
  timeZone?: string;
  /** Default `{}`. */
  input?: Raw;
}

export interface HandledJob<Input = unknown> extends Job<Input> {
  /** The job's transaction as a pg client. BEGIN, COMMIT and ROLLBACK on it act on a savepoint. */
  client: PoolClient;
}

/** Operations that name the same ledger decide against one state, in the order of the line. */
export interface Ledger<State, Input = unknown> {
  load(trx: Transaction, jobs: Job<Input>[]): Promise<State>;
  write(trx: Transaction, state: State): Promise<unknown>;
}

/** A job as a ledger's `read` sees it. It has no `sequence` yet, and may still turn out to be a repeat. */
export type JobToRead<Input = unknown> = Omit<Job<Input>, 'sequence' | 'enqueue'>;

/** A ledger whose SQL travels with the engine's own, so that a batch takes two round trips. */
export interface PipelinedLedger<State, Input = unknown> {
  /**
   * Reads the state. It must start all its statements before it awaits any, so that they share a round
   * trip.
   */
  read(sql: Sql, jobs: JobToRead<Input>[]): Promise<State>;
  /** Called after each `decide`, so that the state can undo what a refused job changed. */
  endJob?(state: State, succeeded: boolean): void;
  /** With a generator, PostgreSQL works on each large statement while the next is being made. */
  changes(state: State): Iterable<Statement>;
}

/** The lane that an id was issued in, or the family's lane for jobs of several keys. */
export type LaneChoice = { ofId: string } | 'multi-key';

export interface Common<Input, Raw, Result, Why> {
  /** The job's `type`. */
  name: string;
  /** Validates and normalises a request. Its output is queued, so it must be plain JSON. */
  schema: StandardSchemaV1<Raw, Input>;
  /** What the job contends for. Jobs that share a key are decided in order. */
  keys(input: NoInfer<Input>): string | string[];
  summary?: string;
  /** `result` and `refusals` describe the outcomes in the API reference, and the compiler checks them. */
  result?: z.ZodType<Result>;
  refusals?: readonly (z.ZodObject & z.ZodType<Why>)[];
  /** Over HTTP, only admin keys may submit it. Admin jobs are also urgent. */
  admin?: boolean;
  /** Exempt from the backlog limit. */
  urgent?: boolean;
  /** How long one try may take before the job fails. Default: the setting `batchTimeoutMs`. */
  timeoutMs?: number;
  /** False keeps callers from cancelling its jobs. */
  cancellable?: boolean;
  /** Makes Keylane submit the operation by itself, once for each time of the schedule. */
  schedule?: Schedule<NoInfer<Raw>>;
  /** Names the job's tenant. Groups take turns, but the order of the jobs on a key stays the same. */
  group?(input: NoInfer<Input>): string;
  /**
   * Called when a job ends without success, except for a repeat or a superseded task. It must be
   * synchronous.
   */
  onFailure?(job: EndedJob<NoInfer<Input>>, ending: Unsuccessful): void;
  /** The family whose lanes and keys the operation shares. */
  family?: Family;
  /** Picks the lane where the keys alone cannot. */
  lane?(input: NoInfer<Input>): LaneChoice | undefined;
  /**
   * Adds current data to the input at intake. That data is ignored when a repeat is compared with the first
   * request.
   */
  enrich?(input: NoInfer<Input>): Promise<NoInfer<Input>>;
  /** Finds the real keys of requests that name only an id. It must read only data that never changes. */
  resolveKeys?(db: Database, inputs: NoInfer<Input>[]): Promise<(string[] | undefined)[]>;
  /** Runs at least once after the commit. If it throws, it is called again until it succeeds. */
  afterCommit?(jobs: FinalJob<NoInfer<Result>>[]): Promise<unknown>;
}

/** The fast form: many jobs share a transaction, and more jobs need no more statements. */
export interface Batched<Input = unknown, Out = Outcome, State = unknown> {
  ledger: Ledger<State, NoInfer<Input>> | PipelinedLedger<State, NoInfer<Input>>;
  /** Synchronous, and touches nothing but `state`. It may run again after a rollback. */
  decide(state: State, job: Job<Input>): Out;
}

/** The simple form: each job has a transaction of its own. */
export interface Handled<Input = unknown, Out = Outcome> {
  handle(trx: Transaction, job: HandledJob<Input>): Promise<Out>;
}

/** The most starts in any period of `perMs`, over all workers. */
export interface RateLimit {
  count: number;
  perMs: number;
  /** True gives each group a limit of its own. */
  perGroup?: boolean;
}

/** Work outside any transaction. It runs at least once. */
export interface Tasked<Input = unknown, Out = Outcome> {
  /** Throwing asks for another attempt. Returning nothing is a success. */
  run(job: TaskJob<Input>): Promise<Out | RetryLater | void>;
  /** How often it may throw or time out before the job fails. Default 10. */
  attempts?: number;
  /** The rest after the first failure. It doubles with each further failure. Default 500. */
  backoffMs?: number;
  /** The longest that a rest becomes. Default: an hour. */
  maxBackoffMs?: number;
  /** How many run at once in each worker. Default 20. */
  concurrency?: number;
  /** How many of one group run at once, over all workers. */
  groupConcurrency?: number;
  rateLimit?: RateLimit;
  /**
   * True ends a task that has not started as `superseded`, if the next job in its line has the same type
   * and the same keys.
   */
  latestOnly?: boolean;
}

export type Operation<Input = unknown, Raw = unknown, Result = object, Why = object> = Common<
  Input,
  Raw,
  Result,
  Why
> &
  (Batched<Input, AnyOutcome> | Handled<Input, AnyOutcome> | Tasked<Input, AnyOutcome>);

export type AnyOutcome = Success<object> | Refusal<string, object>;

export type Declared<Given, Otherwise> = [Given] extends [never] ? Otherwise : Given;

/** Outcomes must fit `result` and `refusals`. Where those are left out, their types are inferred. */
export function defineOperation<
  Input,
  Raw,
  Out extends Outcome<Declared<Result, object>, Declared<z.output<Why>, { reason: string }>>,
  State = never,
  Result extends object = never,
  Why extends z.ZodObject = never,
>(
  operation: Omit<
    Common<Input, Raw, NoInfer<Declared<Result, AnyResult>>, AnyRefusal>,
    'result' | 'refusals'
  > & {
    result?: z.ZodType<Result>;
    refusals?: readonly Why[];
  } & (Batched<Input, Out, State> | Handled<Input, Out>),
): Operation<
  Input,
  Raw,
  Declared<Result, AsJson<ResultOf<Out>>>,
  Declared<z.output<Why>, AsJson<WhyOf<Out>>>
> {
  assertDefinition(operation);
  return operation as never;
}

export function familyOf(operation: Operation): Family {
  return operation.family ?? defaultFamily;
}

/** What became of a job: its outcome, or the error that it failed with. */
export type JobEnding = AnyOutcome | { status: 'failed'; error: string };

export interface DecidedJob {
  job: Job;
  ending: JobEnding;
  finishedAt: Date;
  /** The name of the API key that sent the job, if intake stored it. */
  actor?: string;
}
