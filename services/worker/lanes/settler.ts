import type { Deployment } from '../../../shared/deployment/deployment';
import type { Blocker } from '../../../shared/deployment/roster';
import type { FinalJob, QueuedRequest } from '../../../shared/jobs/job';
import { viewOf } from '../../../shared/jobs/records';
import type { Lane } from '../../../shared/lanes/lanes';
import type { Logger } from '../../../shared/logs/logger';
import { describeError } from '../../../shared/logs/logger';
import { unlessAborted } from '../../../shared/pacing/waits';
import type { Tenure } from '../batch/fence';
import { withRealKeys } from '../batch/keys';
import type { Settlement } from '../batch/settle';
import { settle } from '../batch/settle';
import { BatchSize } from '../batch/size';
import { LanePaused, troubleOf } from '../batch/trouble';
import type { LaneBreaker } from './breaker';
import { isBreakerRefusal } from '../breakers';
import type { CrashWatch } from './crashes';
import { DEATHS_BEFORE_FAILING } from './crashes';
import { Crossing } from './crossing';

/** The job at the head names an operation that this worker does not have. */
export class UnknownOperation extends Error {
  constructor(readonly operation: string) {
    super(`No worker that owns this lane knows the operation ${operation}`);
  }
}

export interface SettlerParts {
  deployment: Deployment;
  lane: Lane;
  laneCount: number;
  breaker: LaneBreaker;
  crashes: CrashWatch;
  log: Logger;
  stop: AbortSignal;
}

/** Settles the front of a lane's line, one transaction a call, and narrows down what it cannot. */
export class Settler {
  /** The job that the last failed attempt began with. */
  blocker?: Blocker;
  /** Job id to the error it will be recorded with. */
  private readonly doomed = new Map<string, string>();
  private readonly size: BatchSize;
  private readonly crossing?: Crossing;
  private threwAlone?: string;

  constructor(private readonly parts: SettlerParts) {
    const { deployment, lane, laneCount } = parts;
    this.size = new BatchSize(deployment.settings.batchSize);
    if (lane.crossing) this.crossing = new Crossing(deployment, lane.family, laneCount);
  }

  beginHead(): void {
    this.doomed.clear();
    this.crossing?.forgetMarks();
  }

  condemn(jobIds: string[]): void {
    for (const id of jobIds) this.doomed.set(id, 'Failed by an administrator');
  }

  /** Gives the final form of some first jobs of `line`: none, if it only narrowed down a defect. */
  async settleFront(tenure: Tenure, line: QueuedRequest[]): Promise<FinalJob[]> {
    const { deployment, crashes, lane } = this.parts;
    const first = line[0] as QueuedRequest;
    let batch = this.size.cut(crashes.careful ? [first] : line, ({ id, type }) =>
      this.doomed.has(id) ? 'skip' : deployment.operations.get(type),
    );
    // A job that an admin failed must not wait for whatever blocks those behind it.
    if (this.doomed.has(first.id)) batch = [first];
    const startedAt = performance.now();
    try {
      if (batch.length === 0) throw new UnknownOperation(first.type);
      batch = await this.resolve(batch);
      const { decided, repeats } = await this.commit(tenure, batch);
      this.size.succeeded();
      const jobs = decided.map(viewOf);
      const durationMs = performance.now() - startedAt;
      deployment.activity.emit('settled', { lane: lane.name, jobs, durationMs });
      this.logDecisions(jobs);
      const all = [...repeats.map(viewOf), ...jobs];
      await this.runAfterCommit(all);
      this.blocker = undefined;
      return all;
    } catch (error) {
      if (isBreakerRefusal(error) || error instanceof LanePaused) throw error;
      const key = (batch[0] ?? first).keys[0] as string;
      // Whatever the trouble, one job may be its cause, and those before it need not wait.
      if (batch.length > 0) this.size.failed(batch.length);
      if (troubleOf(error) === 'defect' && !this.doomed.has(first.id)) {
        if (batch.length === 1) this.suspect(first.id, error);
        return [];
      }
      // While halving goes on, the first job may be an innocent one.
      const narrowing = batch.length > 1;
      this.blocker = narrowing ? undefined : { jobId: first.id, key, error: describeError(error) };
      throw error;
    }
  }

  /** Twice alone, so that a passing fault which looks like a defect fails nobody. */
  private suspect(jobId: string, error: unknown): void {
    if (this.threwAlone === jobId) this.doomed.set(jobId, describeError(error));
    this.threwAlone = jobId;
  }

  private async resolve(batch: QueuedRequest[]): Promise<QueuedRequest[]> {
    const { deployment, breaker } = this.parts;
    const unresolved = batch.some(
      ({ type }) => deployment.operations.get(type)?.resolveKeys !== undefined,
    );
    const resolved = unresolved
      ? await breaker.fire(() => withRealKeys(deployment, batch, this.doomed))
      : batch;
    return this.crossing?.fit(resolved) ?? resolved;
  }

  private commit(tenure: Tenure, requests: QueuedRequest[]): Promise<Settlement> {
    const { deployment, breaker, crashes, lane, laneCount, stop } = this.parts;
    const { doomed } = this;
    const batch = { tenure, family: lane.family, laneCount, requests, doomed };
    const transact = (): Promise<Settlement> =>
      breaker.fire((abandoned) =>
        deployment.db.transaction(
          (trx) => unlessAborted(settle(trx, deployment, batch), abandoned),
          {
            // Whatever the database's default: reads must see what committed before the locks came.
            isolationLevel: 'read committed',
          },
        ),
      );
    const { id } = requests[0] as QueuedRequest;
    const watched = (): Promise<Settlement> =>
      crashes.observe(id, stop, (deaths) => {
        if (deaths >= DEATHS_BEFORE_FAILING) doomed.set(id, `The job killed ${deaths} workers`);
        return transact();
      });
    const run = crashes.careful ? watched : transact;
    if (!this.crossing) return run();
    const running = requests.filter((request) => !doomed.has(request.id));
    return this.crossing.enter([...new Set(running.flatMap(({ keys }) => keys))], stop, run);
  }

  private async runAfterCommit(jobs: FinalJob[]): Promise<void> {
    for (const type of new Set(jobs.map((job) => job.type))) {
      const operation = this.parts.deployment.operations.get(type);
      await operation?.afterCommit?.(jobs.filter((j) => j.type === type && !this.doomed.has(j.id)));
    }
  }

  private logDecisions(jobs: FinalJob[]): void {
    const { log } = this.parts;
    const verbose = log.isLevelEnabled('debug');
    for (const job of jobs) {
      const { id: jobId, type, key, status } = job;
      if (status === 'failed') log.error({ jobId, type, key, error: job.error }, 'Job failed');
      else if (verbose) log.debug({ jobId, type, key, status }, 'Job settled');
    }
  }
}
