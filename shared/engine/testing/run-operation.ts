import { randomUUID } from 'node:crypto';
import { knex } from 'knex';
import type { ClientBase } from 'pg';
import { parseStandard } from '../../platform/input/parse';
import type { Transaction } from '../../platform/postgres/connect';
import { queryForUser } from '../../platform/postgres/connect';
import { decideOwn, jobOf, runHandler } from '../batches/decide';
import { taskOutcome } from '../batches/outcomes';
import type { QueuedRequest } from '../jobs/job';
import { LentTransaction } from '../lending/lent-transaction';
import { followUpOf } from '../operations/follow-ups';
import type { AnyOutcome, EnqueueOptions, Job, Operation } from '../operations/operation';
import type { JobEvent } from '../operations/outcome';
import { submissionOf } from '../operations/submission';

/** What the job would show its caller, and the events that it would announce. */
export type TestOutcome<Result, Why> = {
  events: JobEvent[];
  /** Present if the job succeeded and called `job.enqueue`. */
  enqueued?: ({ id: string; type: string; input: unknown } & EnqueueOptions)[];
} & ({ status: 'succeeded'; result: Result } | ({ status: 'rejected' } & Why));

export interface TestOptions {
  /** Default: now. */
  acceptedAt?: Date;
}

let lastSequence = 0;

/** An operation that is named and not given cannot be checked here. */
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

async function runIn(lent: LentTransaction, operation: Operation, job: Job): Promise<AnyOutcome> {
  if ('handle' in operation) return runHandler(lent, operation, job);
  if ('run' in operation)
    return taskOutcome(
      await operation.run({ ...job, attempt: 1, signal: new AbortController().signal }),
      job.type,
    );
  const { ledger } = operation;
  return lent.run(async (trx) => {
    const state = await ('read' in ledger ? ledger.read(trx, [job]) : ledger.load(trx, [job]));
    const outcome = decideOwn(operation, state, job);
    if ('write' in ledger) await ledger.write(trx, state);
    else for (const { sql, values } of ledger.changes(state)) await queryForUser(trx, sql, values);
    return outcome;
  });
}

/**
 * Runs one job inside the caller's transaction, with no Redis, no worker and none of Keylane's
 * tables. Where a worker would fail the job, this throws and leaves the transaction as it was.
 */
export async function runOperation<Raw, Result, Why>(
  trx: Transaction | ClientBase,
  operation: Operation<unknown, Raw, Result, Why>,
  input: NoInfer<Raw>,
  { acceptedAt = new Date() }: TestOptions = {},
): Promise<TestOutcome<Result, Why>> {
  if (typeof trx === 'function' && !trx.isTransaction)
    throw new TypeError('runOperation needs a transaction, not a pool');
  const known = operation as Operation;
  const cleaned = await parseStandard(known.schema, input);
  const { request } = submissionOf(known, (await known.enrich?.(cleaned)) ?? cleaned);
  // Through JSON, as it would be through the queue.
  const queued = {
    ...(JSON.parse(JSON.stringify(request)) as QueuedRequest),
    acceptedAt: acceptedAt.getTime(),
  };
  const client =
    typeof trx === 'function'
      ? await (trx.client as { acquireConnection(): Promise<ClientBase> }).acquireConnection()
      : trx;
  await client.query('savepoint keylane_test');
  const undo = 'rollback to keylane_test; release keylane_test';
  try {
    const lent = new LentTransaction(knex({ client: 'pg' }), client);
    const job = jobOf(queued, true, (lastSequence += 1), new Date());
    const enqueued = recordFollowUps(job);
    const outcome = await runIn(lent, known, job);
    const isUndone = outcome.status === 'rejected' && 'handle' in known;
    // Deferred constraints are checked as at a commit, and then left deferred for the caller.
    await client.query(
      isUndone
        ? undo
        : 'savepoint checks; set constraints all immediate; rollback to checks; release keylane_test',
    );
    const shown =
      outcome.status === 'succeeded'
        ? { result: outcome.result, ...(enqueued.length > 0 && { enqueued }) }
        : { reason: outcome.reason, ...outcome.details };
    return { ...shown, status: outcome.status, events: outcome.events ?? [] } as TestOutcome<
      Result,
      Why
    >;
  } catch (error) {
    await client.query(undo);
    throw error;
  }
}
