import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause, withDeadline } from '../../platform/pacing/waits';
import type { Subscription } from '../../platform/redis/subscription';
import { subscribe } from '../../platform/redis/subscription';
import type { FinalJob } from '../jobs/job';
import { findRecords, viewOf } from '../jobs/records';
import type { EngineParts } from '../membership/parts';
import { settledChannel } from '../queues/keys';
import { isId } from '../routing/ids';

/**
 * The most memory that waiting HTTP callers may use together. It leaves room in a heap of 256 MB. Above
 * this limit, the callers who have waited longest are answered as if their time had run out. Those callers
 * wait on stuck or slow keys, so there is always room for a caller whose key is moving.
 */
export const MAX_WAITING_BYTES = 96 * 1024 * 1024;
const IDS_PER_LOOK_UP = 1000;
const LOOK_UP_DEADLINE_MS = 3000;
/** Looking up awaited jobs gets no more than this share of the time. */
const LOOK_UP_SHARE = 0.2;
/**
 * A worker's notification can be lost, so a job that has been awaited this long is looked up in PostgreSQL.
 */
const LOOK_UP_AFTER_MS = 1000;

export interface Watch {
  /** Undefined when time ran out. */
  settled: Promise<FinalJob | undefined>;
  cancel(): void;
}

/** A caller over HTTP. */
export interface Connected {
  /** About how much memory the caller uses for each job that it waits for. */
  bytesPerWait: number;
  isGone(): boolean;
  /** Calls `end` when the caller has hung up, or at once if that has happened. */
  onGone(end: () => void): void;
}

interface Waiter {
  since: number;
  end: (job?: FinalJob) => void;
}

/** Callers who wait for a job, woken by the worker's notification. */
export class Waiters {
  private readonly byJob = new Map<string, Set<Waiter>>();
  private readonly loop: Stoppable;
  private subscription?: Subscription;
  /** The waiters that have a caller over HTTP, oldest first. */
  private readonly connected = new Set<Waiter>();
  private heldBytes = 0;
  private lookingUp?: Promise<void>;
  private released = false;

  constructor(private readonly parts: EngineParts) {
    this.loop = repeat('Looking up awaited jobs', LOOK_UP_AFTER_MS, parts.log, () => {
      this.listen();
      return this.catchUp(LOOK_UP_AFTER_MS);
    });
  }

  /**
   * Starts to wait for a job, for at most `ms`. Only later notifications are heard. So either call this
   * before the job is queued, or look the job up after the call.
   */
  watch(id: string, ms: number, caller?: Connected): Watch | undefined {
    if (ms <= 0 || this.released) return undefined;
    this.listen();
    const waiters = this.byJob.get(id) ?? new Set();
    this.byJob.set(id, waiters);
    let resolve: (job?: FinalJob) => void;
    const settled = new Promise<FinalJob | undefined>((done) => (resolve = done));
    const bytes = caller?.bytesPerWait ?? 0;
    const end = (job?: FinalJob): void => {
      if (!waiters.delete(waiter)) return;
      if (waiters.size === 0) this.byJob.delete(id);
      if (this.connected.delete(waiter)) this.heldBytes -= bytes;
      clearTimeout(timer);
      resolve(job);
    };
    const waiter = { since: performance.now(), end };
    const timer = setTimeout(end, ms);
    waiters.add(waiter);
    if (caller) this.admit(waiter, caller);
    return { settled, cancel: end };
  }

  /** Ends every wait as if its time had run out, and allows no more. */
  release(): void {
    this.released = true;
    for (const waiters of this.byJob.values()) for (const waiter of waiters) waiter.end();
  }

  async close(): Promise<void> {
    this.release();
    await this.loop.stop();
    this.subscription?.close();
  }

  private admit(waiter: Waiter, caller: Connected): void {
    this.connected.add(waiter);
    this.heldBytes += caller.bytesPerWait;
    caller.onGone(() => waiter.end());
    if (this.heldBytes <= MAX_WAITING_BYTES) return;
    for (const oldest of this.connected) {
      oldest.end();
      if (this.heldBytes <= MAX_WAITING_BYTES) return;
    }
  }

  private listen(): void {
    const { settings, presence } = this.parts;
    if (this.subscription || !presence.layout) return;
    this.subscription = subscribe(
      settings.redisUrl,
      settledChannel(settings.redisPrefix, presence.layout.deployment),
      (message) => {
        if (this.byJob.size > 0)
          for (const job of JSON.parse(message) as FinalJob[]) this.wake(job);
      },
      () => void this.catchUp(0).catch(() => undefined),
    );
  }

  private wake(job?: FinalJob): void {
    for (const waiter of (job && this.byJob.get(job.id)) ?? []) waiter.end(job);
  }

  private catchUp(olderThanMs: number): Promise<void> {
    return (this.lookingUp ??= this.lookUp(olderThanMs).finally(
      () => (this.lookingUp = undefined),
    ));
  }

  /**
   * Looks up the jobs that have been awaited for longer than `olderThanMs`. It makes one small read at a
   * time, and does not go through `JobFinder`, so that the look-ups of other requests do not wait behind
   * it.
   */
  private async lookUp(olderThanMs: number): Promise<void> {
    const before = performance.now() - olderThanMs;
    const overdue = [...this.byJob].filter(([, all]) => [...all].some((w) => w.since <= before));
    while (overdue.length > 0 && !this.released) {
      const ids = overdue
        .splice(0, IDS_PER_LOOK_UP)
        .map(([id]) => id)
        .filter(isId);
      const startedAt = performance.now();
      const reading = withDeadline(
        findRecords(this.parts.db, 'id', ids),
        LOOK_UP_DEADLINE_MS,
        'PostgreSQL',
      );
      for (const record of await reading) this.wake(record && viewOf(record));
      if (overdue.length > 0) await pause((performance.now() - startedAt) / LOOK_UP_SHARE);
    }
  }
}
