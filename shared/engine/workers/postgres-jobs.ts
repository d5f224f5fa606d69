import { Turns } from '../../platform/locks/turns';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { resolveKeys, runAfterCommit } from '../batches/hooks';
import type { BatchParts } from '../batches/parts';
import { BatchTransaction, timeLimitOf } from '../batches/settle';
import type { FinalJob } from '../jobs/job';
import { viewOf } from '../jobs/records';
import type { Starter } from '../parking/reads';
import { findParked, readParked, readStuck, scanParkedKeys } from '../parking/reads';
import { markStarted, markStuck, unparkJobs } from '../parking/writes';
import type {
  Batch,
  Failure,
  Jobs,
  LaneJob,
  ParkedFilter,
  ParkedJob,
  Settlement,
} from '../scheduling/ports';
import type { WithdrawalParts } from '../withdrawal/withdraw';
import { withdraw } from '../withdrawal/withdraw';
import { typesToAdopt } from './assignment';
import type { WorkerParts } from './parts';

/** One watched job at a time in the process, so that a crash is counted against that job alone. */
const watching = new Turns();
const NEVER = new AbortController().signal;

/** One family's jobs in PostgreSQL. */
export class PostgresJobs implements Jobs {
  constructor(
    private readonly parts: BatchParts,
    private readonly worker: WithdrawalParts & Pick<WorkerParts, 'log'>,
  ) {}

  resolveKeys(jobs: LaneJob[]): Promise<Failure[]> {
    return resolveKeys(this.parts, jobs);
  }

  async settle(batch: Batch): Promise<Settlement> {
    const { parts } = this;
    const startedAt = performance.now();
    const { decided, decidedLanes, repeats, parkedKeys, pending } = await new BatchTransaction(
      parts,
      batch,
    ).run();
    const jobs = decided.map(viewOf);
    this.report(jobs, decidedLanes, performance.now() - startedAt);
    const final = [...repeats.map(viewOf), ...jobs];
    if (pending.size === 0) return { final, parkedKeys, unfinished: [] };

    const errors = await runAfterCommit(
      parts.operations,
      final.filter(({ id }) => pending.has(id)),
      timeLimitOf(parts, batch),
    );
    const finished = batch.from === 'parking' ? [...pending].filter((id) => !errors.has(id)) : [];
    for (const { sql, values } of unparkJobs(finished)) await query(parts.db, sql, values);
    const unfinished = [...batch.run, ...batch.park, ...batch.fail.map(({ job }) => job)].flatMap(
      (job) => {
        const error = errors.get(job.id);
        return error === undefined ? [] : { job, error };
      },
    );
    return { final, parkedKeys, unfinished };
  }

  async pausedLanes(): Promise<string[]> {
    const names = this.parts.lanes.ofFamily(this.parts.family).map(({ name }) => name);
    const sql = 'select name from keylane.lanes where paused and name = any(?::text[])';
    return (await this.guarded((db) => query<{ name: string }>(db, sql, [names]))).map(
      ({ name }) => name,
    );
  }

  scanParkedKeys(after: string, limit: number): Promise<string[]> {
    return this.guarded((db) => scanParkedKeys(db, this.parts.family, after, limit));
  }

  readParked(keys: string[], linked: string[], filter: ParkedFilter): Promise<ParkedJob[]> {
    const { family, operations } = this.parts;
    const batchedTypes = operations.names.filter((type) => operations.ledgerOf({ type }));
    const wanted = {
      keys,
      linked,
      starter: this.starter(filter),
      batchedTypes,
      taskTypes: operations.taskNames,
      limit: this.worker.settings.batchSize,
    };
    return this.guarded((db) => readParked(db, family, wanted));
  }

  readStuck(filter: ParkedFilter, running: number[]): ReturnType<Jobs['readStuck']> {
    return this.guarded((db) => readStuck(db, this.starter(filter), running));
  }

  findParked(ids: string[]): Promise<ParkedJob[]> {
    return this.guarded((db) => findParked(db, ids));
  }

  withdraw(ids: string[], error: string): Promise<void> {
    return this.parts.guard(() =>
      withdraw(this.worker, ids, { status: 'failed', outcome: { error } }),
    );
  }

  async markStuck(job: ParkedJob, error: string, retryInMs: number): Promise<void> {
    const marked = await this.guarded((db) => markStuck(db, job, error, retryInMs));
    const { id: jobId, type, lane, keys } = job;
    if (marked && error !== job.error)
      this.worker.log.warn({ lane, type, ...this.loggable(jobId, keys[0]), error }, 'Key parked');
  }

  async watch<T>(job: ParkedJob, attempt: (deaths: number) => Promise<T>): Promise<T> {
    const leave = await watching.take(['job'], NEVER);
    try {
      return await attempt(
        await this.guarded((db) => markStarted(db, job.position, this.worker.presence.id)),
      );
    } finally {
      leave();
    }
  }

  private guarded<T>(step: (db: Database) => Promise<T>): Promise<T> {
    return this.parts.guard(() => step(this.parts.db));
  }

  private starter({ owned, paused }: ParkedFilter): Starter {
    const { family, lanes, operations } = this.parts;
    return {
      lanes: lanes.ofFamily(family).flatMap(({ name }) => (paused.includes(name) ? [] : name)),
      types: operations.names,
      ownedLanes: owned,
      adoptedTypes: [
        ...typesToAdopt(operations.versions, this.worker.presence.members),
        ...operations.taskNames,
      ],
    };
  }

  loggable(jobId: string, key?: string): object {
    return this.parts.family.privateKeys ? {} : { jobId, key };
  }

  /** Logs and counts jobs that this worker has decided. */
  report(jobs: FinalJob[], lanes: string[], durationMs: number): void {
    const { activity, log } = this.worker;
    const byLane = new Map<string, FinalJob[]>();
    const verbose = log.isLevelEnabled('debug');
    for (const [index, job] of jobs.entries()) {
      const lane = lanes[index] as string;
      if (!byLane.get(lane)?.push(job)) byLane.set(lane, [job]);
      if (!verbose && job.status !== 'failed') continue;
      const facts = { lane, type: job.type, ...this.loggable(job.id, job.key) };
      if (job.status === 'failed')
        log.error({ ...facts, jobId: job.id, error: job.error }, 'Job failed');
      else log.debug({ ...facts, status: job.status }, 'Job settled');
    }
    for (const [lane, ofLane] of byLane)
      activity.emit('settled', { lane, jobs: ofLane, durationMs });
  }
}
