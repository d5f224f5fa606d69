import type { FinalJob } from '../../../shared/engine/jobs/job';
import { isFailedForLapses } from '../../../shared/engine/scheduling/retries';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import type { Dice } from './dice';
import type { Entry, History } from './history';
import { finalOf } from './history';
import type { Action } from './shoppers';

const SLOW_MS = { least: 200, most: 3000 };
const KEYS = 4;
/** More than all the workers together give to one type. */
const ENDLESS_JOBS = 24;

/**
 * A slow job's write stands exactly if the job succeeded. It may be failed for one reason only: the
 * faults hit so many of its workers that it looks as if it had killed them.
 */
export function judgeSlowJobs(jobs: FinalJob[], writtenBy: string[]): string[] {
  return jobs.flatMap((job) => {
    const writes = writtenBy.filter((id) => id === job.id).length;
    const isRight =
      job.status === 'succeeded' ? writes === 1 : isFailedForLapses(job) && writes === 0;
    return isRight ? [] : `the slow job ${job.id} ${job.status} and wrote ${writes} times`;
  });
}

/** Handlers that take seconds, and some that do not end until every job of another type has. */
export class SlowJobs {
  readonly entries = new Set<Entry>();

  readonly action: Action = async (history, dice) => {
    const ms = dice.between(SLOW_MS.least, SLOW_MS.most);
    await this.submit(history, dice, {
      key: `slow:${dice.between(1, KEYS)}`,
      ms,
      waitsForGate: false,
    });
    await pause(ms / 2);
  };

  async takeEverySlot(history: History, dice: Dice): Promise<void> {
    await Promise.all(
      Array.from({ length: ENDLESS_JOBS }, (_, index) =>
        this.submit(history, dice, { key: `endless:${index}`, ms: 0, waitsForGate: true }),
      ),
    );
  }

  async letThemEnd(db: Database): Promise<void> {
    await query(db, 'insert into public.open_gates default values');
  }

  async judge(db: Database): Promise<string[]> {
    const rows = await query<{ job: string }>(db, 'select job from public.slow_runs');
    const jobs = [...this.entries].flatMap((entry) => finalOf(entry) ?? []);
    return judgeSlowJobs(
      jobs,
      rows.map(({ job }) => job),
    );
  }

  private async submit(history: History, dice: Dice, body: object): Promise<void> {
    this.entries.add(
      await history.submit(dice, { path: '/v1/operations/errand.linger', body }, {}),
    );
  }
}
