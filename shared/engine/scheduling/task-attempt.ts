import { describeError } from '../../platform/logs/logger';
import type { Attempted } from '../jobs/activity';
import { delayFollowUps } from '../operations/follow-ups';
import type { TaskTerms } from '../operations/task';
import type { Blame, Breaker } from './breaker';
import type { LaneJob, TaskResult, WaitingPorts } from './ports';
import { restAfter } from './retries';
import type { Run } from './run';

/**
 * After its time-out, an attempt gets this long to heed its signal. Then it counts as failed, even if its
 * code is still running.
 */
const GRACE_MS = 2000;
/** The longest that a thrown error can ask for with `retryAfterMs`. */
const MAX_RETRY_AFTER_MS = 3_600_000;

/** One call of a task's code, under its time limit and its lease. */
export class TaskAttempt {
  private timedOut = false;

  constructor(
    private readonly ports: Pick<WaitingPorts, 'table' | 'clock' | 'onAttempt'>,
    private readonly run: Run,
    private readonly terms: TaskTerms,
  ) {}

  /** Makes the attempt and notes the result on the run. Never rejects. */
  async make(job: LaneJob, breaker: Breaker): Promise<void> {
    const { run } = this;
    const isProbe = breaker.state !== 'closed';
    // The breaker should open only if the service that the task calls is down. A key that keeps failing may
    // just have bad data, so each key counts as one cause, and a failed retry does not count.
    const blame = (): Blame =>
      run.isRetry || this.wasCutOff ? 'unsure' : { cause: job.keys[0] ?? job.id };
    let result: Attempted['result'];
    try {
      result = this.accept(job, await breaker.guard(() => this.call(job, isProbe), blame));
    } catch (error) {
      // Keylane's own breaker has turned the attempt away.
      if (!run.hasStarted) return;
      result = this.wasCutOff ? 'abandoned' : 'failed';
      if (run.stopWith) run.end({ job, ending: run.stopWith, withdrawn: true });
      else if (!this.wasCutOff) this.fail(job, error);
    }
    this.ports.onAttempt({ type: job.type, result, waitedMs: run.first.waitedMs ?? 0 });
  }

  /** The attempt was stopped by a withdrawal, a shutdown or a lost claim, so its error is not a failure. */
  private get wasCutOff(): boolean {
    return this.run.isAborted && !this.timedOut;
  }

  /** An outcome stands even after an abort, since the work has been done. */
  private accept(job: LaneJob, { outcome, followUps }: TaskResult): Attempted['result'] {
    const { run } = this;
    if (outcome.status === 'deferred') {
      run.putOff(job, { restMs: outcome.ms, restsAll: outcome.all });
      return 'deferred';
    }
    if (run.stopWith) delayFollowUps(followUps);
    run.end({ job, ending: outcome, followUps });
    return 'ended';
  }

  private fail(job: LaneJob, thrown: unknown): void {
    const { run, terms } = this;
    const error = this.timedOut ? this.timeoutError : describeError(thrown);
    const failures = run.first.tries + 1;
    if (failures >= terms.attempts) return run.end({ job, ending: { status: 'failed', error } });
    const askedMs = Number((Object(thrown) as { retryAfterMs?: unknown }).retryAfterMs) || 0;
    const restMs = restAfter(failures, terms, this.ports.clock);
    run.putOff(job, {
      error,
      failed: true,
      restMs: Math.max(restMs, Math.min(askedMs, MAX_RETRY_AFTER_MS)),
    });
  }

  private call(job: LaneJob, isProbe: boolean): Promise<TaskResult> {
    const { run } = this;
    run.hasStarted = true;
    const attempt = {
      attempt: run.first.tries + 1,
      isProbe,
      getSignal: (): AbortSignal => run.signal,
    };
    return new Promise((resolve, reject) => {
      const stopWatching = this.watch(() => reject(new Error(this.timeoutError)));
      void this.ports.table.runTask(job, attempt).then(resolve, reject).finally(stopWatching);
    });
  }

  /**
   * Aborts the run when its lease or its time limit runs out. Calls `giveUp` if the attempt has still not
   * ended `GRACE_MS` after the time limit. Gives a function that ends the watch.
   */
  private watch(giveUp: () => void): () => void {
    const { run } = this;
    const { clock } = this.ports;
    const timeoutAt = clock.now() + this.terms.timeoutMs;
    let cancel: () => void;
    const look = (): void => {
      const now = clock.now();
      if (now >= run.claimedUntil) run.lose('This worker could not renew its claim on the task');
      if (now < timeoutAt) {
        cancel = clock.after(
          Math.min(timeoutAt, run.isAborted ? Infinity : run.claimedUntil) - now,
          look,
        );
        return;
      }
      this.timedOut = true;
      run.abort(this.timeoutError, 'TimeoutError');
      cancel = clock.after(GRACE_MS, giveUp);
    };
    look();
    return () => cancel();
  }

  private get timeoutError(): string {
    return `The task took longer than its timeoutMs of ${this.terms.timeoutMs} ms`;
  }
}
