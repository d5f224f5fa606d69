import { sleep } from '../../platform/pacing/alarm';
import type { FinalJob } from '../jobs/job';
import { noticeTypeOf } from '../jobs/notices';
import { Announcer } from './announcer';
import { Loop } from './loop';
import { Pool } from './pool';
import type { WaitingPorts, Want } from './ports';
import type { Run } from './run';
import { MAX_QUEUED_MS } from './run';
import { Slots } from './slots';
import { workOnNotice, workOnTask } from './tasks';
import { Transactions } from './transactions';

/** Finds what other workers have parked. What this one parks or frees is claimed at once. */
const LOOK_EVERY_MS = 250;
/** The least time between two claims that only the end of a rest or a limit brings on. */
const MIN_LOOK_MS = 10;
/** While there is enough else to do, a report waits this long for others to share its transaction. */
const GATHER_MS = 50;
const REPORTS_PER_TRANSACTION = 500;
/** While a flood comes in, batches are small, since the lanes get no turn in the middle of one. */
const DURING_FLOOD = { ms: 300, batchSize: 250 };
/** It is also how soon a task hears of a cancel. */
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
 * Serves the waiting table for one worker. It claims entries, runs them and gives them back. Each
 * type has slots of its own, a claim goes round the groups of a type, and a key that has had its turn
 * goes to the back.
 */
export class Scheduler {
  readonly pools: Pool[];
  /** Every run from its claim until its report is stored. */
  private readonly held = new Set<Run>();
  private readonly transactions = new Set<Promise<void>>();
  private readonly slots: Slots;
  private readonly announcer: Announcer;
  private readonly loop: Loop;
  /** Apart from the claims, so that PostgreSQL works on one while this process works on the other. */
  private readonly reporting: Loop;
  private readonly renewing: Loop;
  private readonly finished: Run[] = [];
  /** Runs whose tasks have told their groups to wait, until every claim is sure to know of that. */
  private groupHolders: [Pool, Run][] = [];
  private reportAt = Infinity;
  private claimAt = 0;
  /** Types of which the table may have more, which are claimed as soon as they have room. */
  private readonly mayHaveMore = new Set<Pool>();
  private floodUntil = 0;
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

  /** The table may have something new. */
  wake(isFlood = false): void {
    if (isFlood) this.floodUntil = this.ports.clock.now() + DURING_FLOOD.ms;
    this.claimAt = 0;
    this.loop.wake();
  }

  /** Resolves when the transactions under way have ended. A task that outlasts it is left to its lease. */
  async stop(): Promise<void> {
    this.stopping = true;
    this.giveBackQueued(0);
    const abortAll = (runs: Run[]): void =>
      runs.forEach((run) => run.abort('The worker is stopping'));
    abortAll([...this.held].filter(({ job }) => !this.ports.operations.taskOf(job)));
    await this.untilNoneHeld(this.options.stopGraceMs);
    abortAll([...this.held]);
    await Promise.all(this.transactions);
    await this.untilNoneHeld(STOP.abortMs);
    await Promise.all([this.loop, this.reporting, this.renewing].map((loop) => loop.stop()));
    this.announcer.flush();
    for (const { breakers } of this.pools) for (const breaker of breakers.values()) breaker.clear();
  }

  private async untilNoneHeld(ms: number): Promise<void> {
    const { clock } = this.ports;
    const giveUpAt = clock.now() + ms;
    while ((this.claiming || this.held.size > 0) && clock.now() < giveUpAt)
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
    const suspects = [...this.held].some((run) => run.isSuspect) ? 0 : 1;
    const claimedAt = clock.now();
    this.groupHolders = this.groupHolders.filter(([, run]) => this.held.has(run));
    const { token, entries, cursors, askAgainInMs = Infinity } = await table.claim(wants, suspects);
    this.claimAt = Math.min(this.claimAt, clock.now() + Math.max(askAgainInMs, MIN_LOOK_MS));
    const lease = { token, claimedAt, leaseMs: this.options.leaseMs };
    for (const { type, states } of wants) {
      const pool = this.pools.find((each) => each.type === type) as Pool;
      for (const [state] of states)
        pool.cursors[state] = cursors[`${type} ${state}`] ?? (pool.cursors[state] as string);
      const given = entries.get(type) ?? [];
      this.hold(pool.add(lease, given));
      // Groups get equal shares, which may leave room unused though there is more.
      const wasFilled = states.some(
        ([wanted, most]) =>
          most > 0 && given.filter(({ state }) => state === wanted).length >= most,
      );
      if (!wasFilled && !given[0]?.jobs[0]?.group) this.mayHaveMore.delete(pool);
    }
    if (this.stopping) return this.giveBackQueued(0);
    this.giveBackHeldGroups();
    this.fill();
    if (this.pools.some(({ type, terms }) => terms?.rateLimit && entries.has(type)))
      await table.noteStarts(token);
  }

  /** Starts queued runs. The type that has the fewest slots, and has waited longest, goes first. */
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
      // A slot of this kind may have been all that another type was waiting for.
      if (run.isRetry || run.isSuspect) this.claimAt = 0;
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

  private replace(pool: Pool, run: Run, halves: Run[]): void {
    this.held.delete(run);
    this.hold(halves);
    pool.queued.unshift(...halves);
  }

  private hold(runs: Run[]): void {
    const now = this.ports.clock.now();
    for (const run of runs) {
      run.queuedAt = now;
      this.held.add(run);
    }
  }

  private finish(pool: Pool, run: Run): void {
    // While enough other runs are queued, the next job of this key is not needed at once.
    const canWait = pool.queued.length > (pool.running + pool.retrying) / 2 && !run.holdsGroup;
    this.reportWithin(canWait ? GATHER_MS : 0);
    this.finished.push(run);
    if (!run.holdsGroup) return;
    this.groupHolders.push([pool, run]);
    this.giveBackHeldGroups();
  }

  private giveBackHeldGroups(): void {
    for (const [pool, holder] of this.groupHolders)
      this.giveBack(pool, ({ job }) => job.group === holder.job.group);
  }

  private giveBackQueued(afterMs: number): void {
    const now = this.ports.clock.now();
    for (const pool of this.pools) {
      if (!this.giveBack(pool, ({ queuedAt }) => now - queuedAt >= afterMs)) continue;
      pool.lastRunMs = Infinity;
      if (pool.free(false) <= 0 && !pool.terms) pool.claimAt = now + LOOK_EVERY_MS;
    }
  }

  /** Says whether any queued run fitted. */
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

  /** Reports stay until they are stored. Gives how long to rest. */
  private async report(): Promise<number> {
    const restMs = this.reportAt - this.ports.clock.now();
    if (restMs > 0) return Math.min(restMs, LOOK_EVERY_MS);
    const runs = this.finished.slice(0, REPORTS_PER_TRANSACTION);
    if (runs.length === this.finished.length) this.reportAt = Infinity;
    try {
      const { final, freed } = await this.ports.table.release(runs.map((run) => run.report));
      this.finished.splice(0, runs.length);
      for (const run of runs) this.held.delete(run);
      this.ports.announce(final);
      // A job that now rests, or a place that is now free in a group, also changes when to claim.
      if (freed || runs.some((run) => run.isPutOff || run.job.group !== undefined)) this.wake();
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
    // Most runs are over before they need it.
    const due = [...this.held].filter(({ lease }) => askedAt - lease.claimedAt > everyMs / 2);
    if (due.length === 0) return everyMs;
    const holds = due.flatMap(({ heads, lease }) =>
      heads.map(({ position }) => ({ position, token: lease.token })),
    );
    const renewed = await table.renew(holds).catch((error) => {
      for (const run of due) run.metOutage = true;
      throw error;
    });
    const renewals = new Map(renewed.map((each) => [each.position, each]));
    for (const run of due) run.noteRenewal(askedAt, renewals.get(run.first.position));
    return everyMs;
  }
}
