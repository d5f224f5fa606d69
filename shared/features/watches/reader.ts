import type { Intake } from '../../engine/intake/intake';
import type { JobView } from '../../engine/jobs/job';
import { Gatherer } from '../../platform/pacing/gatherer';
import { withDeadline } from '../../platform/pacing/waits';
import type { Database } from '../../platform/postgres/connect';
import { findItems } from '../shop/inventory/items';
import type { Standing } from '../shop/waitlist/standings';
import { findStandings } from '../shop/waitlist/standings';
import type { Subject, WatchView } from './schemas';

export const SUBJECTS_PER_READ = 1000;
const READ_DEADLINE_MS = 4000;

function viewOfJob(job: JobView): WatchView {
  if (job.status === 'rejected') return { status: job.status, reason: job.reason };
  if (job.status !== 'queued') return { status: job.status };
  // A job that is scheduled for later stands in no line yet.
  return { status: job.status, position: job.runAt ? undefined : job.ahead + 1 };
}

function gathered<Asked, Answer>(
  read: (all: Asked[]) => Promise<Answer[]>,
): Gatherer<Asked, Answer> {
  const inTime = (all: Asked[]): Promise<Answer[]> =>
    withDeadline(read(all), READ_DEADLINE_MS, 'PostgreSQL');
  return new Gatherer(inTime, { maxWeight: SUBJECTS_PER_READ });
}

/** Reads what links show. Reads that arrive together share a statement, so a crowd takes one connection. */
export class SubjectReader {
  private readonly standings: Gatherer<{ sku: string; userId: string }, Standing>;
  private readonly items: Gatherer<string, boolean>;

  constructor(
    db: Database,
    private readonly intake: Intake,
  ) {
    this.standings = gathered((askers) => findStandings(db, askers));
    this.items = gathered(async (skus) => {
      const known = new Set((await findItems(db, skus)).map(({ sku }) => sku));
      return skus.map((sku) => known.has(sku));
    });
  }

  /** The buyer need not be on the list, since their join may still be queued. */
  async exists(subject: Subject): Promise<boolean> {
    return 'sku' in subject ? this.items.add(subject.sku) : Boolean(await this.read(subject));
  }

  /** Undefined for a job that is no longer kept. */
  async read(subject: Subject): Promise<WatchView | undefined> {
    if ('sku' in subject) return this.standings.add(subject);
    const job = await this.intake.read(subject.jobId);
    return job && viewOfJob(job);
  }
}
