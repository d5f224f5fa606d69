import CircuitBreaker from 'opossum';
import type { Logger } from '../../platform/logs/logger';
import { openAfterFailuresInARow } from '../../platform/pacing/breakers';
import type { TaskReport } from '../scheduling/ports';

const FAILURES_TO_OPEN = 10;
const PROBE_AFTER_MS = 1000;

type Attempt = () => Promise<TaskReport>;

/** Spares a callee that is down, and the attempts of the tasks that wait for it. */
export class TaskBreaker {
  private readonly breaker: CircuitBreaker<[() => Promise<void>]>;
  private lastFailedKey?: string;

  constructor(log: Logger) {
    this.breaker = new CircuitBreaker((step: () => Promise<void>) => step(), {
      // An attempt has its own.
      timeout: false,
      resetTimeout: PROBE_AFTER_MS,
      // By rate, a few keys that keep failing would stop all the others.
      errorThresholdPercentage: Infinity,
      rollingPercentilesEnabled: false,
      enableSnapshots: false,
    });
    openAfterFailuresInARow(this.breaker, FAILURES_TO_OPEN, () => log.warn('Task breaker opened'));
    this.breaker.on('close', () => log.info('Task breaker closed'));
  }

  get allowance(): number {
    return this.breaker.closed ? Infinity : Number(this.breaker.pendingClose);
  }

  /** Undefined if it turns the attempt away. */
  async guard(attempt: Attempt): Promise<TaskReport | undefined> {
    let report: TaskReport | undefined;
    const step = async (): Promise<void> => {
      report = await attempt();
      if (!report.retry && report.ending?.status !== 'failed') return;
      const [key] = report.task.keys;
      // One key that fails again and again says nothing of the callee.
      if (this.breaker.closed && key === this.lastFailedKey) return;
      this.lastFailedKey = key;
      throw new Error('The attempt failed');
    };
    await this.breaker.fire(step).catch(() => undefined);
    return report;
  }

  shutdown(): void {
    this.breaker.shutdown();
  }
}
