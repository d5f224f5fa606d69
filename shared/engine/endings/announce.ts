import type { FinalJob } from '../jobs/job';
import type { EngineParts } from '../membership/parts';
import { familyOf } from '../operations/operation';
import { settledChannel } from '../queues/keys';
import type { Family } from '../routing/lanes';

/** The fields that a log may show of a job. A family with private keys shows neither id nor key. */
export function loggable({ privateKeys }: Family, jobId: string, key?: string): object {
  return privateKeys ? {} : { jobId, key };
}

/** Logs a failed job as an error, always with its id. Any other ending is logged at the level debug. */
export function logEnding({ log, operations }: EngineParts, job: FinalJob, lane?: string): void {
  if (job.status !== 'failed' && !log.isLevelEnabled('debug')) return;
  const known = operations.get(job.type);
  const facts = { lane, type: job.type, ...(known && loggable(familyOf(known), job.id, job.key)) };
  if (job.status === 'failed')
    log.error({ ...facts, jobId: job.id, error: job.error }, 'Job failed');
  else log.debug({ ...facts, status: job.status }, 'Job settled');
}

/** Logs and counts jobs that this worker has decided. `lanes[i]` is the lane of `jobs[i]`. */
export function reportDecided(
  parts: EngineParts,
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

/** Wakes the callers who wait for the jobs. A message may be lost, so callers also look their job up. */
export function announce({ redis, settings, presence }: EngineParts, jobs: FinalJob[]): void {
  if (jobs.length === 0 || !presence.layout) return;
  const channel = settledChannel(settings.redisPrefix, presence.layout.deployment);
  redis.publish(channel, JSON.stringify(jobs)).catch(() => undefined);
}
