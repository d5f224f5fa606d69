import { randomUUID } from 'node:crypto';
import type { BatchParts } from '../batches/parts';
import { settleBatch } from '../batches/settle';
import { loggable, reportDecided } from '../endings/announce';
import { releaseEntries } from '../endings/release';
import { viewOf } from '../jobs/records';
import { familyOf } from '../operations/operation';
import type { Submission } from '../operations/submission';
import type { Family } from '../routing/lanes';
import type {
  Batch,
  Claim,
  EntryClaim,
  LaneJob,
  Renewal,
  Report,
  Settlement,
  TaskResult,
  WaitingTable,
  Want,
} from '../scheduling/ports';
import { claimEntries, disclaim, noteStarts, renewClaims } from '../waiting/claims';
import type { WorkerParts } from './parts';
import { runNotice, runTask } from './user-code';

/** The waiting table in PostgreSQL, and this worker's code for the jobs in it. */
export class PostgresTable implements WaitingTable {
  /**
   * The token of a claim that got no answer. PostgreSQL may have granted that claim all the same, so it is
   * undone before the next claim.
   */
  private unanswered?: string;

  constructor(
    private readonly parts: WorkerParts,
    private readonly guard: BatchParts['guard'],
  ) {}

  async claim(wants: Want[], suspects: number): Promise<Claim> {
    const claim = await this.guard(async () => {
      if (this.unanswered) await disclaim(this.parts, this.unanswered);
      return claimEntries(this.parts, (this.unanswered = randomUUID()), wants, suspects);
    });
    this.unanswered = undefined;
    return claim;
  }

  renew(claims: EntryClaim[]): Promise<Renewal[]> {
    return this.guard(() => renewClaims(this.parts, claims));
  }

  noteStarts(token: string): Promise<void> {
    return this.guard(() => noteStarts(this.parts, token));
  }

  async release(reports: Report[]): ReturnType<WaitingTable['release']> {
    const { parts } = this;
    const startedAt = performance.now();
    const records = await this.guard(() => releaseEntries(parts, reports));
    const final = records.map(viewOf);
    const lanes = new Map(
      reports.flatMap(({ ended }) => ended.map(({ job }) => [job.id, job.lane])),
    );
    reportDecided(
      parts,
      final,
      final.map(({ id }) => lanes.get(id) as string),
      performance.now() - startedAt,
    );
    for (const { troubles } of reports) for (const trouble of troubles) this.log(trouble);
    return final;
  }

  settle(batch: Batch): Promise<Settlement> {
    const family = this.familyOf((batch.run[0] ?? batch.end[0]?.job) as LaneJob);
    return settleBatch({ family, guard: this.guard, ...this.parts }, batch);
  }

  runTask(...[job, attempt]: Parameters<WaitingTable['runTask']>): Promise<TaskResult> {
    return runTask(this.parts.operations, job, attempt);
  }

  runNotice(job: LaneJob): Submission[] {
    return runNotice(this.parts.operations, job);
  }

  private familyOf({ type }: LaneJob): Family {
    return familyOf(this.parts.operations.find(type));
  }

  private log({ job, error, stuck }: Report['troubles'][number]): void {
    const { id, type, lane, keys } = job;
    const facts = { lane, type, ...loggable(this.familyOf(job), id, keys[0]), error };
    // A background task, which has no lane, logs its own failures. A second warning here would repeat them.
    const level = lane === '' && !stuck ? 'debug' : 'warn';
    this.parts.log[level](facts, stuck ? 'Key parked' : 'Task failed; it will be tried again');
  }
}
