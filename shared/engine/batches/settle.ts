import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import { describeError } from '../../platform/logs/logger';
import { DeadlineError, withDeadline } from '../../platform/pacing/waits';
import type { Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import { IDLE_TIMEOUT_MS } from '../../platform/postgres/transaction';
import { reportDecided } from '../endings/announce';
import type { Decision } from '../endings/decisions';
import { completeRecord, consequencesOf, endingOfRepeat, recordOf } from '../endings/decisions';
import type { JobRecord } from '../jobs/records';
import { insertRecords, viewOf } from '../jobs/records';
import { ROLL_BACK_AND_CLEAN_UP } from '../lending/clean-up';
import { FollowUps } from '../operations/follow-ups';
import { jobOf } from '../operations/job-of';
import type { JobEnding } from '../operations/operation';
import { EXPIRED } from '../operations/outcome';
import type { Submission } from '../operations/submission';
import { sortJobs } from '../scheduling/batching';
import type { Batch, LaneJob, Settlement } from '../scheduling/ports';
import { BatchError } from '../scheduling/ports';
import { waitsForDefinition } from '../scheduling/retries';
import { dropTimers } from '../timers/writes';
import { enqueueSubmissions, wakeFor } from '../waiting/enqueue';
import { parkJobs } from '../waiting/park';
import type { Begun } from './bounds';
import { BatchBounds } from './bounds';
import { Decider, errorKindOf } from './decide';
import { runAfterCommit } from './hooks';
import type { BatchParts } from './parts';
import type { BatchSpans } from './spans';
import { startBatchSpans } from './spans';

/** The time limit of a batch that jobs on other keys are waiting for. */
const BRIEF_MS = 1000;
const BUILT_IN_STATEMENT_MS = 8000;
const CANCEL_DEADLINE_MS = 1000;

interface Committed {
  decided: JobRecord[];
  /** `decidedLanes[i]` is the lane of `decided[i]`. */
  decidedLanes: string[];
  /** Settled by an earlier transaction. */
  repeats: JobRecord[];
  parkedKeys: string[];
  /** Settled jobs that still need their operation's `afterCommit`. */
  pending: Set<string>;
}

interface Decisions {
  records: JobRecord[];
  decisions: Decision[];
  writes: Iterable<Statement | string>;
  followUps: Submission[];
}

function timeLimitOf({ operations, settings }: BatchParts, { run, brief }: Batch): number {
  const types = [...new Set(run.map(({ type }) => type))];
  const limits = types.map((type) => operations.get(type)?.timeoutMs ?? settings.batchTimeoutMs);
  return Math.min(
    brief ? BRIEF_MS : Infinity,
    ...(limits.length > 0 ? limits : [settings.batchTimeoutMs]),
  );
}

const begunAhead = new WeakMap<Batch, BatchTransaction>();

/** Runs the batch's transaction, and then calls `afterCommit` for the jobs that need it. */
export async function settleBatch(parts: BatchParts, batch: Batch): Promise<Settlement> {
  const startedAt = performance.now();
  const transaction = begunAhead.get(batch) ?? new BatchTransaction(parts, batch);
  begunAhead.delete(batch);
  const { decided, decidedLanes, repeats, parkedKeys, pending } = await transaction.run();
  const jobs = decided.map(viewOf);
  reportDecided(parts, jobs, decidedLanes, performance.now() - startedAt);
  const final = [...repeats.map(viewOf), ...jobs];
  if (pending.size === 0) return { final, parkedKeys, unfinished: [] };

  const waiting = final.filter(({ id }) => pending.has(id));
  const errors = await runAfterCommit(parts.operations, waiting, transaction.limitMs);
  const unfinished = transaction.bounds.jobs
    .filter(({ id }) => errors.has(id))
    .map((job) => ({ job, error: errors.get(job.id) as string }));
  return { final, parkedKeys, unfinished };
}

/**
 * One batch's transaction: one round trip to begin and read, and one to write and commit. The next
 * batch may begin in that second round trip, on the same connection.
 */
class BatchTransaction {
  readonly bounds: BatchBounds;
  private readonly own: boolean;
  readonly limitMs: number;
  /**
   * The time limit plus the wait for a lock, since waiting for another program must not use up the job's
   * time.
   */
  private readonly allowedMs: number;
  private connection?: Connection;
  private beginning?: Promise<Begun>;
  private decider?: Decider;
  private spans?: BatchSpans;

  constructor(
    private readonly parts: BatchParts,
    private readonly batch: Batch,
  ) {
    this.bounds = new BatchBounds(batch);
    this.own = batch.run.some(({ type }) => parts.operations.isOwn(type));
    this.limitMs = timeLimitOf(parts, batch);
    this.allowedMs = this.limitMs + batch.lockWaitMs;
  }

  async run(): Promise<Committed> {
    if (this.batch.run.length + this.batch.end.length > 0)
      this.spans = startBatchSpans(this.parts.family.name);
    let begun: Begun | undefined;
    try {
      begun = await this.parts.guard(
        async () => this.beginning ?? this.begin(await Connection.acquire(this.parts.db)),
      );
      const committed = await this.finish(begun);
      await this.connection?.release();
      this.spans?.end(committed.decided);
      return committed;
    } catch (error) {
      const late = this.own && (error instanceof DeadlineError || isStatementTimeout(error));
      this.decider?.abandon();
      this.spans?.fail(describeError(error));
      if (late && begun) await this.cancel(begun.backend);
      const answered = await this.connection?.release(
        this.own ? ROLL_BACK_AND_CLEAN_UP : 'rollback',
      );
      if (!begun || error instanceof BatchError) throw error;
      // The job is blamed for the time-out only if PostgreSQL answered the rollback. Without an answer, the
      // delay probably came from the connection and not from the job.
      if (late && answered)
        throw new BatchError(
          'timeout',
          `The job took longer than its timeoutMs of ${this.limitMs} ms`,
        );
      throw new BatchError(late ? 'blocked' : errorKindOf(error), describeError(error));
    }
  }

  private begin(connection: Connection): Promise<Begun> {
    const { parts, batch, own, allowedMs } = this;
    this.connection = connection;
    const statementMs = own || batch.brief ? allowedMs : BUILT_IN_STATEMENT_MS;
    const idleMs = IDLE_TIMEOUT_MS + (own ? allowedMs : 0);
    connection.allowSilence(idleMs);
    const begun = this.bounds.begin(connection, parts.family, { idleMs, statementMs });
    if (batch.run.length > 0) this.decider = new Decider(parts, connection, batch.run);
    this.decider?.readAhead();
    return begun;
  }

  private async finish(begun: Begun): Promise<Committed> {
    const { parts, batch } = this;
    const settled = new Map(begun.known.map((record) => [record.id, record]));
    const parkedIds = new Set(begun.parkedIds);
    // A job that was failed by hand while in its lane has a record without its input, until this batch
    // completes the record. The failure may affect later jobs on the same keys. So those keys are treated as
    // parked, and the later jobs are decided after the whole record is stored.
    const lacksInput = (record?: JobRecord): boolean =>
      record?.status === 'failed' && record.incomplete === true;
    const parkedKeys = [
      ...begun.parkedKeys,
      ...batch.run.flatMap(({ id, keys }) => (lacksInput(settled.get(id)) ? keys : [])),
    ];
    const sorted = sortJobs(batch, { settledIds: new Set(settled.keys()), parkedIds, parkedKeys });
    const decided = await this.decide(sorted, begun);
    const { records } = decided;

    const repeats =
      settled.size > 0 ? this.bounds.jobs.flatMap(({ id }) => settled.get(id) ?? []) : [];
    const pending = new Set<string>();
    for (const { id, type, status, withdrawn } of batch.parkSettled
      ? []
      : [...repeats, ...records]) {
      const isOutcome = status !== 'failed' && !withdrawn;
      if (isOutcome && !parkedIds.has(id) && parts.operations.get(type)?.afterCommit)
        pending.add(id);
    }

    const statements = this.statementsOf(decided, sorted.park, settled);
    const committing = this.bounds.commit(this.connection as Connection, statements);
    if (batch.next && pending.size === 0) await this.beginNext(batch.next, committing);
    wakeFor(parts.activity, await committing);
    const decidedLanes = [...sorted.run, ...sorted.end.map(({ job }) => job)].map(
      ({ lane }) => lane,
    );
    return { decided: records, decidedLanes, repeats, parkedKeys, pending };
  }

  private *statementsOf(
    { writes, followUps, records, decisions }: Decisions,
    toPark: LaneJob[],
    settled: Map<string, JobRecord>,
  ): Generator<Statement | string> {
    const { parts, batch } = this;
    const { jobs } = this.bounds;
    yield* writes;
    yield* enqueueSubmissions(followUps);
    yield* insertRecords(records);
    if (settled.size > 0)
      yield* jobs.flatMap((job) => completeRecord(parts, job, settled.get(job.id)));
    yield* consequencesOf(parts, decisions);
    if (!batch.claim) yield* dropTimers(jobs);
    yield* parkJobs(parts.family, toPark, {
      errorOf: (type) =>
        parts.operations.has(type) || parts.presence.isServed(type)
          ? undefined
          : waitsForDefinition(type),
      // Suspects run one job at a time, which is slow for a flood. So it takes one more death to start that.
      lapses: batch.parkAsSuspects ? SUSPECT_AFTER_LAPSES - 1 : 0,
    });
  }

  /**
   * Begins the next batch's transaction on the same connection, in the round trip that commits this batch. If
   * `settleBatch` is not called for the next batch in this turn of the event loop, its transaction is rolled
   * back.
   */
  private async beginNext(batch: Batch, committing: Promise<unknown>): Promise<void> {
    const connection = this.connection as Connection;
    const next = new BatchTransaction(this.parts, batch);
    // Only a handler's transaction begins in the very packet that commits. Any other batch may wait for locks,
    // which must not delay this batch's answer. And its reads must follow a BEGIN even if this COMMIT fails.
    if (!batch.run[0] || this.parts.operations.ledgerOf(batch.run[0])) connection.flush();
    next.beginning = next.begin(connection);
    next.beginning.catch(() => undefined);
    await committing;
    this.connection = undefined;
    begunAhead.set(batch, next);
    setImmediate(() => begunAhead.delete(batch) && void connection.release(ROLL_BACK_AND_CLEAN_UP));
  }

  private async decide(
    { run, end }: Pick<Batch, 'run' | 'end'>,
    { sequences, known }: Begun,
  ): Promise<Decisions> {
    const decidedAt = new Date();
    const usedKeys = new Set(known.map((record) => record.idempotency));
    const cases = [...run.map((job) => ({ job, ending: undefined })), ...end].map(
      ({ job: request, ending }, index) => {
        const isRepeat = request.idempotency !== undefined && usedKeys.has(request.idempotency);
        usedKeys.add(request.idempotency);
        const expired = (request.expiresAt ?? Infinity) <= decidedAt.getTime();
        const job = jobOf(request, this.own, sequences[index] as number, decidedAt);
        return { request, job, isRepeat, imposed: ending ?? (expired ? EXPIRED : undefined) };
      },
    );
    this.spans?.startJobs(cases.map(({ job }) => job));
    const followUps = new FollowUps(this.parts.operations);
    const open = cases.flatMap(({ request, job, isRepeat, imposed }) =>
      isRepeat || imposed ? [] : followUps.offerTo(job, request),
    );
    const { endings, writes } = await this.inTime(this.decider?.decide(open, this.spans));

    const finishedAt = this.decider?.takesTime ? new Date() : decidedAt;
    const byKey = new Map(known.map((record) => [record.idempotency, record]));
    const made: Decisions = {
      records: [],
      decisions: [],
      writes,
      followUps: followUps.close(open, endings),
    };
    let next = 0;
    for (const { request, job, isRepeat, imposed } of cases) {
      const { actor, idempotency } = request;
      const ending = isRepeat
        ? endingOfRepeat(request, byKey.get(idempotency) as JobRecord)
        : ((imposed ?? endings[next++]) as JobEnding);
      const decision = {
        request,
        job,
        ending,
        finishedAt,
        actor,
        isRepeat,
        withdrawn: ending === EXPIRED,
      };
      const record = recordOf(this.parts, decision);
      if (record.idempotency) byKey.set(idempotency, record);
      made.records.push(record);
      made.decisions.push(decision);
    }
    return made;
  }

  private inTime(deciding?: ReturnType<Decider['decide']>): ReturnType<Decider['decide']> {
    if (!deciding) return Promise.resolve({ endings: [], writes: [] });
    return this.own ? withDeadline(deciding, this.allowedMs, 'The operation') : deciding;
  }

  /**
   * Cancels the statement that this transaction is running. The connection has not gone back to the pool yet,
   * so the process id `backend` cannot belong to another transaction.
   */
  private async cancel(backend: number): Promise<void> {
    const cancelling = query(
      this.parts.db,
      `select pg_cancel_backend(pid) from pg_stat_activity where pid = ? and state = 'active'`,
      [backend],
    );
    await withDeadline(cancelling, CANCEL_DEADLINE_MS, 'PostgreSQL').catch(() => undefined);
  }
}

function isStatementTimeout(error: unknown): boolean {
  const { code, message = '' } = Object(error) as { code?: string; message?: string };
  return code === '57014' && message.includes('timeout');
}
