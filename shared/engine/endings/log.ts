import type { Logger } from '../../platform/logs/logger';
import type { FinalJob } from '../jobs/job';
import type { Catalog } from '../operations/catalog';
import { familyOf } from '../operations/operation';
import type { Family } from '../routing/lanes';

/** The fields that a log may show of a job. A family with private keys shows neither id nor key. */
export function loggable({ privateKeys }: Family, jobId: string, key?: string): object {
  return privateKeys ? {} : { jobId, key };
}

/** Logs a failed job as an error, always with its id. Any other ending is logged at the level debug. */
export function logEnding(
  { log, operations }: { log: Logger; operations: Catalog },
  job: FinalJob,
  lane?: string,
): void {
  if (job.status !== 'failed' && !log.isLevelEnabled('debug')) return;
  const known = operations.get(job.type);
  const facts = { lane, type: job.type, ...(known && loggable(familyOf(known), job.id, job.key)) };
  if (job.status === 'failed')
    log.error({ ...facts, jobId: job.id, error: job.error }, 'Job failed');
  else log.debug({ ...facts, status: job.status }, 'Job settled');
}
