import { LockLostError } from './errors';
import type { Quorum } from './quorum';

/** What the holder of a lock can see. */
export interface HeldLock {
  /** Fires when the lock is lost. */
  readonly signal: AbortSignal;
  /** Higher than that of every earlier holder. */
  readonly token: number;
}

export interface Grant {
  keys: string[];
  holder: string;
  leaseMs: number;
  renew: boolean;
  token: number;
  /** When the winning request was sent; the lease may have begun that early. */
  askedAt: number;
  /** Other callers are kept out until this time, even if the holder releases the lock or dies. */
  keepUntil: number;
}

/**
 * The holder does not use this share of its lease, because clocks run at slightly different speeds.
 */
const DRIFT = 0.01;
const RENEWALS_PER_LEASE = 3;

export class Lease implements HeldLock {
  readonly token: number;
  private readonly loss = new AbortController();
  readonly signal: AbortSignal = this.loss.signal;
  private validUntil = 0;
  private expiry?: NodeJS.Timeout;
  private readonly renewal?: NodeJS.Timeout;
  private ended = false;
  private loan?: AbortController;

  constructor(
    private readonly quorum: Quorum,
    private readonly grant: Grant,
    private readonly onEnd: () => void,
  ) {
    this.token = grant.token;
    this.extendFrom(grant.askedAt);
    if (grant.renew) {
      this.renewal = setInterval(() => void this.renew(), grant.leaseMs / RENEWALS_PER_LEASE);
    }
  }

  /** Reads the clock, since timers do not fire while the event loop is blocked. */
  get held(): boolean {
    if (performance.now() >= this.validUntil) this.lose();
    return !this.ended;
  }

  /**
   * Gives the signal for a nested call that shares this lock. That signal also fires when the outer
   * call releases the lock.
   */
  lend(): AbortSignal {
    return (this.loan ??= new AbortController()).signal;
  }

  /**
   * Never throws, because a lock that cannot be released runs out by itself. Gives false if this
   * holder no longer had the lock.
   */
  async release(): Promise<boolean> {
    const { keys, holder, token } = this.grant;
    const { keepMs } = this;
    const releasing =
      keepMs > 0
        ? this.quorum.renew(keys, holder, keepMs, token).then(Boolean)
        : this.quorum.release(keys, holder);
    // The next caller in this process need not wait for the reply. Its request uses the same
    // connection, so Redis gets it after the release.
    this.end();
    return releasing;
  }

  private get keepMs(): number {
    return Math.ceil(this.grant.keepUntil - performance.now());
  }

  private async renew(): Promise<void> {
    if (!this.held) return;
    const { keys, holder, leaseMs, token } = this.grant;
    const askedAt = performance.now();
    const renewed = await this.quorum.renew(keys, holder, Math.max(leaseMs, this.keepMs), token);
    if (renewed === false) this.lose();
    else if (renewed && !this.ended) this.extendFrom(askedAt);
  }

  private extendFrom(askedAt: number): void {
    this.validUntil = Math.max(this.validUntil, askedAt + this.grant.leaseMs * (1 - DRIFT));
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.lose(), Math.max(this.validUntil - performance.now(), 0));
  }

  lose(): void {
    if (this.ended) return;
    this.end();
    this.loss.abort(new LockLostError('The lock was lost before it was released'));
  }

  private end(): void {
    if (this.ended) return;
    this.ended = true;
    clearTimeout(this.expiry);
    clearInterval(this.renewal);
    this.onEnd();
    this.loan?.abort(new LockLostError('The lock that this work re-entered has ended'));
  }
}
