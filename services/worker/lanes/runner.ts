import type { Deployment } from '../../../shared/deployment/deployment';
import type { OwnedLane } from '../../../shared/deployment/roster';
import type { QueuedRequest } from '../../../shared/jobs/job';
import { laneKeys, settledChannel } from '../../../shared/lanes/keys';
import type { Lane } from '../../../shared/lanes/lanes';
import type { Layout } from '../../../shared/lanes/layout';
import type { Lease } from '../../../shared/locks/lease';
import type { Logger } from '../../../shared/logs/logger';
import { describeError } from '../../../shared/logs/logger';
import { pause, unlessAborted } from '../../../shared/pacing/waits';
import type { Tenure } from '../batch/fence';
import { takeLane } from '../batch/fence';
import { Fenced, LanePaused, troubleOf } from '../batch/trouble';
import { isBreakerRefusal } from '../breakers';
import { LaneBreaker } from './breaker';
import { CrashWatch } from './crashes';
import { StillWaiting } from './crossing';
import type { Head } from './line';
import { Line } from './line';
import { Settler, UnknownOperation } from './settler';

const FIRST_REST_MS = 20;
const MAX_REST_MS = 500;
const PAUSED_REST_MS = 200;

/** The head that is being settled. It stays the same through retries. */
interface Stretch {
  head: Head;
  unsettled: QueuedRequest[];
}

function firstCopies(requests: QueuedRequest[]): QueuedRequest[] {
  const seen = new Set<string>();
  return requests.filter(({ id }) => !seen.has(id) && seen.add(id));
}

/** Works through one lane for as long as this worker holds its lock. */
export class LaneRunner {
  /** Resolves when the lane has been let go. */
  readonly finished: Promise<void>;
  /** The operation at the head, if this worker does not know it. */
  lacks?: string;
  private readonly stopping = new AbortController();
  private readonly log: Logger;
  private readonly line: Line;
  private readonly breaker: LaneBreaker;
  private readonly crashes: CrashWatch;
  private readonly settler: Settler;
  private tenure?: Tenure;
  private stretch?: Stretch;
  private lastComplaint?: string;

  constructor(
    private readonly deployment: Deployment,
    private readonly lane: Lane,
    layout: Layout,
    private readonly lease: Lease,
  ) {
    const { redis, settings } = deployment;
    const log = (this.log = deployment.log.child({ lane: lane.name }));
    const keys = laneKeys(settings.redisPrefix, lane.name);
    this.line = new Line(redis, keys, settledChannel(settings.redisPrefix, layout.deployment));
    const breaker = (this.breaker = new LaneBreaker(settings.batchTimeoutMs, log));
    const crashes = (this.crashes = new CrashWatch(redis, keys, deployment.presence.id));
    const stop = this.stopping.signal;
    const laneCount = layout.lanes;
    this.settler = new Settler({ deployment, lane, laneCount, breaker, crashes, log, stop });
    lease.signal.addEventListener('abort', () => this.stopping.abort());
    this.finished = this.run();
  }

  get report(): OwnedLane {
    return { breaker: this.breaker.state, blockedBy: this.settler.blocker };
  }

  /** Finishes the transaction in flight, then lets the lane go. */
  stop(): Promise<void> {
    this.stopping.abort();
    return this.finished;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    let failures = 0;
    while (!signal.aborted && this.lease.held) {
      try {
        await this.pass();
        failures = 0;
        this.lacks = this.lastComplaint = undefined;
      } catch (error) {
        if (error instanceof Fenced) {
          this.log.warn('Another worker has taken this lane');
          break;
        }
        await pause(this.restAfter(error, (failures += 1)), signal);
      }
    }
    if (this.lease.held) await this.crashes.acquit().catch(() => undefined);
    this.breaker.shutdown();
    await this.line.close().catch(() => undefined);
    await this.lease.release();
  }

  /** One step: take the lane, wait for work, or settle one batch. Any step may be repeated. */
  private async pass(): Promise<void> {
    const { db } = this.deployment;
    if (!this.tenure) {
      const tenure = await this.breaker.fire(() => takeLane(db, this.lane.name));
      await this.crashes.begin();
      this.tenure = tenure;
      this.log.debug({ epoch: tenure.epoch }, 'Lane taken');
    }
    if (this.stretch && this.lastComplaint) {
      this.stretch.head.condemned = await this.line.condemned();
    }
    const stretch = (this.stretch ??= await this.nextStretch());
    if (!stretch) return unlessAborted(this.line.untilWork(), this.stopping.signal);

    this.settler.condemn(stretch.head.condemned);
    const jobs = await this.settler.settleFront(this.tenure, stretch.unsettled);
    if (jobs.length === 0) return;
    if (jobs.length < stretch.unsettled.length) {
      await this.line.announce(jobs);
      stretch.unsettled = stretch.unsettled.slice(jobs.length);
      return;
    }
    // From here a failure leads back to reading the head, where settled jobs are skipped.
    this.stretch = undefined;
    await this.line.finish(stretch.head, jobs);
    await this.crashes.acquit();
  }

  private async nextStretch(): Promise<Stretch | undefined> {
    const head = await this.line.head();
    if (head.envelopeIds.length === 0) return undefined;
    this.settler.beginHead();
    return { head, unsettled: firstCopies(head.requests) };
  }

  private restAfter(error: unknown, failures: number): number {
    if (this.stopping.signal.aborted) return 0;
    if (error instanceof LanePaused) {
      this.settler.blocker = undefined;
      this.lastComplaint = 'paused';
      return PAUSED_REST_MS;
    }
    if (error instanceof UnknownOperation) this.lacks = error.operation;
    const trouble = troubleOf(error);
    if (trouble === 'race') {
      this.lastComplaint = 'race';
      return Math.random() * Math.min(FIRST_REST_MS * failures, MAX_REST_MS);
    }
    if (!isBreakerRefusal(error)) {
      const facts = this.settler.blocker ?? { error: describeError(error) };
      const complaint = JSON.stringify(facts);
      if (complaint !== this.lastComplaint) this.log.warn(facts, 'Lane delayed; retrying in place');
      this.lastComplaint = complaint;
    }
    // These have already waited.
    if (trouble === 'slow' || error instanceof StillWaiting) return 0;
    return Math.min(FIRST_REST_MS * 2 ** (failures - 1), MAX_REST_MS);
  }
}
