import { describeError } from '../../platform/logs/logger';
import type { TaskTerms } from '../operations/task';
import type { ClaimedTask, Ports, Renewal, TaskReport } from './ports';
import { errorAfterDeaths, SUSPECT_AFTER_DEATHS, taskRestMs } from './retries';

/** After its time-out, an attempt is waited for this long. Then its key goes on without it. */
const GRACE_MS = 2000;
/** A task is told to stop with this share of its lease left, before another worker may start it. */
const LEASE_MARGIN = 0.2;

/** One claim on a task, from the claim until it is reported. */
export class TaskAttempt {
  readonly isSuspect: boolean;
  private readonly aborting = new AbortController();
  private heldUntil = 0;
  private timedOut = false;

  /** `claimedAt` is from before the claim was sent, so the lease lasts at least as long as it seems. */
  constructor(
    private readonly ports: Pick<Ports, 'tasks' | 'clock'>,
    readonly task: ClaimedTask,
    private readonly terms: TaskTerms,
    readonly claimedAt: number,
  ) {
    this.isSuspect = task.deaths >= SUSPECT_AFTER_DEATHS;
    this.noteRenewal(claimedAt, { leftMs: ports.tasks.leaseMs, mustStop: task.mustNotRun });
  }

  /** Without a renewal, the claim is lost. */
  noteRenewal(askedAt: number, renewal?: Omit<Renewal, 'id'>): void {
    if (!renewal) return this.abort('This worker has lost the task');
    this.heldUntil = askedAt + renewal.leftMs - this.ports.tasks.leaseMs * LEASE_MARGIN;
    if (renewal.mustStop) this.abort('The job was cancelled, or has expired');
  }

  abort(why: string, name = 'AbortError'): void {
    this.aborting.abort(new DOMException(why, name));
  }

  /** Never rejects. */
  async run(): Promise<TaskReport> {
    const { task, ports } = this;
    if (this.aborting.signal.aborted || ports.clock.now() >= this.heldUntil) return { task };
    const error = errorAfterDeaths(task.deaths, SUSPECT_AFTER_DEATHS);
    if (error) return { task, ending: { status: 'failed', error } };
    return (await ports.tasks.guard(task.type, () => this.runInTime())) ?? { task };
  }

  private runInTime(): Promise<TaskReport> {
    const { task, ports } = this;
    return new Promise((resolve) => {
      const stopWatching = this.watch(() => resolve(this.afterError(undefined)));
      void ports.tasks
        .run(task, this.aborting.signal)
        .then(
          // An outcome stands even after an abort, since the work has been done.
          (ended) => resolve({ task, ...ended }),
          (error) => resolve(this.afterError(error)),
        )
        .finally(stopWatching);
    });
  }

  /** Aborts when the lease or the time runs out. Gives what ends the watch. */
  private watch(giveUp: () => void): () => void {
    const { clock } = this.ports;
    const timeoutAt = clock.now() + this.terms.timeoutMs;
    let cancel: () => void;
    const look = (): void => {
      const now = clock.now();
      if (now >= this.heldUntil) this.abort('This worker could not renew its claim on the task');
      const { aborted } = this.aborting.signal;
      if (now < timeoutAt) {
        cancel = clock.after(Math.min(timeoutAt, aborted ? Infinity : this.heldUntil) - now, look);
        return;
      }
      this.timedOut = true;
      this.abort(this.timeoutError, 'TimeoutError');
      cancel = clock.after(GRACE_MS, giveUp);
    };
    look();
    return () => cancel();
  }

  private get timeoutError(): string {
    return `The task took longer than its timeoutMs of ${this.terms.timeoutMs} ms`;
  }

  private afterError(thrown: unknown): TaskReport {
    const { task, terms, timedOut } = this;
    if (this.aborting.signal.aborted && !timedOut) return { task };
    const error = timedOut ? this.timeoutError : describeError(thrown);
    const failures = task.tries + 1;
    if (failures >= terms.attempts) return { task, ending: { status: 'failed', error } };
    return { task, retry: { error, inMs: taskRestMs(terms.backoffMs, failures) } };
  }
}
