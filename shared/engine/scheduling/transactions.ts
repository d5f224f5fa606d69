import { describeError } from '../../platform/logs/logger';
import type { FinalJob } from '../jobs/job';
import type { JobEnding } from '../operations/operation';
import { splitWaiting } from './batching';
import type { Portion } from './portion';
import type { Batch, BatchErrorKind, LaneJob, Release, WaitingPorts } from './ports';
import { BatchError } from './ports';
import { endingAfterLapses, isFailedForLapses, stuck, unreadable } from './retries';

/** After this long a portion is given back, so that other keys of its type get the slot. */
const SLICE_MS = 500;

export interface TransactionTerms {
  batchSize: number;
  lockWaitMs: number;
  /** Told of the jobs that have ended. */
  onEnded(jobs: FinalJob[]): void;
}

/**
 * Settles a portion of jobs that have a ledger or a handler. When a batch fails, the job at fault is found in two
 * steps. First the portion is cut into halves that share no key, for as long as that is possible. Then the next
 * batch has one job, and each success doubles the size, until a job fails alone.
 */
export class Transactions {
  private jobs: LaneJob[];
  private readonly fullSize: number;
  private size: number;
  /**
   * A batch has failed, and the job at fault has not been dealt with yet. The portion goes on past `SLICE_MS`
   * meanwhile, because the next claim would have to start the search again.
   */
  private searching = false;
  /** For each kind of error, the last job that got a second try after it. */
  private readonly triedAgain: Partial<Record<BatchErrorKind, string>> = {};
  /** Set if too many workers have died in this portion. The first job that is not settled gets this ending. */
  private readonly verdict?: JobEnding;
  /** Set when a job has thrown or taken too long. The next batch records this ending for that job. */
  private failure?: JobEnding;

  constructor(
    private readonly ports: Pick<WaitingPorts, 'table' | 'operations' | 'clock' | 'onPass'>,
    private readonly portion: Portion,
    private readonly terms: TransactionTerms,
  ) {
    if (portion.first.known === 'ended') portion.finish([portion.job.id]);
    this.jobs = portion.first.known === 'ended' ? [] : portion.jobs;
    this.fullSize =
      ports.operations.ledgerOf(portion.job) && !portion.isSuspect ? terms.batchSize : 1;
    this.size = portion.isRetry ? 1 : this.fullSize;
    this.verdict = endingAfterLapses(portion.first.lapses);
  }

  /** Never rejects. Gives the halves that are to take the portion's place, if it was cut in two. */
  async work(): Promise<Portion[] | undefined> {
    const { portion, ports } = this;
    // A suspect's portion has no time limit. Giving it back after some progress would clear its lapses, although
    // the job that kills the workers may still be among those that are left.
    const endAt = ports.clock.now() + (portion.isSuspect ? Infinity : SLICE_MS);
    const hasTime = (): boolean => this.searching || ports.clock.now() < endAt;
    let next: Batch | undefined;
    while (this.jobs.length > 0 && !portion.isAborted && (next || hasTime())) {
      const jobs = next?.run ?? (await this.nextJobs());
      if (jobs.length === 0) continue;
      const batch = next ?? this.batchOf(jobs);
      this.size = Math.min(this.size * 2, this.fullSize);
      if (hasTime()) batch.next = this.batchAfter(batch);
      try {
        next = await this.settle(batch, jobs);
      } catch (error) {
        next = undefined;
        if (!(error instanceof BatchError)) ports.onPass(error);
        if (!(error instanceof BatchError) || error.kind === 'paused' || error.kind === 'lost')
          break;
        const halves = jobs.length > 1 ? portion.halves() : undefined;
        if (halves) return halves;
        this.searching = true;
        if (jobs.length === 1) this.blame(jobs[0] as LaneJob, error);
        this.size = 1;
      }
    }
    // If a suspect's portion is cut short, its progress would clear the lapses too. The next claim finds out which
    // jobs are settled.
    if (portion.isSuspect && this.jobs.length > 0) portion.forgetProgress();
    return undefined;
  }

  /**
   * The jobs for the next batch, as this worker's schemas read them. The list ends before the first job that
   * cannot be read. If that job is the very next, it is put off and the list is empty.
   */
  private async nextJobs(): Promise<LaneJob[]> {
    const { operations } = this.ports;
    const batch: LaneJob[] = [];
    for (const job of this.jobs.slice(0, this.verdict ? 1 : this.size)) {
      try {
        const adapted = operations.knows(job) ? job : await operations.adapt(job);
        if (adapted) batch.push(adapted);
        if (adapted) continue;
        if (batch.length === 0) this.putOff(job, unreadable(job));
      } catch (error) {
        if (batch.length === 0) this.stick(job, describeError(error));
      }
      break;
    }
    return batch;
  }

  private batchOf(jobs: LaneJob[]): Batch {
    const { portion } = this;
    const verdict = this.failure ?? this.verdict;
    const first = jobs[0] as LaneJob;
    this.failure = undefined;
    return {
      run: verdict ? [] : jobs,
      park: [],
      end: verdict ? [{ job: first, ending: verdict }] : [],
      epochs: new Map(),
      claim: portion.claim,
      // A suspect does not wait for locks. If the worker died for another reason during such a wait, the
      // lapse would count against a job that had done nothing.
      lockWaitMs: portion.isSuspect ? 1 : this.terms.lockWaitMs,
      brief:
        portion.wouldHoldUpOthers(first) ||
        jobs.some(({ keys }) => keys.some((key) => !first.keys.includes(key))),
    };
  }

  /**
   * Plans the following batch, so that its transaction can be begun ahead. That is not possible after a batch
   * that only records a failure, or if a job must first be adapted to this worker's schema.
   */
  private batchAfter({ run: { length } }: Batch): Batch | undefined {
    const jobs = this.jobs.slice(length, length + this.size);
    const isPlain =
      length > 0 && jobs.length > 0 && jobs.every((job) => this.ports.operations.knows(job));
    return isPlain ? this.batchOf(jobs) : undefined;
  }

  /** Settles the batch. Gives the batch that was planned to follow, unless an `afterCommit` has failed. */
  private async settle(batch: Batch, jobs: LaneJob[]): Promise<Batch | undefined> {
    const isVerdict = batch.end.length > 0;
    const { final, unfinished } = await this.ports.table.settle(batch).catch((error) => {
      // A batch that only records a failure runs none of the job's code. So its error is not the job's fault,
      // and trying again at once would not help. The job is treated as stuck.
      const isOwnFault = error instanceof BatchError && ['defect', 'timeout'].includes(error.kind);
      throw isVerdict && isOwnFault ? new BatchError('blocked', error.message) : error;
    });
    if (isVerdict) this.searching = false;
    this.terms.onEnded(final);
    const pending = new Set(unfinished.map(({ job }) => job.id));
    this.portion.finish(jobs.map(({ id }) => id).filter((id) => !pending.has(id)));
    // The job that killed the workers has now failed. The portion ends here, so that its report clears the
    // lapses. Otherwise one more death would fail the next job too.
    this.jobs = this.verdict && final.some(isFailedForLapses) ? [] : this.jobs.slice(jobs.length);
    for (const { job, error } of unfinished) this.stick(job, error);
    return unfinished.length === 0 ? batch.next : undefined;
  }

  /**
   * Deals with a job whose batch failed with no other job in it. A job that throws is tried once more before
   * it fails, because a temporary fault can look like a defect. In a suspect's portion, a job is also tried once
   * more before it counts as stuck. Otherwise one lost reply would clear the lapses.
   */
  private blame(job: LaneJob, { kind, message }: BatchError): void {
    const mayPass = kind === 'defect' || (kind === 'blocked' && this.portion.isSuspect);
    if (mayPass && this.triedAgain[kind] !== job.id) this.triedAgain[kind] = job.id;
    else if (kind === 'blocked') this.stick(job, message);
    // The job had only a short time, because other keys were waiting. As a retry it gets a portion of its own,
    // and its full time limit.
    else if (kind === 'timeout' && this.portion.wouldHoldUpOthers(job))
      this.putOff(job, { restMs: 0 });
    else this.failure = { status: 'failed', error: message };
  }

  private stick(job: LaneJob, error: string): void {
    this.putOff(job, stuck(error, this.portion.entryOf(job.id), this.ports.clock));
  }

  /** Drops the job from this portion, together with every job that must follow it on some key. */
  private putOff(job: LaneJob, how: Omit<Release, 'position'>): void {
    this.failure = undefined;
    this.searching = false;
    this.portion.putOff(job, how);
    [this.jobs] = splitWaiting(this.jobs, ({ id }) => id === job.id, new Set(job.keys));
    // A suspect's portion stops here. If it went on and a later job killed this worker, the next claim would
    // blame the job that was put off, because that is the first job that is not settled.
    if (this.portion.isSuspect) this.jobs = [];
  }
}
