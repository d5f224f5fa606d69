import type { Deployment } from '../../../shared/deployment/deployment';
import { parseInput } from '../../../shared/input/parse';
import type { JobView } from '../../../shared/jobs/job';
import { viewOf } from '../../../shared/jobs/records';
import type { Parcel } from '../../../shared/jobs/request';
import { idempotencyKeyReused, parcelOf } from '../../../shared/jobs/request';
import type { Operation } from '../../../shared/operations/operation';
import { JobFinder } from './finder';
import type { Watch } from './waiters';
import { Waiters } from './waiters';

export interface SubmitOptions {
  idempotencyKey?: string;
  /** Answer with the final job if it settles within this time. */
  waitMs?: number;
}

/** Requests in, jobs out. It knows nothing of HTTP. */
export class Intake {
  readonly finder: JobFinder;
  private readonly waiters: Waiters;

  constructor(private readonly deployment: Deployment) {
    this.finder = new JobFinder(deployment);
    this.waiters = new Waiters(deployment, async (id) => {
      const record = await this.finder.findRecord(id);
      return record && viewOf(record);
    });
  }

  async submit(operation: Operation, raw: unknown, options: SubmitOptions = {}): Promise<JobView> {
    const { idempotencyKey, waitMs } = options;
    const asSent = parseInput(operation.schema, raw);
    const input = operation.enrich ? await operation.enrich(asSent) : asSent;
    return this.enqueue(parcelOf(operation, input, { idempotencyKey, asSent }), waitMs);
  }

  async enqueue(parcel: Parcel, waitMs = 0): Promise<JobView> {
    const { id, idempotency } = parcel.request;
    const earlier = idempotency && (await this.finder.findKeyUse(idempotency));
    if (earlier && earlier.id !== id) throw idempotencyKeyReused();
    if (earlier) return viewOf(earlier);
    const watch = this.waiters.watch(id, waitMs);
    try {
      return await this.outcomeOr(await this.deployment.dispatcher.dispatch(parcel), watch);
    } finally {
      watch?.cancel();
    }
  }

  async read(id: string, waitMs = 0): Promise<JobView | undefined> {
    const watch = this.waiters.watch(id, waitMs);
    try {
      const job = await this.finder.find(id);
      return job?.status === 'queued' ? await this.outcomeOr(job, watch) : job;
    } finally {
      watch?.cancel();
    }
  }

  /** Answers everyone who waits with what is known now. */
  stopWaiting(): void {
    this.waiters.release();
  }

  close(): Promise<void> {
    return this.waiters.close();
  }

  private async outcomeOr(queued: JobView, watch?: Watch): Promise<JobView> {
    if (!watch) return queued;
    const settled = await watch.settled;
    return settled ?? (await this.finder.find(queued.id).catch(() => undefined)) ?? queued;
  }
}
