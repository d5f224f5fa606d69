import { describeError } from '../../platform/logs/logger';
import type { Attempted } from '../jobs/activity';
import { delayFollowUps } from '../operations/follow-ups';
import type { TaskTerms } from '../operations/task';
import type { Blame, Breaker } from './breaker';
import type { LaneJob, TaskResult, WaitingPorts } from './ports';
import { restAfter } from './retries';
import type { Portion } from './portion';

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
    private readonly portion: Portion,
    private readonly terms: TaskTerms,
  ) {}

  /** Makes the attempt and notes the result on the portion. Never rejects. */
  async make(job: LaneJob, breaker: Breaker): Promise<void> {
    const { portion } = this;
    const isProbe = breaker.state !== 'closed';
    // The breaker should open only if the service that the task calls is down. A key that keeps failing may
    // just have bad data, so each key counts as one cause, and a failed retry does not count.
    const blame = (): Blame =>
      portion.isRetry || this.wasCutOff ? 'unsure' : { cause: job.keys[0] ?? job.id };
    let result: Attempted['result'];
    try {
      result = this.accept(job, await breaker.guard(() => this.call(job, isProbe), blame));
    } catch (error) {
      // Keylane's own breaker has turned the attempt away.
      if (!portion.hasStarted) return;
      result = this.wasCutOff ? 'abandoned' : 'failed';
      if (portion.stopWith) portion.end({ job, ending: portion.stopWith, withdrawn: true });
      else if (!this.wasCutOff) this.fail(job, error);
    }
    this.ports.onAttempt({ type: job.type, result, waitedMs: portion.first.waitedMs ?? 0 });
  }

  /** The attempt was stopped by a withdrawal, a shutdown or a lost claim, so its error is not a failure. */
  private get wasCutOff(): boolean {
    return this.portion.isAborted && !this.timedOut;
  }

  /** An outcome stands even after an abort, since the work has been done. */
  private accept(job: LaneJob, { outcome, followUps }: TaskResult): Attempted['result'] {
    const { portion } = this;
    if (outcome.status === 'deferred') {
      portion.putOff(job, { restMs: outcome.ms, restsAll: outcome.all });
      return 'deferred';
    }
    if (portion.stopWith) delayFollowUps(followUps);
    portion.end({ job, ending: outcome, followUps });
    return 'ended';
  }

  private fail(job: LaneJob, thrown: unknown): void {
    const { portion, terms } = this;
    const error = this.timedOut ? this.timeoutError : describeError(thrown);
    const failures = portion.first.tries + 1;
    if (failures >= terms.attempts)
      return portion.end({ job, ending: { status: 'failed', error } });
    const askedMs = Number((Object(thrown) as { retryAfterMs?: unknown }).retryAfterMs) || 0;
    const restMs = restAfter(failures, terms, this.ports.clock);
    portion.putOff(job, {
      error,
      failed: true,
      restMs: Math.max(restMs, Math.min(askedMs, MAX_RETRY_AFTER_MS)),
    });
  }

  private call(job: LaneJob, isProbe: boolean): Promise<TaskResult> {
    const { portion } = this;
    portion.hasStarted = true;
    const attempt = {
      attempt: portion.first.tries + 1,
      isProbe,
      getSignal: (): AbortSignal => portion.signal,
    };
    return new Promise((resolve, reject) => {
      const stopWatching = this.watch(() => reject(new Error(this.timeoutError)));
      void this.ports.table.runTask(job, attempt).then(resolve, reject).finally(stopWatching);
    });
  }

  /**
   * Aborts the portion when its lease or its time limit runs out. Calls `giveUp` if the attempt has still not
   * ended `GRACE_MS` after the time limit. Gives a function that ends the watch.
   */
  private watch(giveUp: () => void): () => void {
    const { portion } = this;
    const { clock } = this.ports;
    const timeoutAt = clock.now() + this.terms.timeoutMs;
    let cancel: () => void;
    const look = (): void => {
      const now = clock.now();
      if (now >= portion.claimedUntil)
        portion.lose('This worker could not renew its claim on the task');
      if (now < timeoutAt) {
        cancel = clock.after(
          Math.min(timeoutAt, portion.isAborted ? Infinity : portion.claimedUntil) - now,
          look,
        );
        return;
      }
      this.timedOut = true;
      portion.abort(this.timeoutError, 'TimeoutError');
      cancel = clock.after(GRACE_MS, giveUp);
    };
    look();
    return () => cancel();
  }

  private get timeoutError(): string {
    return `The task took longer than its timeoutMs of ${this.terms.timeoutMs} ms`;
  }
}
