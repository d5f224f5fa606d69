import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { JobEnding } from '../../../shared/engine/operations/operation';
import { retryLater, succeed } from '../../../shared/engine/operations/outcome';
import type { Submission } from '../../../shared/engine/operations/submission';
import { defaultFamily } from '../../../shared/engine/routing/lanes';
import type { Attempt, TaskResult } from '../../../shared/engine/scheduling/ports';
import { BatchError } from '../../../shared/engine/scheduling/ports';
import type { Call, History } from '../history';
import { routeOf, scriptOf } from '../jobs';
import type { Process } from '../world/process';
import { OPERATIONS, requestOf } from './operations';

const SUCCEEDED = succeed();
export const THREW = 'The code threw';

/** The operations' own code in one worker. It does what each job's script says. */
export class UserCode {
  constructor(
    private readonly process: Process,
    private readonly history: History,
    private readonly killWorker: (jobId: string) => void,
  ) {}

  /** Jobs of one ledger, or one job with a handler. An error in a ledger spoils the whole batch. */
  async decide(jobs: QueuedRequest[], limitMs: number): Promise<JobEnding[]> {
    const takesMs = jobs.reduce((sum, job) => sum + (scriptOf(job).takesMs ?? 0), 0);
    if (takesMs > 0) await this.process.sleep(Math.min(takesMs, limitMs));
    if (takesMs > limitMs) throw new BatchError('timeout', 'The job took too long');
    const killer = jobs.find((job) => scriptOf(job).kills);
    if (killer) return this.die(killer);
    const thrower = jobs.find((job) => this.countRun(job) <= (scriptOf(job).failures ?? 0));
    if (thrower && OPERATIONS[thrower.type]?.ledger) throw new BatchError('defect', THREW);
    return jobs.map(() => (thrower ? { status: 'failed', error: THREW } : SUCCEEDED));
  }

  /** Gives the ids of the jobs for which it failed. */
  afterCommit(jobs: QueuedRequest[]): string[] {
    const due = jobs.filter(({ type }) => OPERATIONS[type]?.afterCommit);
    const fails = (job: QueuedRequest): boolean =>
      this.process.now() < (scriptOf(job).afterCommitFailsUntil ?? 0);
    // One call takes all the jobs of a type.
    const failing = due.filter(({ type }) => due.some((job) => job.type === type && fails(job)));
    for (const job of due) if (!failing.includes(job)) this.history.finished.add(job.id);
    return failing.map(({ id }) => id);
  }

  async runTask(job: QueuedRequest, { attempt, getSignal }: Attempt): Promise<TaskResult> {
    const { process } = this;
    const { kills, defers, failures = 0, failsUntil = 0 } = scriptOf(job);
    const startedAt = process.now();
    const call: Call = { job, process, attempt, startedAt, stoppedAt: Infinity, endedAt: Infinity };
    const runs = this.countRun(job);
    process.world.note(() => `${process.name} calls ${job.id}`);
    this.history.calls.push(call);
    await this.work(call, getSignal());
    if (kills) return this.die(job);
    call.endedAt = process.now();
    call.stoppedAt = Math.min(call.stoppedAt, call.endedAt);
    if (runs <= failures || startedAt < failsUntil) call.result ??= 'failed';
    call.result ??= defers && runs === failures + 1 ? 'deferred' : 'succeeded';
    if (call.result === 'succeeded') return { outcome: SUCCEEDED, followUps: [] };
    if (call.result !== 'deferred' || !defers) throw new Error(THREW);
    return { outcome: retryLater(defers.ms, { all: defers.all }), followUps: [] };
  }

  /** Each call enqueues a refund with a new id, so a call that is stored twice shows. */
  runNotice({ id, notice }: QueuedRequest): Submission[] {
    const { jobId, keys } = notice as NonNullable<QueuedRequest['notice']>;
    const refundId = `refund-${this.countRun({ id })}:${jobId}`;
    const request = requestOf(refundId, 'refund', { keys, refunds: jobId });
    return [{ request, family: defaultFamily, route: routeOf(request), urgent: false, size: 0 }];
  }

  /** Ends when the task's time has passed, or when the signal fires unless the task ignores that. */
  private work(call: Call, signal: AbortSignal): Promise<void> {
    const { process } = this;
    const { takesMs = 0, ignoresSignal } = scriptOf(call.job);
    return new Promise((resolve) => {
      process.after(takesMs, resolve);
      signal.onabort = () => {
        if (call.result) return;
        const isLate = (signal.reason as Error).name === 'TimeoutError';
        call.stoppedAt = process.now();
        if (ignoresSignal) return;
        call.result = isLate ? 'failed' : 'abandoned';
        resolve();
      };
    });
  }

  private countRun({ id }: { id: string }): number {
    const runs = (this.history.runs.get(id) ?? 0) + 1;
    this.history.runs.set(id, runs);
    return runs;
  }

  private die({ id }: QueuedRequest): Promise<never> {
    this.killWorker(id);
    return new Promise(() => undefined);
  }
}
