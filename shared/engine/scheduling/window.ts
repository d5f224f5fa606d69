import type { LaneJob, ParkedJob } from './ports';

/** Keys remembered for the next read. Any more are found by the scan. */
const MAX_CANDIDATES = 10_000;
const KEYS_PER_READ = 500;
const BUSY_FROM_JOBS = 8;

/**
 * The parked jobs that a worker has read, and which of them to run next. After a batch fails, the
 * next has one job and each success doubles that, which finds the job at fault.
 */
export class ParkedWindow {
  readonly running = new Set<number>();
  /** In the order in which they became ready, so that keys take turns. */
  private readonly jobs = new Map<number, ParkedJob>();
  private readonly candidates = new Set<string>();
  /** Keys that jobs of several keys tie together. They drain in large batches only together. */
  private linked: string[] = [];
  private readLinked = false;
  private size: number;

  constructor(
    private readonly batchSize: number,
    private readonly ledgerOf: (job: LaneJob) => object | undefined,
    private readonly canRun: (job: LaneJob) => boolean,
  ) {
    this.size = batchSize;
  }

  get isEmpty(): boolean {
    return this.jobs.size + this.candidates.size === 0;
  }

  /** Enough jobs wait here for their reads and their announcements to be worth gathering. */
  get isBusy(): boolean {
    return this.jobs.size - this.running.size >= BUSY_FROM_JOBS;
  }

  get hasBatchedJobs(): boolean {
    return this.candidates.size > 0 || [...this.jobs.values()].some((job) => this.ledgerOf(job));
  }

  /** These keys may have a parked job that can start. */
  consider(keys: Iterable<string>): void {
    for (const key of keys) if (this.candidates.size < MAX_CANDIDATES) this.candidates.add(key);
  }

  /** What to read next, if anything. A key that still has jobs here is read when those end. */
  nextRead(): { keys: string[]; linked: string[] } | undefined {
    if (this.candidates.size === 0 || this.jobs.size >= 4 * this.batchSize + KEYS_PER_READ)
      return undefined;
    const present = new Set([...this.jobs.values()].flatMap((job) => job.keys));
    const linked = this.readLinked ? this.linked.filter((key) => !present.has(key)) : [];
    const keys = new Set(linked);
    this.readLinked = false;
    for (const key of this.candidates) {
      this.candidates.delete(key);
      if (!present.has(key) && keys.add(key).size >= KEYS_PER_READ) break;
    }
    return keys.size > 0 ? { keys: [...keys], linked } : undefined;
  }

  add(jobs: ParkedJob[]): void {
    for (const job of jobs) if (!this.jobs.has(job.position)) this.jobs.set(job.position, job);
    const tied = jobs.flatMap(({ keys }) => (keys.length > 1 ? keys : []));
    if (tied.length > 0) this.linked = [...new Set(tied)].slice(0, KEYS_PER_READ / 2);
    this.dropUnreachable();
  }

  /** Marks the next batch as running, and gives it in order. */
  take(most = this.size): ParkedJob[] {
    const idle = [...this.jobs.values()].filter(({ position }) => !this.running.has(position));
    const first = idle.find(({ after }) => after.length === 0);
    if (!first) return [];
    const batch = new Map([[first.position, first]]);
    const ledger = this.ledgerOf(first);
    for (const job of ledger && most > 1 ? idle.sort(byPosition) : []) {
      if (batch.size >= most) break;
      const ready = job.after.every((position) => batch.has(position));
      if (ready && this.ledgerOf(job) === ledger) batch.set(job.position, job);
    }
    for (const position of batch.keys()) this.running.add(position);
    return [...batch.values()].sort(byPosition);
  }

  /** For a job that is run on its own account: a retry, or one that an admin fails. */
  takeAlone(job: ParkedJob): void {
    this.jobs.set(job.position, job);
    this.running.add(job.position);
  }

  /** The jobs are no longer parked. */
  finish(batch: ParkedJob[]): void {
    // A job that an admin failed may have had others before it, which its followers still wait for.
    const done = new Set(batch.map(({ position }) => position));
    const wasFirst = batch.every(({ after }) => after.every((position) => done.has(position)));
    for (const { keys } of batch) this.consider(keys);
    if (!wasFirst) return this.drop(batch);
    this.remove(batch);
    for (const job of [...this.jobs.values()]) {
      if (!job.after.some((position) => done.has(position))) continue;
      job.after = job.after.filter((position) => !done.has(position));
      this.jobs.delete(job.position);
      this.jobs.set(job.position, job);
    }
    if (this.ledgerOf(batch[0] as ParkedJob)) {
      this.size = Math.min(this.size * 2, this.batchSize);
      this.readLinked = true;
    }
  }

  /** The batch did not commit, and its jobs may be taken again. */
  putBack(batch: ParkedJob[]): void {
    for (const { position } of batch) this.running.delete(position);
  }

  narrow(): void {
    this.size = 1;
  }

  /** Forgets the jobs and all that follow them, until they are read again. */
  drop(batch: ParkedJob[]): void {
    this.remove(batch);
    this.dropUnreachable();
  }

  private remove(batch: ParkedJob[]): void {
    this.putBack(batch);
    for (const { position } of batch) this.jobs.delete(position);
  }

  private dropUnreachable(): void {
    for (const job of [...this.jobs.values()].sort(byPosition)) {
      const reachable = this.canRun(job) && job.after.every((position) => this.jobs.has(position));
      if (!reachable && !this.running.has(job.position)) this.jobs.delete(job.position);
    }
  }
}

function byPosition(a: ParkedJob, b: ParkedJob): number {
  return a.position - b.position;
}
