import { describeError } from '../../platform/logs/logger';
import { DeadlineError, withDeadline } from '../../platform/pacing/waits';
import type { Statement } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { Connection } from '../../platform/postgres/connection';
import type { JobRecord } from '../jobs/records';
import { insertRecords } from '../jobs/records';
import { ROLL_BACK_AND_CLEAN_UP } from '../lending/clean-up';
import { FollowUps } from '../operations/follow-ups';
import type { DecidedJob, JobEnding } from '../operations/operation';
import { parkJobs, unparkJobs } from '../parking/writes';
import { sortJobs } from '../scheduling/batching';
import type { Batch, LaneJob } from '../scheduling/ports';
import { BatchError } from '../scheduling/ports';
import { addTimers, dropTimers } from '../timers/writes';
import type { Begun } from './bounds';
import { BatchBounds } from './bounds';
import { Decider, errorKindOf, jobOf } from './decide';
import { IDLE_TIMEOUT_MS } from './fence';
import { completeRecord, endingOfRepeat, EXPIRED, recordOf } from './outcomes';
import type { BatchParts } from './parts';
import type { BatchSpans } from './spans';
import { startBatchSpans } from './spans';

/** For a batch that other keys wait for. */
const BRIEF_MS = 1000;
const BUILT_IN_STATEMENT_MS = 8000;
const CANCEL_DEADLINE_MS = 1000;

export interface Committed {
  decided: JobRecord[];
  /** The lane of each. */
  decidedLanes: string[];
  /** Settled by an earlier transaction. */
  repeats: JobRecord[];
  parkedKeys: string[];
  /** Settled jobs that still need their operation's `afterCommit`. */
  pending: Set<string>;
}

interface Decisions {
  records: JobRecord[];
  decided: DecidedJob[];
  writes: (Statement | string)[];
}

export function timeLimitOf(
  { operations, defaultTimeoutMs }: BatchParts,
  { run, brief }: Batch,
): number {
  const types = [...new Set(run.map(({ type }) => type))];
  const limits = types.map((type) => operations.get(type)?.timeoutMs ?? defaultTimeoutMs);
  return Math.min(
    brief ? BRIEF_MS : Infinity,
    ...(limits.length > 0 ? limits : [defaultTimeoutMs]),
  );
}

/** One batch's transaction: one round trip to begin and read, and one to write and commit. */
export class BatchTransaction {
  private readonly bounds: BatchBounds;
  private readonly own: boolean;
  private readonly limitMs: number;
  /** A wait for another program's lock is not the job's own time. */
  private readonly allowedMs: number;
  private connection?: Connection;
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
    const unknown = this.batch.run.find((job) => !this.parts.operations.knows(job));
    if (unknown) throw new BatchError('blocked', unknownOperation(unknown));
    if (this.batch.run.length + this.batch.fail.length > 0)
      this.spans = startBatchSpans(this.parts.family.name);
    let begun: Begun | undefined;
    try {
      begun = await this.parts.guard(() => this.begin());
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
      // With no answer, it was the connection that took the time and not the job.
      if (late && answered)
        throw new BatchError(
          'timeout',
          `The job took longer than its timeoutMs of ${this.limitMs} ms`,
        );
      throw new BatchError(late ? 'blocked' : errorKindOf(error), describeError(error));
    }
  }

  private async begin(): Promise<Begun> {
    const { parts, batch, own, allowedMs } = this;
    const connection = (this.connection = await Connection.acquire(parts.db));
    const statementMs = own || batch.brief ? allowedMs : BUILT_IN_STATEMENT_MS;
    const idleMs = IDLE_TIMEOUT_MS + (own ? allowedMs : 0);
    connection.allowSilence(idleMs);
    const begun = this.bounds.begin(connection, parts.family, parts.lanes, { idleMs, statementMs });
    if (batch.run.length > 0) this.decider = new Decider(parts, connection, batch.run);
    this.decider?.readAhead();
    return begun;
  }

  private async finish(begun: Begun): Promise<Committed> {
    const { parts, batch } = this;
    const settled = new Map(begun.known.map((record) => [record.id, record]));
    const parkedIds = new Set(begun.parkedIds);
    const sorted = sortJobs(batch, {
      settledIds: new Set(settled.keys()),
      parkedIds,
      parkedKeys: begun.parkedKeys,
    });
    const { records, decided, writes } = await this.decide(sorted, begun);

    const fromParking = batch.from === 'parking';
    const all = [...batch.run, ...batch.park, ...batch.fail.map(({ job }) => job)];
    const repeats = settled.size > 0 ? all.flatMap(({ id }) => settled.get(id) ?? []) : [];
    const givenUp = new Set(fromParking ? batch.fail.map(({ job }) => job.id) : []);
    const pending = new Set<string>();
    for (const { id, type, status, withdrawn } of batch.parkSettled
      ? []
      : [...repeats, ...records]) {
      const isHere = parkedIds.has(id) === fromParking && !givenUp.has(id);
      const isOutcome = status !== 'failed' && !withdrawn;
      if (isHere && isOutcome && parts.operations.get(type)?.afterCommit) pending.add(id);
    }
    const errorOf = (job: LaneJob): string | undefined =>
      (job.task ? parts.operations.knows(job) : parts.operations.has(job.type))
        ? undefined
        : unknownOperation(job);
    await this.bounds.commit(this.connection as Connection, writes, () => [
      ...insertRecords(records),
      ...(settled.size > 0 ? all.flatMap((job) => completeRecord(job, settled.get(job.id))) : []),
      ...(decided.length > 0 ? parts.recordBatch(decided) : []),
      ...parkJobs(parts.family, sorted.park, errorOf),
      ...(fromParking ? [] : dropTimers(all)),
      // A parked job keeps its place until its work after the commit is done.
      ...unparkJobs(fromParking ? begun.parkedIds.filter((id) => !pending.has(id)) : []),
    ]);
    const decidedLanes = [...sorted.run, ...sorted.fail.map(({ job }) => job)].map(
      ({ lane }) => lane,
    );
    return { decided: records, decidedLanes, repeats, parkedKeys: begun.parkedKeys, pending };
  }

  private async decide(
    { run, fail }: Pick<Batch, 'run' | 'fail'>,
    { sequences, known }: Begun,
  ): Promise<Decisions> {
    const decidedAt = new Date();
    const usedKeys = new Set(known.map((record) => record.idempotency));
    const cases = [...run.map((job) => ({ job, error: undefined })), ...fail].map(
      ({ job: request, error }, index) => {
        const reused = request.idempotency !== undefined && usedKeys.has(request.idempotency);
        usedKeys.add(request.idempotency);
        const expired = (request.expiresAt ?? Infinity) <= decidedAt.getTime();
        const imposed: JobEnding | undefined =
          error === undefined ? (expired ? EXPIRED : undefined) : { status: 'failed', error };
        return {
          request,
          imposed,
          reused,
          job: jobOf(request, this.own, sequences[index] as number, decidedAt),
        };
      },
    );
    this.spans?.startJobs(cases.map(({ job }) => job));
    const followUps = new FollowUps(this.parts.operations);
    const open = cases.flatMap(({ job, reused, imposed }) =>
      reused || imposed ? [] : followUps.offerTo(job),
    );
    const { endings, writes } = await this.inTime(this.decider?.decide(open, this.spans));
    writes.push(...addTimers(followUps.close(open, endings)));

    const byKey = new Map(known.map((record) => [record.idempotency, record]));
    const decisions: Decisions = { records: [], decided: [], writes };
    let next = 0;
    for (const { request, job, reused, imposed } of cases) {
      const { actor, idempotency } = request;
      const ending = reused
        ? endingOfRepeat(request, byKey.get(idempotency) as JobRecord)
        : ((imposed ?? endings[next++]) as JobEnding);
      const record = recordOf(request, { job, ending }, reused ? undefined : idempotency);
      if (record.idempotency) byKey.set(idempotency, record);
      decisions.records.push(record);
      // A repeat changed nothing, so features do not hear of it.
      if (!reused) decisions.decided.push({ job, ending, actor });
    }
    return decisions;
  }

  private inTime(deciding?: ReturnType<Decider['decide']>): ReturnType<Decider['decide']> {
    if (!deciding) return Promise.resolve({ endings: [], writes: [] });
    return this.own ? withDeadline(deciding, this.allowedMs, 'The operation') : deciding;
  }

  /** The pid is still this transaction's, since its connection has not been given back. */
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

function unknownOperation({ type }: LaneJob): string {
  return `It waits for a worker that knows this definition of the operation ${type}`;
}
