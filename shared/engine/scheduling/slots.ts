import type { Clock } from '../../platform/pacing/clock';

/** Most tries give up on a locked row this soon, since the slot does nothing else during the wait. */
const QUICK_LOCK_WAIT_MS = 20;
/**
 * Now and then one stuck job waits this long for a lock. If other programs keep queuing for a row, the row is
 * never free, and only a job that stays in their queue gets a turn.
 */
const PATIENT_LOCK_WAIT_MS = 2000;
/**
 * After a retry that failed, no retry starts for this long. So any number of stuck jobs cost other keys
 * little.
 */
const RETRY_REST_MS = 50;

/** A connection that one portion of transactions may use. */
export interface Slot {
  lockWaitMs: number;
  giveBack(stillStuck: boolean): void;
}

/**
 * Shares out the database connections that jobs from the waiting table may use. All types together share half
 * of the pool. A few more connections are only for types that are using none, so slow jobs of one type never
 * hold up another type. Stuck jobs have slots of their own, and the lanes keep the rest.
 */
export class Slots {
  private readonly shared: number;
  private readonly most: number;
  private readonly forRetries: number;
  private inUse = 0;
  private retrying = 0;
  private retryAt = 0;
  private patientAt = 0;

  constructor(
    poolSize: number,
    private readonly clock: Clock,
  ) {
    this.shared = Math.max(poolSize >> 1, 1);
    this.most = Math.max(poolSize - 3, Math.min(poolSize - 1, this.shared + 1), this.shared);
    this.forRetries = poolSize >= 10 ? 2 : 1;
  }

  /** How many more portions a type may start, given how many of its portions are under way. */
  freeFor(running: number): number {
    return Math.max(this.shared - this.inUse, Number(running === 0 && this.inUse < this.most));
  }

  /**
   * How many more retries a type may start, given how many it has under way. Slow jobs of another type may
   * have all the slots for retries, so a type that has no retry may borrow an ordinary slot.
   */
  freeForRetries(retrying: number): number {
    if (this.msUntilRetry > 0) return 0;
    return Math.max(
      this.forRetries - this.retrying,
      Number(retrying === 0 && this.inUse < this.most),
    );
  }

  get msUntilRetry(): number {
    return this.retryAt - this.clock.now();
  }

  take(): Slot {
    this.inUse += 1;
    return { lockWaitMs: QUICK_LOCK_WAIT_MS, giveBack: () => void (this.inUse -= 1) };
  }

  takeForRetry(): Slot {
    const isPatient = this.clock.now() >= this.patientAt;
    if (isPatient) this.patientAt = this.clock.now() + 2 * PATIENT_LOCK_WAIT_MS;
    const count = this.retrying < this.forRetries ? 'retrying' : 'inUse';
    this[count] += 1;
    return {
      lockWaitMs: isPatient ? PATIENT_LOCK_WAIT_MS : QUICK_LOCK_WAIT_MS,
      giveBack: (stillStuck) => {
        const now = this.clock.now();
        this[count] -= 1;
        if (stillStuck) this.retryAt = now + RETRY_REST_MS;
        // An erasure needs a moment in which no batch of the family is open. So a long wait that did not help
        // is followed by an equally long time with only short waits.
        if (isPatient) this.patientAt = stillStuck ? now + PATIENT_LOCK_WAIT_MS : now;
      },
    };
  }
}
