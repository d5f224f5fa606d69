import type { Logger } from '../../platform/logs/logger';
import { describeError } from '../../platform/logs/logger';
import type { Presence } from '../membership/presence';
import { Breaker, isBreakerRefusal } from '../scheduling/breaker';
import { BatchError } from '../scheduling/ports';

const OUTAGES_TO_OPEN = 3;

/** The breaker between one scheduler and PostgreSQL. Only outages open it, and never the error of a job. */
export class DatabaseGuard {
  readonly breaker: Breaker;
  private lastError?: string;

  /** `delayed` is the message that is logged during an outage. */
  constructor(
    private readonly presence: Presence,
    private readonly log: Logger,
    private readonly delayed: string,
  ) {
    this.breaker = new Breaker(OUTAGES_TO_OPEN, (state) => {
      if (state === 'open') log.warn('Breaker opened');
      if (state === 'closed') log.info('Breaker closed');
    });
  }

  readonly guard = async <T>(step: () => Promise<T>): Promise<T> => {
    this.presence.assertFit();
    return this.breaker.guard(step, (error) =>
      error instanceof BatchError ? 'none' : { cause: Symbol() },
    );
  };

  /** Logs an outage once, however often it is met. With no error, the outage is over. */
  readonly note = (thrown?: unknown): void => {
    if (isBreakerRefusal(thrown)) return;
    const error = thrown === undefined ? undefined : describeError(thrown);
    if (error && error !== this.lastError) this.log.warn({ error }, this.delayed);
    this.lastError = error;
  };
}
