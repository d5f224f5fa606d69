import { SUSPECT_AFTER_LAPSES } from '../../../migrations/functions/claims';
import type { JobEnding } from '../operations/operation';
import { inOrder, tiedTogether } from './entries';
import type { Ended, Entry, EntryClaim, LaneJob, Release, Renewal, Report } from './ports';

/** A task is told to stop with this share of its lease left, before another worker may start it. */
const LEASE_MARGIN = 0.2;

/**
 * A portion that has waited this long for a slot is given back, so that other workers can claim it. This is
 * therefore also the longest time from a task's claim to its start. Pausing the lanes waits this long, so
 * that no task starts after the pause has returned.
 */
export const MAX_QUEUED_MS = 400;

/** What the portions of one claim have in common. */
export interface ClaimTerms {
  token: string;
  /** Read before the claim was sent, so the real lease never ends earlier than this worker expects. */
  claimedAt: number;
  leaseMs: number;
}

/** Entries that one slot works through in order, from their claim until they are given back. */
export class Portion {
  /** The claimed entries. The others came along behind them. */
  readonly leaders: Entry[];
  readonly first: Entry;
  queuedAt: number;
  claimedUntil: number;
  /** How the portion's task is to end, once the task has been told to stop. */
  stopWith?: JobEnding;
  /** Why the claim ran out, if it did. */
  lapse?: 'stalled' | 'excused';
  /** The last renewal failed. */
  metOutage = false;
  /** Its task has been called. */
  hasStarted = false;
  private keyCount?: number;
  private aborting?: AbortController;
  private readonly ended: Ended[] = [];
  private readonly troubles: Report['troubles'] = [];
  private readonly rests = new Map<Entry, Omit<Release, 'position'>>();

  constructor(
    readonly lease: ClaimTerms,
    readonly entries: Entry[],
    private readonly done = new Set<string>(),
  ) {
    this.leaders = entries.filter(({ state }) => state !== 'behind');
    this.first = entries[0] as Entry;
    this.stopWith = this.first.stopWith;
    this.queuedAt = lease.claimedAt;
    this.claimedUntil = lease.claimedAt + lease.leaseMs * (1 - LEASE_MARGIN);
  }

  /** Created on first use, since an AbortController is costly and most tasks never read their signal. */
  get signal(): AbortSignal {
    return (this.aborting ??= new AbortController()).signal;
  }

  get isAborted(): boolean {
    return this.aborting?.signal.aborted === true;
  }

  get job(): LaneJob {
    return this.first.jobs[0] as LaneJob;
  }

  get claim(): EntryClaim {
    return { position: this.first.position, token: this.lease.token };
  }

  get isRetry(): boolean {
    return this.first.state === 'retry';
  }

  get isSuspect(): boolean {
    return this.first.lapses >= SUSPECT_AFTER_LAPSES;
  }

  get hasFollowers(): boolean {
    return this.entries.length > this.leaders.length;
  }

  get isPutOff(): boolean {
    return this.rests.size > 0;
  }

  /** Its task has asked that its whole group start nothing for a while. */
  get restsGroup(): boolean {
    return this.rests.get(this.first)?.restsAll === true;
  }

  /** The jobs that have not ended, in order. */
  get jobs(): LaneJob[] {
    return this.entries.flatMap(({ jobs }) => jobs).filter(({ id }) => !this.done.has(id));
  }

  /**
   * Whether a slow try of this job would delay jobs on other keys. Such jobs need not follow this job, but no
   * other worker can take them until the portion is given back.
   */
  wouldHoldUpOthers({ id, keys }: LaneJob): boolean {
    if (this.leaders.length === 1 && this.first.jobs.some((job) => job.id === id)) return false;
    this.keyCount ??= new Set(this.entries.flatMap(({ jobs }) => (jobs[0] as LaneJob).keys)).size;
    return this.keyCount > keys.length;
  }

  abort(why: string, name = 'AbortError'): void {
    (this.aborting ??= new AbortController()).abort(new DOMException(why, name));
  }

  /** Notes the answer to a renewal. If `renewal` is undefined, the claim is lost. */
  noteRenewal(askedAt: number, renewal?: Renewal): void {
    if (!renewal) return this.lose('This worker has lost the task');
    this.metOutage = false;
    this.claimedUntil = askedAt + renewal.leftMs - this.lease.leaseMs * LEASE_MARGIN;
    this.stopWith ??= renewal.stopWith;
    if (this.stopWith) this.abort('The job was cancelled, or has expired');
  }

  lose(why: string): void {
    this.lapse ??= this.metOutage ? 'excused' : 'stalled';
    this.abort(why);
  }

  /** Notes that these jobs have their records already, so they only have to leave the waiting table. */
  finish(ids: string[]): void {
    for (const id of ids) this.done.add(id);
  }

  forgetProgress(): void {
    this.done.clear();
  }

  /** Notes the job's ending, which is recorded when the portion is given back. */
  end(ended: Ended): void {
    // The claim drew a sequence number only for the first job. Other jobs get theirs as they are recorded.
    const sequence = ended.job.id === this.job.id ? this.first.sequence : undefined;
    this.ended.push({ sequence, ...ended });
    this.done.add(ended.job.id);
  }

  /** The job stays at the head of its entry, and the portion goes on without that entry. */
  putOff(job: LaneJob, how: Omit<Release, 'position'>): void {
    const entry = this.entryOf(job.id);
    if (this.rests.has(entry)) return;
    this.rests.set(entry, { state: 'resting', tried: true, ...how });
    const { error, stuck } = how;
    if (error && !(stuck && error === entry.error)) this.troubles.push({ job, error, stuck });
  }

  entryOf(jobId: string): Entry {
    return this.entries.find(({ jobs }) => jobs.some(({ id }) => id === jobId)) as Entry;
  }

  /**
   * Cuts this portion into two portions that share no key. Gives undefined if there is no such cut, or if a job has
   * been put off.
   */
  halves(): Portion[] | undefined {
    const parts = tiedTogether(this.entries);
    if (parts.length < 2 || this.isPutOff) return undefined;
    const middle = parts.length >> 1;
    return [parts.slice(0, middle), parts.slice(middle)].map((half) => {
      const portion = new Portion(this.lease, inOrder(half.flat()), this.done);
      return Object.assign(portion, { claimedUntil: this.claimedUntil });
    });
  }

  get report(): Report {
    const done: string[] = [];
    const releases = this.entries.flatMap((entry): Release[] => {
      const { position, state, jobs } = entry;
      const ids = jobs.filter(({ id }) => this.done.has(id)).map(({ id }) => id);
      const rest = this.rests.get(entry);
      done.push(...ids);
      if (state === 'behind') return ids.length > 0 || rest ? [{ position, ...rest }] : [];
      const back: Partial<Release> = ids.length > 0 ? { state: 'ready', tried: true } : { state };
      const lapse = this.lapse && { [this.lapse]: true };
      const [claim, started, leaves] = [
        this.lease.token,
        this.hasStarted,
        ids.length === jobs.length,
      ];
      return [{ position, claim, started, leaves, ...back, ...lapse, ...rest }];
    });
    return { releases, done, ended: this.ended, troubles: this.troubles };
  }
}
