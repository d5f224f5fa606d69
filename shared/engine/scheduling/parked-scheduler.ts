import { Alarm } from './alarm';
import type { Holdings } from './holdings';
import { ParkedRunner } from './parked-runner';
import type { LaneJob, ParkedJob, Ports } from './ports';
import { errorByAdmin, FIRST_LOCK_WAIT_MS, retryLockWaitMs } from './retries';
import type { TaskScheduler } from './task-scheduler';
import { ParkedWindow } from './window';

/** The scan finds what other workers parked or left. What this one parks is read at once. */
const SCAN_EVERY_MS = { empty: 1000, inUse: 250 };
const KEYS_PER_SCAN = 1000;
/** Each job that ends asks for a read, and a read costs as much as a job. */
const BUSY_READ_EVERY_MS = 25;
/** Between retries of stuck jobs, so that any number of them cost other keys little. */
const RETRY_REST_MS = 50;
/** A lane stands still this long, this often, so that a key which is nearly drained can leave parking. */
const CATCH_UP = { waitMs: 50, everyMs: 500 };

export interface ParkedLimits {
  batchSize: number;
  /** Transactions at once. A retry of a stuck job may come on top. */
  concurrency: number;
}

/** Runs a family's parked jobs: in order on each key, and different keys at once. */
export class ParkedScheduler {
  readonly inFlight = new Set<Promise<void>>();
  /** When the last whole scan began. */
  scannedFrom = -Infinity;
  /** Whether the last scan found any parked key. */
  inUse = false;
  private readonly window: ParkedWindow;
  private readonly catchUp: Alarm;
  private readonly failRequestLanes = new Set<string>();
  private readonly drainedKeys = new Set<string>();
  private readonly runner: ParkedRunner;
  private scan = { after: '', startedAt: 0, nextAt: 0 };
  private retryAt = Infinity;
  private catchUpAt = 0;
  private reading = false;
  private lastReadAt = -Infinity;
  /** How many of the batches in flight are retries. */
  private retries = 0;

  constructor(
    private readonly ports: Ports,
    private readonly limits: ParkedLimits,
    private readonly holdings: Holdings,
    private readonly alarm: Alarm,
    private readonly tasks: Pick<TaskScheduler, 'offer' | 'has'>,
  ) {
    const { operations, clock } = ports;
    const canRun = (job: LaneJob): boolean =>
      !holdings.paused.has(job.lane) &&
      !holdings.reopened.has(job.lane) &&
      operations.has(job.type) &&
      !operations.taskOf(job);
    this.window = new ParkedWindow(limits.batchSize, (job) => operations.ledgerOf(job), canRun);
    this.runner = new ParkedRunner(ports, holdings, this.window);
    this.catchUp = new Alarm(clock);
  }

  get isIdle(): boolean {
    return this.window.isEmpty && !this.reading && this.inFlight.size === 0;
  }

  consider(keys: string[]): void {
    const unknown = keys.filter((key) => !this.tasks.has(key));
    this.window.consider(unknown);
    if (unknown.length > 0) this.alarm.ring();
  }

  narrow(): void {
    this.window.narrow();
  }

  rescan(): void {
    this.scan = { after: '', startedAt: 0, nextAt: 0 };
    this.alarm.ring();
  }

  noteFailRequests(lane: string): void {
    this.failRequestLanes.add(lane);
  }

  /**
   * Under steady load new jobs would be parked behind the draining ones for ever. This holds the
   * lanes back for a moment, and gives the keys that have then left parking.
   */
  async letCatchUp(): Promise<string[]> {
    const { clock } = this.ports;
    if (this.drainedKeys.size === 0 || clock.now() < this.catchUpAt) return [];
    const giveUpAt = clock.now() + CATCH_UP.waitMs;
    while (this.isDraining && clock.now() < giveUpAt)
      await this.catchUp.sleep(giveUpAt - clock.now());
    const drained = this.isDraining ? [] : [...this.drainedKeys];
    this.drainedKeys.clear();
    this.catchUpAt = clock.now() + CATCH_UP.everyMs;
    return drained;
  }

  /** Starts what can be started. Gives how long to rest. */
  async pass(): Promise<number> {
    const { outage } = this.runner;
    this.runner.outage = undefined;
    if (outage) throw outage.error;
    const { clock } = this.ports;
    if (clock.now() >= this.scan.nextAt || this.holdings.reopened.size > 0) await this.scanKeys();
    if (clock.now() >= this.retryAt && this.mayRetry) await this.retryStuck();
    const readAt = this.window.isBusy ? this.lastReadAt + BUSY_READ_EVERY_MS : -Infinity;
    const readLater = clock.now() < readAt;
    const read = this.room > 0 && !readLater && (await this.readCandidates());
    while (this.room > 0) {
      const batch = this.window.take(this.holdings.careful ? 1 : undefined);
      if (batch.length === 0) break;
      this.start(batch, FIRST_LOCK_WAIT_MS);
    }
    if (read) return 0;
    this.catchUp.ring();
    const retryAt = this.mayRetry ? this.retryAt : Infinity;
    return Math.min(this.scan.nextAt, retryAt, readLater ? readAt : Infinity) - clock.now();
  }

  private get isDraining(): boolean {
    return this.reading || this.window.hasBatchedJobs;
  }

  private get room(): number {
    if (this.holdings.careful) return 1 - this.inFlight.size;
    return this.limits.concurrency + Math.min(this.retries, 1) - this.inFlight.size;
  }

  private get mayRetry(): boolean {
    return this.room > 0 || (this.retries === 0 && !this.holdings.careful);
  }

  private async scanKeys(): Promise<void> {
    const { jobs, clock } = this.ports;
    const { scan } = this;
    const reopened = [...this.holdings.reopened];
    for (const lane of reopened) this.noteFailRequests(lane);
    await this.serveFailRequests();
    for (const lane of reopened) this.holdings.reopened.delete(lane);
    if (scan.after === '') scan.startedAt = clock.now();
    const keys = await jobs.scanParkedKeys(scan.after, KEYS_PER_SCAN);
    this.inUse = keys.length > 0 || scan.after !== '';
    scan.after = keys[KEYS_PER_SCAN - 1] ?? '';
    scan.nextAt = clock.now() + (this.inUse ? SCAN_EVERY_MS.inUse : SCAN_EVERY_MS.empty);
    if (scan.after === '') this.scannedFrom = scan.startedAt;
    if (this.inUse && this.retryAt === Infinity) this.retryAt = 0;
    this.window.consider(keys.filter((key) => !this.tasks.has(key)));
  }

  private async readCandidates(): Promise<boolean> {
    const next = this.window.nextRead();
    if (!next) return false;
    this.reading = true;
    this.lastReadAt = this.ports.clock.now();
    try {
      const jobs = await this.ports.jobs.readParked(next.keys, next.linked, this.holdings.filter);
      this.window.add(jobs.filter((job) => !this.handOverTask(job)));
    } finally {
      this.reading = false;
    }
    return true;
  }

  /** Tasks stay out of the window, so that slow ones cannot fill it. */
  private handOverTask(job: ParkedJob): boolean {
    const terms = this.ports.operations.taskOf(job);
    if (terms && job.after.length === 0 && this.ports.operations.knows(job))
      this.tasks.offer(job, terms);
    return terms !== undefined;
  }

  private async retryStuck(): Promise<void> {
    const { jobs, clock } = this.ports;
    this.retryAt = Infinity;
    const { job, count } = await jobs.readStuck(this.holdings.filter, [...this.window.running]);
    const lockWaitMs = retryLockWaitMs(count);
    if (count > 0) this.retryAt = clock.now() + RETRY_REST_MS + (job ? lockWaitMs : 0);
    if (!job || this.window.running.has(job.position) || this.handOverTask(job)) return;
    this.window.takeAlone(job);
    this.start([job], lockWaitMs);
  }

  /** A request is dropped once its job is neither in its lane nor parked. */
  private async serveFailRequests(): Promise<void> {
    const { queues, jobs } = this.ports;
    for (const lane of [...this.failRequestLanes]) {
      this.failRequestLanes.delete(lane);
      const ids = await queues.failRequestsOutside(lane);
      const parked = await jobs.findParked(ids);
      const others = ids.filter((id) => !parked.some((job) => job.id === id));
      // They have ended, unless they are scheduled.
      if (others.length > 0) await jobs.withdraw(others, errorByAdmin());
      await queues.dropFailRequests(lane, others);
      for (const job of parked) {
        if (job.task || this.ports.operations.taskOf(job)) {
          await jobs.withdraw([job.id], errorByAdmin(job.error));
          continue;
        }
        this.runner.toFail.add(job.id);
        if (this.window.running.has(job.position)) continue;
        this.window.takeAlone(job);
        await this.runner.run([job], FIRST_LOCK_WAIT_MS, errorByAdmin(job.error));
      }
    }
  }

  private start(batch: ParkedJob[], lockWaitMs: number): void {
    const { clock, operations } = this.ports;
    const first = batch[0] as ParkedJob;
    const isRetry = first.tries > 0;
    this.retries += Number(isRetry);
    const running = this.runner.run(batch, lockWaitMs).then((ending) => {
      this.inFlight.delete(running);
      this.retries -= Number(isRetry);
      // What freed one stuck job may have freed the others.
      if (isRetry) this.retryAt = ending === 'ended' ? 0 : clock.now() + RETRY_REST_MS;
      else if (ending === 'stuck')
        this.retryAt = Math.min(this.retryAt, clock.now() + RETRY_REST_MS);
      if (ending === 'ended' && operations.ledgerOf(first)) {
        for (const key of batch.flatMap(({ keys }) => keys)) this.drainedKeys.add(key);
      }
      this.alarm.ring();
    });
    this.inFlight.add(running);
  }
}
