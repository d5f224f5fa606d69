import { describeError } from '../../platform/logs/logger';
import type { FinalJob } from '../jobs/job';
import type { JobEnding } from '../operations/operation';
import { splitWaiting } from './batching';
import type { Batch, LaneJob, Release, WaitingPorts } from './ports';
import { BatchError } from './ports';
import { endingAfterLapses, isFailedForLapses, stuck, unreadable } from './retries';
import type { Run } from './run';

/** After this long a run is given back, so that other keys of its type get the slot. */
const SLICE_MS = 500;

export interface TransactionTerms {
  batchSize: number;
  lockWaitMs: number;
  /** Told of the jobs that have ended. */
  onEnded(jobs: FinalJob[]): void;
}

/**
 * Settles a run of jobs that have a ledger or a handler. When a batch fails, the run is cut in two,
 * until its keys are all tied together. Then the next batch has one job and each success doubles
 * that. This finds the job at fault.
 */
export class Transactions {
  private jobs: LaneJob[];
  private readonly fullSize: number;
  private size: number;
  /** A batch has failed, and the job at fault is yet to be dealt with. The next claim would not know. */
  private searching = false;
  private threwAlone?: string;
  /** For the first job that has not been settled, if workers keep dying in this run. */
  private readonly verdict?: JobEnding;
  /** For the very next job, which has thrown or taken too long. */
  private failure?: JobEnding;

  constructor(
    private readonly ports: Pick<WaitingPorts, 'table' | 'operations' | 'clock' | 'onPass'>,
    private readonly run: Run,
    private readonly terms: TransactionTerms,
  ) {
    if (run.first.known === 'ended') run.finish([run.job.id]);
    this.jobs = run.first.known === 'ended' ? [] : run.jobs;
    this.fullSize = ports.operations.ledgerOf(run.job) && !run.isSuspect ? terms.batchSize : 1;
    this.size = run.isRetry ? 1 : this.fullSize;
    this.verdict = endingAfterLapses(run.first.lapses);
  }

  /** Never rejects. Gives the halves that are to take the run's place, if it was cut in two. */
  async work(): Promise<Run[] | undefined> {
    const { run, ports } = this;
    // A suspect's run goes to its end, because the next claim would not know of the suspicion.
    const endAt = ports.clock.now() + (run.isSuspect ? Infinity : SLICE_MS);
    const hasTime = (): boolean => this.searching || ports.clock.now() < endAt;
    let next: Batch | undefined;
    while (this.jobs.length > 0 && !run.isAborted && (next || hasTime())) {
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
        const halves = jobs.length > 1 ? run.halves() : undefined;
        if (halves) return halves;
        this.searching = true;
        if (jobs.length === 1) this.blame(jobs[0] as LaneJob, error);
        this.size = 1;
      }
    }
    return undefined;
  }

  /** The next jobs, as this worker's schemas read them. It ends before one that they cannot read. */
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
    const { run } = this;
    const verdict = this.failure ?? this.verdict;
    const first = jobs[0] as LaneJob;
    this.failure = undefined;
    return {
      run: verdict ? [] : jobs,
      park: [],
      end: verdict ? [{ job: first, ending: verdict }] : [],
      epochs: new Map(),
      claim: run.hold,
      // A job must not be blamed for a death that came while it only waited.
      lockWaitMs: run.isSuspect ? 1 : this.terms.lockWaitMs,
      brief:
        run.wouldHoldUpOthers(first) ||
        jobs.some(({ keys }) => keys.some((key) => !first.keys.includes(key))),
    };
  }

  /** Only where nothing has to be awaited or found out between the two. */
  private batchAfter({ run: { length } }: Batch): Batch | undefined {
    const jobs = this.jobs.slice(length, length + this.size);
    const isPlain =
      length > 0 && jobs.length > 0 && jobs.every((job) => this.ports.operations.knows(job));
    return isPlain ? this.batchOf(jobs) : undefined;
  }

  /** Gives the batch that is to follow, if that still holds. */
  private async settle(batch: Batch, jobs: LaneJob[]): Promise<Batch | undefined> {
    const isVerdict = batch.end.length > 0;
    const { final, unfinished } = await this.ports.table.settle(batch).catch((error) => {
      // None of the job's code ran, so trying again at once would not help.
      const isOwnFault = error instanceof BatchError && ['defect', 'timeout'].includes(error.kind);
      throw isVerdict && isOwnFault ? new BatchError('blocked', error.message) : error;
    });
    if (isVerdict) this.searching = false;
    this.terms.onEnded(final);
    const pending = new Set(unfinished.map(({ job }) => job.id));
    this.run.finish(jobs.map(({ id }) => id).filter((id) => !pending.has(id)));
    // The lapses are explained now. They must be cleared before another job can add to them.
    this.jobs = this.verdict && final.some(isFailedForLapses) ? [] : this.jobs.slice(jobs.length);
    for (const { job, error } of unfinished) this.stick(job, error);
    return unfinished.length === 0 ? batch.next : undefined;
  }

  /** A job fails if it throws twice alone, so that a passing fault which looks like a defect fails nobody. */
  private blame(job: LaneJob, { kind, message }: BatchError): void {
    if (kind === 'blocked') this.stick(job, message);
    // It had only a short time. As a retry it gets a run of its own, and all its time.
    else if (kind === 'timeout' && this.run.wouldHoldUpOthers(job)) this.putOff(job, { restMs: 0 });
    else if (kind === 'defect' && this.threwAlone !== job.id) this.threwAlone = job.id;
    else this.failure = { status: 'failed', error: message };
  }

  private stick(job: LaneJob, error: string): void {
    this.putOff(job, stuck(error, this.run.entryOf(job.id), this.ports.clock));
  }

  /** Drops the job from this run, with all that must follow it. */
  private putOff(job: LaneJob, how: Omit<Release, 'position'>): void {
    this.failure = undefined;
    this.searching = false;
    this.run.putOff(job, how);
    [this.jobs] = splitWaiting(this.jobs, ({ id }) => id === job.id, new Set(job.keys));
    // If a later job killed this worker, the next claim would blame this one, as the first unsettled.
    if (this.run.isSuspect) this.jobs = [];
  }
}
