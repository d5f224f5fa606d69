import { runAfterCommit } from '../batches/hooks';
import type { BatchParts } from '../batches/parts';
import { commitBatch, timeLimitOf } from '../batches/settle';
import { logEnding } from '../endings/log';
import type { FinalJob } from '../jobs/job';
import { viewOf } from '../jobs/records';
import { familyOf } from '../operations/operation';
import type { Family } from '../routing/lanes';
import type { Batch, Settlement } from '../scheduling/ports';
import type { WorkerParts } from './parts';

export function familyOfJob({ operations }: WorkerParts, { type }: { type: string }): Family {
  return familyOf(operations.find(type));
}

/** Logs and counts jobs that this worker has decided. `lanes[i]` is the lane of `jobs[i]`. */
export function reportDecided(
  parts: WorkerParts,
  jobs: FinalJob[],
  lanes: string[],
  durationMs: number,
): void {
  const byLane = new Map<string, FinalJob[]>();

  for (const [index, job] of jobs.entries()) {
    const lane = lanes[index] as string;
    if (!byLane.get(lane)?.push(job)) byLane.set(lane, [job]);
    logEnding(parts, job, lane);
  }
  for (const [lane, ofLane] of byLane)
    parts.activity.emit('settled', { lane, jobs: ofLane, durationMs });
}

export function batchPartsOf(
  worker: WorkerParts,
  family: Family,
  guard: BatchParts['guard'],
): BatchParts {
  const { db, operations, presence, settings, activity } = worker;
  return {
    ...{ db, family, operations, activity, guard },
    defaultTimeoutMs: settings.batchTimeoutMs,
    recordBatch: (decided) => worker.recordBatch(decided),
    isServed: (type) => operations.has(type) || presence.isServed(type),
  };
}

/** Runs the batch's transaction, and then calls `afterCommit` for the jobs that need it. */
export async function settleBatch(
  worker: WorkerParts,
  parts: BatchParts,
  batch: Batch,
): Promise<Settlement> {
  const startedAt = performance.now();
  const { decided, decidedLanes, repeats, parkedKeys, pending } = await commitBatch(parts, batch);
  const jobs = decided.map(viewOf);
  reportDecided(worker, jobs, decidedLanes, performance.now() - startedAt);
  const final = [...repeats.map(viewOf), ...jobs];
  if (pending.size === 0) return { final, parkedKeys, unfinished: [] };

  const waiting = final.filter(({ id }) => pending.has(id));
  const errors = await runAfterCommit(parts.operations, waiting, timeLimitOf(parts, batch));
  const unfinished = [...batch.run, ...batch.park, ...batch.end.map(({ job }) => job)].flatMap(
    (job) => {
      const error = errors.get(job.id);
      return error === undefined ? [] : { job, error };
    },
  );
  return { final, parkedKeys, unfinished };
}
