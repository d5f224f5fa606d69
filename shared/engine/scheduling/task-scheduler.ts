import type { TaskTerms } from '../operations/task';
import { Alarm } from './alarm';
import type { Holdings } from './holdings';
import type { ParkedJob, Ports } from './ports';
import { TaskAttempt } from './task-attempt';
import type { TaskReports } from './task-reports';

/** Of one type. The scan finds any more again. */
const MAX_READY = 100_000;
const MAX_PER_CLAIM = 500;
/** Quick tasks are claimed about this long before a place is free, so that none stands empty. */
const CLAIM_AHEAD = { ms: 40, perPlace: 2 };
/** A claim that has found no place by then is given back, for other workers. */
const MAX_UNSTARTED_MS = 200;
/** After this its keys are read again, since it may have been cancelled or run elsewhere. */
const TRUST_OFFER_MS = 1000;
const LOOK_EVERY_MS = { idle: 1000, waiting: 100 };
/** At shutdown: time to end unasked, then to heed the signal, and how often to look. */
const STOP = { finishMs: 2000, abortMs: 2000, lookMs: 10 };

/** The tasks of one type. */
interface Pool {
  type: string;
  terms: TaskTerms;
  /** By id, the tasks that are first on their keys, in the order in which they became so. */
  ready: Map<string, Pick<ParkedJob, 'keys' | 'tries'>>;
  /** Claimed, and waiting for a place. */
  unstarted: TaskAttempt[];
  running: number;
  lastRunMs: number;
  probes: number;
}

/**
 * Starts a family's tasks. A key has one task here at a time and its next goes to the back, so keys
 * take turns. Any worker may run any task: a claim in PostgreSQL, not the lane, says whose it is.
 */
export class TaskScheduler {
  private readonly pools = new Map<string, Pool>();
  private readonly offeredAt = new Map<string, number>();
  private claiming = false;
  private stopping = false;

  constructor(
    private readonly ports: Pick<Ports, 'tasks' | 'clock'>,
    private readonly holdings: Holdings,
    private readonly reports: TaskReports,
    private readonly alarm: Alarm,
  ) {}

  /** The task is first on all its keys. */
  offer({ id, type, keys, tries }: ParkedJob, terms: TaskTerms): void {
    let pool = this.pools.get(type);
    if (!pool) {
      pool = {
        type,
        terms,
        ready: new Map(),
        unstarted: [],
        running: 0,
        lastRunMs: Infinity,
        probes: 0,
      };
      this.pools.set(type, pool);
    }
    if (pool.ready.size >= MAX_READY) return;
    pool.ready.set(id, { keys, tries });
    const now = this.ports.clock.now();
    for (const key of keys) this.offeredAt.set(key, now);
    this.alarm.ring();
  }

  /** Whether the key's first job is known to be a task that is here, so that reading it is needless. */
  has(key: string): boolean {
    return this.ports.clock.now() - (this.offeredAt.get(key) ?? -Infinity) < TRUST_OFFER_MS;
  }

  forget(keys: string[]): void {
    for (const key of keys) this.offeredAt.delete(key);
  }

  /** Claims what there is room for. Gives how long to rest. */
  async pass(): Promise<number> {
    const pools = [...this.pools.values()];
    for (const pool of pools) this.giveBack(pool, MAX_UNSTARTED_MS);
    // While jobs run alone to find one that kills workers, a task would share its blame.
    const wanted = new Map(
      this.holdings.careful ? [] : pools.flatMap((pool) => this.takeReady(pool)),
    );
    if (wanted.size > 0) {
      this.claiming = true;
      await this.claim(wanted).finally(() => {
        this.claiming = false;
        this.forget([...wanted.values()].flat());
      });
      return 0;
    }
    const waiting = pools.some(({ ready, unstarted }) => ready.size + unstarted.length > 0);
    return waiting ? LOOK_EVERY_MS.waiting : LOOK_EVERY_MS.idle;
  }

  /** A task that has not been reported by the end is left to its lease. */
  async stop(): Promise<void> {
    this.stopping = true;
    for (const pool of this.pools.values()) this.giveBack(pool, 0);
    await this.untilNoneHeld(STOP.finishMs);
    for (const attempt of this.reports.held.values()) attempt.abort('The worker is stopping');
    await this.untilNoneHeld(STOP.abortMs);
  }

  private async untilNoneHeld(ms: number): Promise<void> {
    const { clock } = this.ports;
    const giveUpAt = clock.now() + ms;
    while ((this.claiming || this.reports.held.size > 0) && clock.now() < giveUpAt)
      await new Alarm(clock).sleep(STOP.lookMs);
  }

  private takeReady(pool: Pool): [id: string, keys: string[]][] {
    const { type, terms, ready, unstarted, running, lastRunMs } = pool;
    const ahead = Math.floor(
      terms.concurrency * Math.min(CLAIM_AHEAD.ms / lastRunMs, CLAIM_AHEAD.perPlace),
    );
    // Few large claims cost less than many small ones.
    if (unstarted.length > ahead / 2) return [];
    const allowance = this.ports.tasks.allowance(type);
    const allowed = Math.min(terms.concurrency + ahead - running, allowance);
    const room = Math.min(allowed - unstarted.length, MAX_PER_CLAIM);
    if (room <= 0) return [];
    // Every other probe of an open breaker is the newest untried task, or keys that keep failing
    // would each cost a healthy one behind them a second.
    const newest =
      allowance < Infinity && (pool.probes += 1) % 2 === 1
        ? [...ready].findLast(([, { tries }]) => tries === 0)
        : undefined;
    const taken: [string, string[]][] = [];
    for (const [id, { keys }] of newest ? [newest] : ready) {
      if (taken.length >= room) break;
      ready.delete(id);
      // Its lease may have run out while it still runs here.
      if (!this.reports.held.has(id)) taken.push([id, keys]);
    }
    return taken;
  }

  /** Leaves in `wanted` those that it did not get. */
  private async claim(wanted: Map<string, string[]>): Promise<void> {
    const { ports, reports } = this;
    const hasSuspect = [...reports.held.values()].some(({ isSuspect }) => isSuspect);
    const claimedAt = ports.clock.now();
    for (const task of await ports.tasks.claim([...wanted.keys()], hasSuspect ? 0 : 1)) {
      wanted.delete(task.id);
      const pool = this.pools.get(task.type) as Pool;
      const attempt = new TaskAttempt(ports, task, pool.terms, claimedAt);
      reports.held.set(task.id, attempt);
      pool.unstarted.push(attempt);
    }
    for (const pool of this.pools.values()) {
      if (this.stopping) this.giveBack(pool, 0);
      this.fill(pool);
    }
  }

  private fill(pool: Pool): void {
    const { clock } = this.ports;
    for (const attempt of pool.unstarted.splice(0, pool.terms.concurrency - pool.running)) {
      const startedAt = clock.now();
      pool.running += 1;
      void attempt.run().then((report) => {
        pool.running -= 1;
        pool.lastRunMs = clock.now() - startedAt;
        // While enough others are waiting, its key's next task is not needed at once.
        this.reports.add(report, pool.ready.size + pool.unstarted.length < pool.terms.concurrency);
        this.fill(pool);
        this.alarm.ring();
      });
    }
  }

  private giveBack(pool: Pool, afterMs: number): void {
    const before = this.ports.clock.now() - afterMs;
    while ((pool.unstarted[0]?.claimedAt ?? Infinity) <= before) {
      this.reports.add({ task: (pool.unstarted.shift() as TaskAttempt).task });
      pool.lastRunMs = Infinity;
    }
  }
}
