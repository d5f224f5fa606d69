import { randomUUID } from 'node:crypto';
import { pause, unlessAborted } from '../pacing/waits';
import { LockLostError, LockUnavailableError } from './errors';
import type { Grant, HeldLock } from './lease';
import { Lease } from './lease';
import { LockServer } from './lock-server';
import type { LockOptions, Terms } from './options';
import { keyList, slotsOf, termsOf } from './options';
import { PromiseContext } from './promise-context';
import type { LockRefusal } from './quorum';
import { Quorum } from './quorum';
import { Turns } from './turns';

/** A waiter looks again this often, in case Redis was unreachable or a release went unheard. */
const RECHECK_MS = 1000;
const AFTER_ERROR_MS = 100;
const AFTER_SPLIT_VOTE_MS = 20;

export interface LocksOptions {
  /** One Redis, or several independent ones for the Redlock majority rule. */
  redisUrl: string | string[];
  prefix?: string;
}

function busy({ waitMs }: Terms): Error {
  return new LockUnavailableError(`The lock was not free within ${waitMs} ms`);
}

interface Holding {
  lease: Lease;
  /**
   * Nested calls from one function share its lease, but take turns among themselves like any other
   * callers.
   */
  reentries: Turns;
}

export class Locks {
  private readonly quorum: Quorum;
  private readonly turns = new Turns();
  private readonly wakers = new Map<string, () => void>();
  private readonly leases = new Set<Lease>();
  private readonly heldByCaller = new PromiseContext<Map<string, Holding>>();
  private readonly waits = new Set<AbortController>();
  private readonly firstConnection: Promise<void>;
  private closed = false;

  constructor({ redisUrl, prefix = 'keylane' }: LocksOptions) {
    const urls = [redisUrl].flat();
    if (urls.length === 0 || new Set(urls).size < urls.length) {
      throw new TypeError('redisUrl must name one or more different servers');
    }
    this.quorum = new Quorum(urls.map((url) => new LockServer(url, prefix)));
    this.firstConnection = this.quorum.untilConnected();
  }

  /**
   * Runs `fn` while holding every key. Keys that the caller already holds are not taken again.
   * Throws LockLostError if the lock ended before `fn` did.
   */
  async withLock<T>(
    keys: string | string[],
    options: LockOptions,
    fn: (lock: HeldLock) => T | Promise<T>,
  ): Promise<T> {
    const wanted = keyList(keys);
    const terms = termsOf(options, wanted);
    const inherited = [...(this.heldByCaller.current ?? [])];
    const places = inherited.flatMap(([key, { reentries }]) =>
      wanted.includes(key) ? reentries.join([key]) : [],
    );
    const turns = places.flatMap(({ turn }) => turn ?? []);
    let own: Lease | undefined;
    try {
      if (turns.length > 0)
        await this.waiting(terms, (giveUp) => unlessAborted(Promise.all(turns), giveUp));
      const held = new Map(inherited.filter(([, { lease }]) => lease.held));
      const missing = wanted.filter((key) => !held.has(key));
      if (terms.holdAtLeastMs > 0 && missing.length < wanted.length)
        throw new TypeError(
          'Lock options: holdAtLeastMs belongs on the call that first takes the key',
        );
      own = missing.length > 0 ? await this.acquire(missing, options) : undefined;
      const reentries = new Turns();
      for (const key of wanted)
        held.set(key, { lease: held.get(key)?.lease ?? (own as Lease), reentries });
      const leases = [...new Set(wanted.map((key) => held.get(key)?.lease as Lease))];
      const lock = {
        signal: AbortSignal.any(
          leases.map((lease) => (lease === own ? lease.signal : lease.lend())),
        ),
        token: Math.max(...leases.map((lease) => lease.token)),
      };
      const result = await this.heldByCaller.run(held, () => fn(lock));
      if (!leases.every((lease) => lease.held)) {
        throw new LockLostError('The lock was lost before the work under it finished');
      }
      return result;
    } finally {
      for (const { leave } of places) leave();
      await own?.release();
    }
  }

  /** For a lock that outlives one function. It is not re-entrant, and the caller releases it. */
  async acquire(keys: string | string[], options: LockOptions = {}): Promise<Lease> {
    const wanted = keyList(keys);
    const terms = termsOf(options, wanted);
    terms.signal?.throwIfAborted();
    await this.firstConnection;
    if (this.closed) throw new LockUnavailableError('The locks were closed');
    const once = terms.waitMs === 0;
    if (once && terms.permits === 1 && this.turns.isTaken(wanted)) throw busy(terms);
    return this.waiting(terms, async (giveUp) => {
      // A single try for a permit does not wait in line. The callers ahead of it may be about to
      // get other permits, and leave one free.
      const endTurn = await this.turns.take(once && terms.permits > 1 ? [] : wanted, giveUp);
      try {
        const grant = await this.contend(wanted, terms, giveUp);
        if (terms.permits === 1) return this.track(grant, endTurn);
        endTurn();
        return this.track(grant, () => undefined);
      } catch (error) {
        endTurn();
        throw error;
      }
    });
  }

  /**
   * Like `acquire` with no wait, but gives undefined instead of throwing if the lock is not
   * available.
   */
  async tryAcquire(keys: string | string[], leaseMs: number): Promise<Lease | undefined> {
    try {
      return await this.acquire(keys, { waitMs: 0, leaseMs });
    } catch (error) {
      if (error instanceof LockUnavailableError) return undefined;
      throw error;
    }
  }

  /** Ends all waits and disconnects. Locks still held are left to run out, as after a crash. */
  async close(): Promise<void> {
    this.closed = true;
    for (const wait of this.waits) wait.abort(new LockUnavailableError('The locks were closed'));
    for (const server of this.quorum.servers) server.close();
    for (const lease of this.leases) lease.lose();
    await this.firstConnection;
  }

  /**
   * Runs `wait` with a signal that fires when `waitMs` is over, when the caller aborts, or when the
   * locks are closed.
   */
  private async waiting<T>(terms: Terms, wait: (giveUp: AbortSignal) => Promise<T>): Promise<T> {
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(busy(terms)), terms.waitMs);
    const cancel = (): void => patience.abort(terms.signal?.reason);
    terms.signal?.addEventListener('abort', cancel);
    this.waits.add(patience);
    try {
      return await wait(patience.signal);
    } finally {
      clearTimeout(timer);
      terms.signal?.removeEventListener('abort', cancel);
      this.waits.delete(patience);
    }
  }

  private track(grant: Grant, endTurn: () => void): Lease {
    const lease = new Lease(this.quorum, grant, () => {
      this.leases.delete(lease);
      endTurn();
    });
    this.leases.add(lease);
    return lease;
  }

  private async contend(keys: string[], terms: Terms, giveUp: AbortSignal): Promise<Grant> {
    const slots = slotsOf(keys, terms.permits);
    const holder = randomUUID();
    let wake = new AbortController();
    const waker = (): void => wake.abort(0);
    giveUp.addEventListener('abort', waker);
    const watched = terms.waitMs > 0 ? slots.flat() : [];
    for (const key of watched) this.wakers.set(key, waker);
    try {
      for (;;) {
        // This is set up before asking, so that a release between the refusal and the wait is not
        // missed.
        wake = new AbortController();
        const answer = await this.askOnce(slots, holder, terms);
        if ('token' in answer) return answer;
        const { error, split, freeInMs } = answer;
        if (terms.waitMs > 0 && !giveUp.aborted) {
          for (const server of this.quorum.servers) server.watch((freed) => this.wake(freed));
          if (error) await pause(AFTER_ERROR_MS, giveUp);
          else if (split) await pause(Math.random() * AFTER_SPLIT_VOTE_MS, giveUp);
          else await pause(Math.min(Math.max(freeInMs, 1), RECHECK_MS), wake.signal);
          if (!giveUp.aborted) continue;
        }
        terms.signal?.throwIfAborted();
        if (error) throw new LockUnavailableError('Redis could not be reached', { cause: error });
        giveUp.throwIfAborted();
        throw new LockUnavailableError('The lock is taken');
      }
    } finally {
      for (const key of watched) this.wakers.delete(key);
    }
  }

  /**
   * Asks for one slot at a time. Otherwise several servers could each grant a different slot, and
   * none would have a majority.
   */
  private async askOnce(
    slots: string[][],
    holder: string,
    terms: Terms,
  ): Promise<Grant | LockRefusal> {
    const { leaseMs, renew, holdAtLeastMs } = terms;
    const refusal: LockRefusal = { granted: false, freeInMs: Infinity, split: false };
    for (const keys of slots) {
      const askedAt = performance.now();
      const answer = await this.quorum.acquire(keys, holder, Math.max(leaseMs, holdAtLeastMs));
      if (answer.granted) {
        const now = performance.now();
        if (now - askedAt >= leaseMs)
          return { ...refusal, error: new Error('Redis answered too late') };
        return {
          keys,
          holder,
          leaseMs,
          renew,
          token: answer.token,
          askedAt,
          keepUntil: now + holdAtLeastMs,
        };
      }
      if (answer.error) return answer;
      refusal.freeInMs = Math.min(refusal.freeInMs, answer.freeInMs);
      refusal.split ||= answer.split;
    }
    return refusal;
  }

  private wake(freed: Iterable<string> = this.wakers.keys()): void {
    for (const key of freed) this.wakers.get(key)?.();
  }
}
