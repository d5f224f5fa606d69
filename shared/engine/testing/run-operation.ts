import { randomUUID } from 'node:crypto';
import { knex } from 'knex';
import type { ClientBase } from 'pg';
import { parseStandard } from '../../platform/input/parse';
import type { Transaction } from '../../platform/postgres/connect';
import { queryForUser } from '../../platform/postgres/connect';
import { decideOwn, runHandler } from '../batches/decide';
import type { QueuedRequest, Unsuccessful } from '../jobs/job';
import { LentTransaction } from '../lending/lent-transaction';
import { followUpOf } from '../operations/follow-ups';
import { jobOf } from '../operations/job-of';
import type { AnyOutcome, EnqueueOptions, Job, Operation } from '../operations/operation';
import { assertOptions } from '../operations/options';
import type { JobEvent } from '../operations/outcome';
import { outcomeOf, taskOutcome } from '../operations/stored-outcomes';
import { submissionOf } from '../operations/submission';

/** What the job would show its caller, and the events that it would announce. */
export type TestOutcome<Result, Why> = {
  events: JobEvent[];
  /** The jobs that the job enqueued if it succeeded, or else the jobs that its `onFailure` enqueued. */
  enqueued?: ({ id: string; type: string; input: unknown } & EnqueueOptions)[];
} & ({ status: 'succeeded'; result: Result } | ({ status: 'rejected' } & Why));

export interface TestOptions {
  /** Default: now. */
  acceptedAt?: Date;
  /** For a task. Default 1. */
  attempt?: number;
}

let lastSequence = 0;

/**
 * Gives the job an `enqueue` that only adds to the returned list. A follow-up's input is checked against
 * its schema, unless the operation is given only by name.
 */
function recordFollowUps(job: Job): object[] {
  const enqueued: object[] = [];
  job.enqueue = (operation, input, options) => {
    const { id, type } =
      typeof operation === 'string'
        ? { id: randomUUID(), type: operation }
        : followUpOf(operation as Operation, input, options).request;
    enqueued.push({ id, type, input: structuredClone(input), ...options });
    return { id };
  };
  return enqueued;
}

async function runIn(
  lent: LentTransaction,
  operation: Exclude<Operation, { run: unknown }>,
  job: Job,
): Promise<AnyOutcome> {
  if ('handle' in operation) return runHandler(lent, operation, job);
  const { ledger } = operation;
  return lent.run(async (trx) => {
    const state = await ('read' in ledger ? ledger.read(trx, [job]) : ledger.load(trx, [job]));
    const outcome = decideOwn(operation, state, job);
    if ('write' in ledger) await ledger.write(trx, state);
    else for (const { sql, values } of ledger.changes(state)) await queryForUser(trx, sql, values);
    return outcome;
  });
}

async function runInSavepoint(
  trx: Transaction | ClientBase,
  operation: Exclude<Operation, { run: unknown }>,
  job: Job,
): Promise<AnyOutcome> {
  const client =
    typeof trx === 'function'
      ? await (trx.client as { acquireConnection(): Promise<ClientBase> }).acquireConnection()
      : trx;
  await client.query('savepoint keylane_test');
  const undo = 'rollback to keylane_test; release keylane_test';
  try {
    const outcome = await runIn(
      new LentTransaction(knex({ client: 'pg' }), client),
      operation,
      job,
    );
    const isUndone = outcome.status === 'rejected' && 'handle' in operation;
    // Deferred constraints are checked as at a commit, and then left deferred for the caller.
    await client.query(
      isUndone
        ? undo
        : 'savepoint checks; set constraints all immediate; rollback to checks; release keylane_test',
    );
    return outcome;
  } catch (error) {
    await client.query(undo);
    throw error;
  }
}

/**
 * Runs one job inside the caller's transaction, with no Redis, no worker and none of Keylane's
 * tables. Where a worker would fail the job, this throws and leaves the transaction as it was.
 * A task has no transaction, so for a task `trx` may be null.
 */
export async function runOperation<Raw, Result, Why>(
  trx: Transaction | ClientBase | null,
  operation: Operation<unknown, Raw, Result, Why>,
  input: NoInfer<Raw>,
  options: TestOptions = {},
): Promise<TestOutcome<Result, Why>> {
  assertOptions(options, ['acceptedAt', 'attempt']);
  const { acceptedAt = new Date(), attempt = 1 } = options;
  const known = operation as Operation;
  if (!('run' in known) && (!trx || (typeof trx === 'function' && !trx.isTransaction)))
    throw new TypeError('runOperation needs a transaction, not a pool');
  const cleaned = await parseStandard(known.schema, input);
  const { request } = submissionOf(known, (await known.enrich?.(cleaned)) ?? cleaned);
  // The request goes through JSON, as it would on its way through a lane.
  const queued = {
    ...(JSON.parse(JSON.stringify(request)) as QueuedRequest),
    acceptedAt: acceptedAt.getTime(),
  };
  const job = jobOf(queued, true, (lastSequence += 1), new Date());
  const enqueued = recordFollowUps(job);
  const outcome =
    'run' in known
      ? taskOutcome(
          await known.run({
            ...job,
            attempt,
            isProbe: false,
            signal: new AbortController().signal,
          }),
          job.type,
        )
      : await runInSavepoint(trx as Transaction, known, job);
  // `retryLater` is thrown as an error, so that the return type needs only the statuses of a final job.
  if (outcome.status === 'deferred')
    throw Object.assign(new Error(`The task asked to be tried again in ${outcome.ms} ms`), {
      retryLater: { ms: outcome.ms, all: outcome.all },
    });
  if (outcome.status === 'rejected') {
    enqueued.length = 0;
    known.onFailure?.(job, { status: outcome.status, ...outcomeOf(outcome) } as Unsuccessful);
  }
  const shown = { ...outcomeOf(outcome), ...(enqueued.length > 0 && { enqueued }) };
  return { ...shown, status: outcome.status, events: outcome.events ?? [] } as TestOutcome<
    Result,
    Why
  >;
}
