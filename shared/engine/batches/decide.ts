import { describeError } from '../../platform/logs/logger';
import type { Sql, Statement } from '../../platform/postgres/connect';
import type { Connection } from '../../platform/postgres/connection';
import { databaseErrorKind } from '../../platform/postgres/errors';
import type { QueuedRequest } from '../jobs/job';
import { CLEAN_UP } from '../lending/clean-up';
import { LentTransaction } from '../lending/lent-transaction';
import { controlOf } from '../lending/statements';
import { jobOf } from '../operations/job-of';
import type {
  AnyOutcome,
  Batched,
  Handled,
  Job,
  JobEnding,
  Operation,
} from '../operations/operation';
import { ownOutcome } from '../operations/stored-outcomes';
import type { BatchParts } from './parts';
import type { BatchSpans } from './spans';

const JOB_SAVEPOINT = 'keylane_job';

/** Runs jobs of one ledger, or one job with a handler, inside a transaction that has begun. */
export class Decider {
  private readonly operation: Exclude<Operation, { run: unknown }>;
  private readonly own: boolean;
  private reading?: Promise<unknown>;
  private lent?: LentTransaction;

  constructor(
    private readonly parts: Pick<BatchParts, 'db' | 'operations'>,
    private readonly connection: Connection,
    private readonly requests: QueuedRequest[],
  ) {
    this.operation = parts.operations.get(
      (requests[0] as QueuedRequest).type,
    ) as Decider['operation'];
    this.own = requests.some(({ type }) => parts.operations.isOwn(type));
  }

  /** Whether the user's code is asynchronous, so that its jobs may finish long after the batch began. */
  get takesTime(): boolean {
    return 'handle' in this.operation || 'load' in this.operation.ledger;
  }

  /** Sends the ledger's reads, or the handler's savepoint, in the round trip that begins the transaction. */
  readAhead(): void {
    this.reading = this.read();
    // If the transaction fails to begin, nobody awaits `reading`, and its rejection must not end the
    // process.
    this.reading.catch(() => undefined);
    if (!this.takesTime) return;
    // knex is slow to make a transaction object, so that is done while PostgreSQL is busy.
    this.connection.flush();
    this.lent = new LentTransaction(this.parts.db, this.connection.client);
  }

  private async read(): Promise<unknown> {
    const { operation, own, connection } = this;
    if ('handle' in operation) return connection.sendAll([`savepoint ${JOB_SAVEPOINT}`]);
    const { ledger } = operation;
    if (!('read' in ledger)) return;
    const decidedAt = new Date();
    const jobs = this.requests.map((request) => jobOf(request, own, 0, decidedAt));
    const sql: Sql = own
      ? { raw: (text, values) => connection.raw(assertNoControl(text), values) }
      : connection;
    return ledger.read(sql, jobs);
  }

  /** Gives each job's ending, and the statements that must precede the outcomes. */
  async decide(
    jobs: Job[],
    spans?: BatchSpans,
  ): Promise<{ endings: JobEnding[]; writes: Iterable<Statement | string> }> {
    const { operation } = this;
    const state = await this.reading;
    if (jobs.length === 0) return { endings: [], writes: this.own ? [CLEAN_UP] : [] };
    if ('handle' in operation) {
      const job = jobs[0] as Job;
      const handle = (): ReturnType<Decider['decide']> => this.handle(operation, job);
      return spans ? spans.within(job, handle) : handle();
    }
    const { ledger } = operation;
    if ('changes' in ledger) {
      const endings = this.decideEach(state, jobs);
      const changes = ledger.changes(state);
      return { endings, writes: this.own ? ownWrites(changes) : changes };
    }
    const lent = this.lend();
    const endings = await lent.run(async (trx) => {
      const loaded = await ledger.load(trx, jobs);
      const decided = this.decideEach(loaded, jobs);
      await ledger.write(trx, loaded);
      return decided;
    });
    await lent.assertCanCommit();
    return { endings, writes: [CLEAN_UP] };
  }

  abandon(): void {
    this.lent?.abandon();
  }

  private decideEach(state: unknown, jobs: Job[]): AnyOutcome[] {
    return jobs.map((job) => {
      const operation = this.parts.operations.get(job.type) as Batched<unknown, AnyOutcome>;
      return this.own ? decideOwn(operation, state, job) : operation.decide(state, job);
    });
  }

  private async handle(
    operation: Handled<unknown, AnyOutcome>,
    job: Job,
  ): ReturnType<Decider['decide']> {
    const lent = this.lend();
    const ending = await runHandler(lent, operation, job).catch((error): JobEnding => {
      if (errorKindOf(error) !== 'defect') throw error;
      return { status: 'failed', error: describeError(error) };
    });
    const undo = ending.status === 'succeeded' ? '' : `rollback to ${JOB_SAVEPOINT}; `;
    return { endings: [ending], writes: [undo + CLEAN_UP] };
  }

  private lend(): LentTransaction {
    // Cursors and COPY cannot share a pipeline.
    this.connection.client.pipeline = false;
    return this.lent as LentTransaction;
  }
}

export function decideOwn(
  operation: Batched<unknown, AnyOutcome>,
  state: unknown,
  job: Job,
): AnyOutcome {
  const outcome = ownOutcome(operation.decide(state, job), job.type);
  if ('changes' in operation.ledger)
    operation.ledger.endJob?.(state, outcome.status === 'succeeded');
  return outcome;
}

export async function runHandler(
  lent: LentTransaction,
  operation: Handled<unknown, AnyOutcome>,
  job: Job,
): Promise<AnyOutcome> {
  const outcome = ownOutcome(
    await lent.run((trx) => operation.handle(trx, { ...job, client: lent.client })),
    job.type,
  );
  if (outcome.status === 'succeeded') await lent.assertCanCommit();
  return outcome;
}

/**
 * An error from a job's code is a defect of that job, unless it is a database error that may pass, such as
 * a lock timeout or an outage.
 */
export function errorKindOf(error: unknown): 'defect' | 'blocked' {
  return (databaseErrorKind(error) ?? 'defect') === 'defect' ? 'defect' : 'blocked';
}

function* ownWrites(changes: Iterable<Statement>): Generator<Statement | string> {
  for (const { sql, values } of changes) yield { sql: assertNoControl(sql), values };
  yield CLEAN_UP;
}

function assertNoControl(sql: string): string {
  if (controlOf(sql)) throw new Error('A ledger must not begin, commit or roll back');
  return sql;
}
