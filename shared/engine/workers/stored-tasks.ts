import { describeError } from '../../platform/logs/logger';
import { databaseErrorKind } from '../../platform/postgres/errors';
import type { BatchParts } from '../batches/parts';
import type { FinalJob } from '../jobs/job';
import type { JobRecord } from '../jobs/records';
import { viewOf } from '../jobs/records';
import type { ClaimedTask, Renewal, TaskEnding, TaskReport, Tasks } from '../scheduling/ports';
import { TaskBreaker } from '../tasks/breaker';
import { claimTasks, renewClaims } from '../tasks/claims';
import { recordReports } from '../tasks/reports';
import { runTask } from '../tasks/run';
import type { WorkerParts } from './parts';
import type { PostgresJobs } from './postgres-jobs';

/** One family's tasks: their rows in PostgreSQL, their code and their breakers. */
export class StoredTasks implements Tasks {
  readonly leaseMs: number;
  private readonly breakers = new Map<string, TaskBreaker>();

  constructor(
    private readonly parts: BatchParts,
    private readonly worker: WorkerParts,
    private readonly jobs: Pick<PostgresJobs, 'report' | 'loggable'>,
  ) {
    this.leaseMs = worker.settings.leaseMs;
  }

  claim(ids: string[], suspects: number): Promise<ClaimedTask[]> {
    const { db, guard } = this.parts;
    return guard(() =>
      claimTasks(db, this.worker.presence, ids, { leaseMs: this.leaseMs, suspects }),
    );
  }

  renew(tasks: ClaimedTask[]): Promise<Renewal[]> {
    return this.parts.guard(() => renewClaims(this.parts.db, tasks, this.leaseMs));
  }

  run(task: ClaimedTask, signal: AbortSignal): Promise<TaskEnding> {
    return runTask(this.parts.operations, task, signal);
  }

  guard(type: string, attempt: () => Promise<TaskReport>): Promise<TaskReport | undefined> {
    const breaker = this.breakers.get(type) ?? new TaskBreaker(this.worker.log.child({ type }));
    this.breakers.set(type, breaker);
    return breaker.guard(attempt);
  }

  allowance(type: string): number {
    return this.breakers.get(type)?.allowance ?? Infinity;
  }

  async report(reports: TaskReport[]): Promise<FinalJob[]> {
    const startedAt = performance.now();
    const final = (await this.parts.guard(() => this.record(reports))).map(viewOf);
    const lanes = new Map(reports.map(({ task }) => [task.id, task.lane]));
    const finalLanes = final.map(({ id }) => lanes.get(id) as string);
    this.jobs.report(final, finalLanes, performance.now() - startedAt);
    for (const { task, retry } of reports) {
      if (!retry) continue;
      const facts = { type: task.type, ...this.jobs.loggable(task.id, task.keys[0]) };
      this.worker.log.warn({ ...facts, error: retry.error }, 'Task failed; it will be tried again');
    }
    return final;
  }

  close(): void {
    for (const breaker of this.breakers.values()) breaker.shutdown();
  }

  /** An outcome that PostgreSQL will never store fails its own job, and no other. */
  private async record(reports: TaskReport[]): Promise<JobRecord[]> {
    const { parts, worker } = this;
    try {
      return await recordReports(parts, worker.presence, reports);
    } catch (error) {
      if (databaseErrorKind(error) !== 'defect') throw error;
      if (reports.length === 1) {
        const ending = { status: 'failed' as const, error: describeError(error) };
        return recordReports(parts, worker.presence, [
          { task: (reports[0] as TaskReport).task, ending },
        ]);
      }
      const half = reports.length >> 1;
      return [
        ...(await this.record(reports.slice(0, half))),
        ...(await this.record(reports.slice(half))),
      ];
    }
  }
}
