import { sleep } from '../../platform/pacing/alarm';
import type { FinalJob } from '../jobs/job';
import { noticeTypeOf } from '../jobs/notices';
import { Announcer } from './announcer';
import { Loop } from './loop';
import { Pool } from './pool';
import type { Pressure, WaitingPorts, Want } from './ports';
import type { Run } from './run';
import { MAX_QUEUED_MS } from './run';
import { Slots } from './slots';
import { workOnNotice, workOnTask } from './tasks';
import { Transactions } from './transactions';

/**
 * How often to look for entries that other workers have parked. Entries that this worker parks or makes ready
 * are claimed at once.
 */
const LOOK_EVERY_MS = 250;
/**
 * When a claim says that a rest or a limit ends soon, the next claim for that reason waits at least this
 * long.
 */
const MIN_LOOK_MS = 10;
/** While there is enough else to do, a report waits this long for others to share its transaction. */
const GATHER_MS = 50;
const REPORTS_PER_TRANSACTION = 500;
/**
 * For `ms` after a flood was parked, batches from the waiting table are small. This process cannot work on
 * its lanes while it decides a batch, and during a flood the lanes need frequent turns.
 */
const DURING_FLOOD = { ms: 300, batchSize: 250 };
/**
 * While the lanes are swamped, a long run waits, so that the flood is parked at full speed and the other keys
 * of its lane are reached sooner. The wait has a limit, so the flood's own key never stands still for long.
 */
const WHILE_SWAMPED = { ms: 500, mostMs: 2000, lookMs: 20 };
/** A running task learns of a cancel through a renewal, so this is also how soon it is told to stop. */
const RENEW_EVERY_MS = 250;
/** At shutdown: how long a task gets to heed its signal, and how often to look whether it has. */
const STOP = { abortMs: 2000, lookMs: 10 };

export interface SchedulerOptions {
  batchSize: number;
  databasePool: number;
  leaseMs: number;
  /** How long a stopping worker lets its tasks go on. */
  stopGraceMs: number;
}

/**
 * Serves the waiting table for one worker. It claims entries, runs them and gives them back. Three rules keep
 * this fair: each type has slots of its own, the groups of a type take turns, and a key that has had its turn
 * goes behind the other keys that are ready.
 */
export class Scheduler {
  readonly pools: Pool[];
  /** Every run from its claim until its report is stored. */
  private readonly claimed = new Set<Run>();
  private readonly transactions = new Set<Promise<void>>();
  private readonly slots: Slots;
  private readonly announcer: Announcer;
  private readonly loop: Loop;
  /** Reports have their own loop, so PostgreSQL can store a report while this process handles a claim. */
  private readonly reporting: Loop;
  private readonly renewing: Loop;
  private readonly finished: Run[] = [];
  /**
   * Runs whose tasks have told their whole group to wait. A claim that was sent before such a run's report
   * was stored may still bring tasks of that group, and those must be given back. So a run stays in this list
   * until a claim is sent after its report was stored.
   */
  private groupResters: [Pool, Run][] = [];
  private reportAt = Infinity;
  private claimAt = 0;
  /** The types that may have more entries to claim. Such a type claims again as soon as it has room. */
  private readonly mayHaveMore = new Set<Pool>();
  private floodUntil = 0;
  private swampedUntil = 0;
  private claiming = false;
  private stopping = false;

  constructor(
    private readonly ports: WaitingPorts,
    private readonly options: SchedulerOptions,
  ) {
    this.slots = new Slots(options.databasePool, ports.clock);
    const onBreaker: WaitingPorts['onBreaker'] = (type, state) => {
      ports.onBreaker(type, state);
      this.wake();
    };
    const { names, withNotices } = ports.operations;
    this.pools = [...names, ...withNotices.map(noticeTypeOf)].map(
      (type) => new Pool(type, { ...ports, onBreaker }, this.slots, options.batchSize),
    );
    this.announcer = new Announcer(ports);
    this.loop = new Loop(ports, () => this.pass());
    this.reporting = new Loop(ports, () => this.report());
    this.renewing = new Loop(ports, () => this.renew());
  }

  /** Makes the scheduler claim at once, because the waiting table may have something new. */
  wake(): void {
    this.claimAt = 0;
    this.loop.wake();
  }

  noteFlood(pressure: Pressure): void {
    const now = this.ports.clock.now();
    this.floodUntil = now + DURING_FLOOD.ms;
    if (pressure === 'swamped') this.swampedUntil = now + WHILE_SWAMPED.ms;
  }

  /**
   * Resolves when the transactions under way have ended. Tasks get `stopGraceMs`, and are then told to stop.
   * If a task still goes on, its claim is left to lapse.
   */
  async stop(): Promise<void> {
    this.stopping = true;
    this.giveBackQueued(0);
    const abortAll = (runs: Run[]): void =>
      runs.forEach((run) => run.abort('The worker is stopping'));
    abortAll([...this.claimed].filter(({ job }) => !this.ports.operations.taskOf(job)));
    await this.untilNoneClaimed(this.options.stopGraceMs);
    abortAll([...this.claimed]);
    await Promise.all(this.transactions);
    await this.untilNoneClaimed(STOP.abortMs);
    await Promise.all([this.loop, this.reporting, this.renewing].map((loop) => loop.stop()));
    this.announcer.flush();
    for (const { breakers } of this.pools) for (const breaker of breakers.values()) breaker.clear();
  }

  private async untilNoneClaimed(ms: number): Promise<void> {
    const { clock } = this.ports;
    const giveUpAt = clock.now() + ms;
    while ((this.claiming || this.claimed.size > 0) && clock.now() < giveUpAt)
      await sleep(clock, STOP.lookMs);
  }

  /** Claims what there is room for. Gives how long to rest. */
  private async pass(): Promise<number> {
    const { clock } = this.ports;
    this.fill();
    if (clock.now() >= this.claimAt) {
      this.claimAt = clock.now() + LOOK_EVERY_MS;
      for (const pool of this.pools) this.mayHaveMore.add(pool);
    }
    const wants = [...this.mayHaveMore].flatMap((pool) =>
      clock.now() < pool.claimAt && pool.free(false) <= 0 ? [] : (pool.want() ?? []),
    );
    if (wants.length > 0 && !this.stopping) {
      this.claiming = true;
      await this.claim(wants).finally(() => (this.claiming = false));
      this.ports.onPass();
      return 0;
    }
    const { msUntilRetry } = this.slots;
    return Math.min(this.claimAt - clock.now(), msUntilRetry > 0 ? msUntilRetry : Infinity);
  }

  private async claim(wants: Want[]): Promise<void> {
    const { table, clock } = this.ports;
    const suspects = [...this.claimed].some((run) => run.isSuspect) ? 0 : 1;
    const claimedAt = clock.now();
    this.groupResters = this.groupResters.filter(([, run]) => this.claimed.has(run));
    const { token, entries, cursors, askAgainInMs = Infinity } = await table.claim(wants, suspects);
    this.claimAt = Math.min(this.claimAt, clock.now() + Math.max(askAgainInMs, MIN_LOOK_MS));
    const lease = { token, claimedAt, leaseMs: this.options.leaseMs };
    for (const { type, states } of wants) {
      const pool = this.pools.find((each) => each.type === type) as Pool;
      for (const [state] of states)
        pool.cursors[state] = cursors[`${type} ${state}`] ?? (pool.cursors[state] as string);
      const given = entries.get(type) ?? [];
      this.track(pool.add(lease, given));
      // A claim that gave less than was asked for usually means that the table has no more. That is not so
      // with groups: each gets an equal share, so one group may have more while another left its share
      // unused.
      const wasFilled = states.some(
        ([wanted, most]) =>
          most > 0 && given.filter(({ state }) => state === wanted).length >= most,
      );
      if (!wasFilled && !given[0]?.jobs[0]?.group) this.mayHaveMore.delete(pool);
    }
    if (this.stopping) return this.giveBackQueued(0);
    this.giveBackRestingGroups();
    this.fill();
    if (this.pools.some(({ type, terms }) => terms?.rateLimit && entries.has(type)))
      await table.noteStarts(token);
  }

  /**
   * Starts queued runs. The type with the fewest runs under way goes first. Among equals, the type whose last
   * start is longest ago goes first.
   */
  private fill(): void {
    this.giveBackQueued(MAX_QUEUED_MS);
    const waiting = this.pools.filter(({ queued }) => queued.length > 0);
    while (waiting.length > 0) {
      const [pool] = waiting.sort(
        (a, b) => a.running - b.running || a.lastStartAt - b.lastStartAt,
      ) as [Pool];
      const run = pool.next();
      if (run) this.start(pool, run);
      else waiting.shift();
    }
  }

  private start(pool: Pool, run: Run): void {
    const { clock } = this.ports;
    const count = run.isRetry ? 'retrying' : 'running';
    const startedAt = (pool.lastStartAt = clock.now());
    pool[count] += 1;
    const working = this.work(pool, run).then((halves) => {
      this.transactions.delete(working);
      pool[count] -= 1;
      pool.lastRunMs = clock.now() - startedAt;
      if (halves) this.replace(pool, run, halves);
      else this.finish(pool, run);
      // All types share the slots for retries. Another type may have been waiting for the slot that this run
      // has just freed, so claim again at once.
      if (run.isRetry) this.claimAt = 0;
      if (this.stopping) this.giveBackQueued(0);
      this.fill();
      this.loop.wake();
    });
    if (!pool.terms) this.transactions.add(working);
  }

  /** Never rejects. Gives the halves of a run that was cut in two. */
  private async work(pool: Pool, run: Run): Promise<Run[] | void> {
    const { ports, announcer } = this;
    const { terms } = pool;
    if (terms)
      return pool.withBreaker(run.job.group ?? '', (breaker) =>
        workOnTask(ports, run, terms, breaker),
      );
    if (run.job.notice) return workOnNotice(ports, run);

    const slot = run.isRetry ? this.slots.takeForRetry() : this.slots.take();
    if (ports.clock.now() < this.swampedUntil && run.jobs.length > DURING_FLOOD.batchSize)
      await this.giveWayToLanes();
    const onEnded = (jobs: FinalJob[]): void => {
      announcer.add(jobs);
      if (jobs.length > 1 || (pool.queued.length === 0 && !run.hasFollowers)) announcer.flush();
    };
    const most = ports.clock.now() < this.floodUntil ? DURING_FLOOD.batchSize : Infinity;
    const batchSize = Math.min(this.options.batchSize, most);
    const halves = await new Transactions(ports, run, {
      batchSize,
      onEnded,
      lockWaitMs: slot.lockWaitMs,
    }).work();
    slot.giveBack(run.isRetry && run.report.done.length === 0);
    return halves;
  }

  private async giveWayToLanes(): Promise<void> {
    const { clock } = this.ports;
    const giveUpAt = clock.now() + WHILE_SWAMPED.mostMs;
    while (!this.stopping && clock.now() < Math.min(this.swampedUntil, giveUpAt))
      await sleep(clock, WHILE_SWAMPED.lookMs);
  }

  private replace(pool: Pool, run: Run, halves: Run[]): void {
    this.claimed.delete(run);
    this.track(halves);
    pool.queued.unshift(...halves);
  }

  private track(runs: Run[]): void {
    const now = this.ports.clock.now();
    for (const run of runs) {
      run.queuedAt = now;
      this.claimed.add(run);
    }
  }

  private finish(pool: Pool, run: Run): void {
    // While enough other runs are queued, the next job of this key is not needed at once.
    const canWait = pool.queued.length > (pool.running + pool.retrying) / 2 && !run.restsGroup;
    this.reportWithin(canWait ? GATHER_MS : 0);
    this.finished.push(run);
    if (!run.restsGroup) return;
    this.groupResters.push([pool, run]);
    this.giveBackRestingGroups();
  }

  private giveBackRestingGroups(): void {
    for (const [pool, rester] of this.groupResters)
      this.giveBack(pool, ({ job }) => job.group === rester.job.group);
  }

  private giveBackQueued(afterMs: number): void {
    const now = this.ports.clock.now();
    for (const pool of this.pools) {
      if (!this.giveBack(pool, ({ queuedAt }) => now - queuedAt >= afterMs)) continue;
      pool.lastRunMs = Infinity;
      if (pool.free(false) <= 0 && !pool.terms) pool.claimAt = now + LOOK_EVERY_MS;
    }
  }

  /** Gives back the queued runs for which `fits` is true, and says whether there were any. */
  private giveBack(pool: Pool, fits: (run: Run) => boolean): boolean {
    if (!pool.queued.some(fits)) return false;
    const runs = pool.queued.filter(fits);
    pool.queued = pool.queued.filter((run) => !fits(run));
    this.finished.push(...runs);
    this.reportWithin(0);
    return true;
  }

  private reportWithin(ms: number): void {
    const at = this.ports.clock.now() + ms;
    if (at < this.reportAt) this.reporting.wake();
    this.reportAt = Math.min(this.reportAt, at);
  }

  /**
   * Stores the reports of finished runs. After an error they are kept for the next try. Gives how long to
   * rest.
   */
  private async report(): Promise<number> {
    const restMs = this.reportAt - this.ports.clock.now();
    if (restMs > 0) return Math.min(restMs, LOOK_EVERY_MS);
    const runs = this.finished.slice(0, REPORTS_PER_TRANSACTION);
    if (runs.length === this.finished.length) this.reportAt = Infinity;
    try {
      const final = await this.ports.table.release(runs.map((run) => run.report));
      this.finished.splice(0, runs.length);
      for (const run of runs) this.claimed.delete(run);
      this.ports.announce(final);
      // A new rest ends at a time that the claiming loop does not know yet. A job of a group may have freed a
      // place under the group's concurrency, and a suspect has freed the one place for a suspect.
      if (runs.some((run) => run.isPutOff || run.isSuspect || run.job.group !== undefined))
        this.wake();
      return 0;
    } catch (error) {
      this.reportAt = 0;
      throw error;
    }
  }

  private async renew(): Promise<number> {
    const { table, clock } = this.ports;
    const everyMs = Math.min(RENEW_EVERY_MS, this.options.leaseMs / 5);
    const askedAt = clock.now();
    // Runs that were claimed only just now are left out, since most runs end before they need a renewal.
    const due = [...this.claimed].filter(({ lease }) => askedAt - lease.claimedAt > everyMs / 2);
    if (due.length === 0) return everyMs;
    const claims = due.flatMap(({ heads, lease }) =>
      heads.map(({ position }) => ({ position, token: lease.token })),
    );
    const renewed = await table.renew(claims).catch((error) => {
      for (const run of due) run.metOutage = true;
      throw error;
    });
    const renewals = new Map(renewed.map((each) => [each.position, each]));
    for (const run of due) run.noteRenewal(askedAt, renewals.get(run.first.position));
    return everyMs;
  }
}
