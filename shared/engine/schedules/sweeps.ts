import { z } from 'zod';
import type { Logger } from '../../platform/logs/logger';
import { describeError } from '../../platform/logs/logger';
import type { Prune } from '../../platform/postgres/prune';
import type { Operation, TaskJob } from '../operations/operation';
import type { RetryLater } from '../operations/outcome';
import { retryLater } from '../operations/outcome';
import { defineTask } from '../operations/task';
import { backgroundFamily } from '../routing/lanes';
import type { EngineSettings } from '../stores/settings';
import type { Stores } from '../stores/stores';

/** A chore that one worker at a time does by a schedule, in small steps. */
export interface Sweep<Parts> {
  name: string;
  cron: string;
  /** Gives true while there is more to do. */
  step(parts: Parts): Promise<boolean>;
}

export const ROWS_PER_STEP = 2000;
export const EVERY_MINUTE = '* * * * *';
const REST_BETWEEN_STEPS_MS = 20;

export function keptSince({ retentionDays }: EngineSettings): Date {
  return new Date(Date.now() - retentionDays * 86_400_000);
}

/** Deletes what is older than the retention. */
export function pruneSweep(name: string, prune: Prune): Sweep<Pick<Stores, 'db' | 'settings'>> {
  return {
    name,
    cron: EVERY_MINUTE,
    step: async ({ db, settings }) =>
      (await prune(db, keptSince(settings), ROWS_PER_STEP)) === ROWS_PER_STEP,
  };
}

/**
 * Defines a background task that runs by a schedule. An error is logged and ends only the current job, with
 * no retry. The task runs again at its next time.
 */
export function recurringChore(
  { name, cron, log }: { name: string; cron: string; log: Logger },
  work: (job: TaskJob) => Promise<RetryLater | void>,
): Operation {
  let lastError: string | undefined;
  return defineTask({
    ...{ name, family: backgroundFamily, schema: z.object({}), keys: () => [] },
    schedule: { cron },
    cancellable: false,
    async run(job) {
      try {
        const next = await work(job);
        lastError = undefined;
        return next;
      } catch (thrown) {
        const error = describeError(thrown);
        if (error !== lastError)
          log.warn({ type: name, error }, 'A chore failed; it runs again at its next time');
        lastError = error;
      }
    },
  });
}

export function sweepTask<Parts>(parts: Parts & { log: Logger }, sweep: Sweep<Parts>): Operation {
  const chore = { name: `sweep.${sweep.name}`, cron: sweep.cron, log: parts.log };
  return recurringChore(chore, async () =>
    (await sweep.step(parts)) ? retryLater(REST_BETWEEN_STEPS_MS) : undefined,
  );
}
