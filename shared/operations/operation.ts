import type { z } from 'zod';
import type { FinalJob } from '../jobs/job';
import type { Family, Route } from '../lanes/lanes';
import type { Database, Transaction } from '../postgres/connect';
import { SetupError } from '../settings/variables';
import type { Outcome } from './outcome';

/** A job as an operation sees it. */
export interface Job<Input = unknown> {
  id: string;
  type: string;
  input: Input;
  keys: string[];
  sequence: number;
  acceptedAt: Date;
  decidedAt: Date;
}

/**
 * Reads and writes the state behind some keys, once a batch. Operations that name the same ledger
 * decide against one state, in the order of the line.
 */
export interface Ledger<State, Input = unknown> {
  load(trx: Transaction, jobs: Job<Input>[]): Promise<State>;
  write(trx: Transaction, state: State): Promise<unknown>;
}

interface Common<Input, Raw, Result> {
  /** The job's `type`. */
  name: string;
  /** Validates and normalises a request. Its output is queued, so it must be plain JSON. */
  schema: z.ZodType<Input, Raw>;
  /** What the job contends for. Jobs that share a key are decided in order. */
  keys(input: NoInfer<Input>): string | string[];
  summary?: string;
  /** Over HTTP, only admin keys may submit it. Admin jobs are also urgent. */
  admin?: boolean;
  /** Exempt from the backlog limit. */
  urgent?: boolean;
  /** Which lanes it runs on; `operations` unless said. */
  family?: Family;
  /** Picks the lane where the keys alone cannot. */
  route?(input: NoInfer<Input>): Route | undefined;
  /** Adds live facts at intake. They are no part of the request's identity for idempotency. */
  enrich?(input: Input): Promise<Input>;
  /** Finds the real keys of requests that name only an id. Reads only what never changes. */
  resolveKeys?(db: Database, inputs: NoInfer<Input>[]): Promise<(string[] | undefined)[]>;
  /** Runs at least once after the commit, before callers are woken, and again until it returns. */
  afterCommit?(jobs: FinalJob<Result>[]): Promise<unknown>;
}

/** The fast form: statements per batch do not grow with the batch. */
export interface BatchedOperation<
  Input = unknown,
  Raw = unknown,
  Result = object,
  State = unknown,
> extends Common<Input, Raw, Result> {
  ledger: Ledger<State, NoInfer<Input>>;
  /** Synchronous, and touches nothing but `state`. It may run again after a rollback. */
  decide(state: State, job: Job<Input>): Outcome<Result>;
}

/** The simple form: a refusal or a throw undoes this job's writes and no other's. */
export interface HandledOperation<Input = unknown, Raw = unknown, Result = object> extends Common<
  Input,
  Raw,
  Result
> {
  handle(trx: Transaction, job: Job<Input>): Promise<Outcome<Result>>;
}

export type Operation<Input = unknown, Raw = unknown, Result = object> =
  BatchedOperation<Input, Raw, Result> | HandledOperation<Input, Raw, Result>;

const NAME_FORM = /^[a-z][a-z\d._-]{0,63}$/i;

export function assertOperation(candidate: unknown): asserts candidate is Operation {
  const { name, schema, keys, ledger, decide, handle } = Object(candidate) as Partial<
    Record<'name' | 'keys' | 'decide' | 'handle', unknown> & {
      schema: { safeParse?: unknown };
      ledger: { load?: unknown; write?: unknown };
    }
  >;
  const functions = (...values: unknown[]): boolean => values.every((v) => typeof v === 'function');
  if (typeof name !== 'string' || !NAME_FORM.test(name)) {
    throw new SetupError(
      'An operation needs a name of up to 64 letters, digits, dots, dashes or underscores',
    );
  }
  const lacking = (what: string): Error => new SetupError(`The operation ${name} needs ${what}`);
  if (!functions(schema?.safeParse)) throw lacking('a zod schema');
  if (!functions(keys)) throw lacking('a keys function');
  if (functions(handle) === functions(decide, ledger?.load, ledger?.write)) {
    throw lacking('either handle, or decide and a ledger with load and write');
  }
}

export function defineOperation<Input, Raw, Result extends object, State = never>(
  operation: BatchedOperation<Input, Raw, Result, State> | HandledOperation<Input, Raw, Result>,
): Operation<Input, Raw, Result> {
  assertOperation(operation);
  return operation;
}

export function familyOf(operation: Operation): Family {
  return operation.family ?? 'operations';
}
