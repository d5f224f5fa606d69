import { sleep } from '../../platform/pacing/alarm';
import type { FinalJob } from '../jobs/job';
import { noticeTypeOf } from '../jobs/notices';
import { Announcer } from './announcer';
import { Loop } from './loop';
import { Claimer } from './claimer';
import type { Pressure, WaitingPorts, Want } from './ports';
import type { Portion } from './portion';
import { MAX_QUEUED_MS } from './portion';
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
 * While the lanes are swamped, a long portion waits, so that the flood is parked at full speed and the other keys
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
  readonly claimers: Claimer[];
  /** Every portion from its claim until its report is stored. */
  private readonly claimed = new Set<Portion>();
  private readonly transactions = new Set<Promise<void>>();
  private readonly slots: Slots;
  private readonly announcer: Announcer;
  private readonly loop: Loop;
  /** Reports have their own loop, so PostgreSQL can store a report while this process handles a claim. */
  private readonly reporting: Loop;
  private readonly renewing: Loop;
  private readonly finished: Portion[] = [];
  /**
   * Portions whose tasks have told their whole group to wait. A claim that was sent before such a portion's report
   * was stored may still bring tasks of that group, and those must be given back. So a portion stays in this list
   * until a claim is sent after its report was stored.
   */
  private groupResters: [Claimer, Portion][] = [];
  private reportAt = Infinity;
  private claimAt = 0;
  /** The types that may have more entries to claim. Such a type claims again as soon as it has room. */
  private readonly mayHaveMore = new Set<Claimer>();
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
    this.claimers = [...names, ...withNotices.map(noticeTypeOf)].map(
      (type) => new Claimer(type, { ...ports, onBreaker }, this.slots, options.batchSize),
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
    const abortAll = (portions: Portion[]): void =>
      portions.forEach((portion) => portion.abort('The worker is stopping'));
    abortAll([...this.claimed].filter(({ job }) => !this.ports.operations.taskOf(job)));
    await this.untilNoneClaimed(this.options.stopGraceMs);
    abortAll([...this.claimed]);
    await Promise.all(this.transactions);
    await this.untilNoneClaimed(STOP.abortMs);
    await Promise.all([this.loop, this.reporting, this.renewing].map((loop) => loop.stop()));
    this.announcer.flush();
    for (const { breakers } of this.claimers)
      for (const breaker of breakers.values()) breaker.clear();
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
      for (const claimer of this.claimers) this.mayHaveMore.add(claimer);
    }
    const wants = [...this.mayHaveMore].flatMap((claimer) =>
      clock.now() < claimer.claimAt && claimer.free(false) <= 0 ? [] : (claimer.want() ?? []),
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
    const suspects = [...this.claimed].some((portion) => portion.isSuspect) ? 0 : 1;
    const claimedAt = clock.now();
    this.groupResters = this.groupResters.filter(([, portion]) => this.claimed.has(portion));
    const { token, entries, cursors, askAgainInMs = Infinity } = await table.claim(wants, suspects);
    this.claimAt = Math.min(this.claimAt, clock.now() + Math.max(askAgainInMs, MIN_LOOK_MS));
    const lease = { token, claimedAt, leaseMs: this.options.leaseMs };
    for (const { type, states } of wants) {
      const claimer = this.claimers.find((each) => each.type === type) as Claimer;
      for (const [state] of states)
        claimer.cursors[state] = cursors[`${type} ${state}`] ?? (claimer.cursors[state] as string);
      const given = entries.get(type) ?? [];
      this.track(claimer.add(lease, given));
      // A claim that gave less than was asked for usually means that the table has no more. That is not so
      // with groups: each gets an equal share, so one group may have more while another left its share
      // unused.
      const wasFilled = states.some(
        ([wanted, most]) =>
          most > 0 && given.filter(({ state }) => state === wanted).length >= most,
      );
      if (!wasFilled && !given[0]?.jobs[0]?.group) this.mayHaveMore.delete(claimer);
    }
    if (this.stopping) return this.giveBackQueued(0);
    this.giveBackRestingGroups();
    this.fill();
    if (this.claimers.some(({ type, terms }) => terms?.rateLimit && entries.has(type)))
      await table.noteStarts(token);
  }

  /**
   * Starts queued portions. The type with the fewest portions under way goes first. Among equals, the type whose last
   * start is longest ago goes first.
   */
  private fill(): void {
    this.giveBackQueued(MAX_QUEUED_MS);
    const waiting = this.claimers.filter(({ queued }) => queued.length > 0);
    while (waiting.length > 0) {
      const [claimer] = waiting.sort(
        (a, b) => a.running - b.running || a.lastStartAt - b.lastStartAt,
      ) as [Claimer];
      const portion = claimer.next();
      if (portion) this.start(claimer, portion);
      else waiting.shift();
    }
  }

  private start(claimer: Claimer, portion: Portion): void {
    const { clock } = this.ports;
    const count = portion.isRetry ? 'retrying' : 'running';
    const startedAt = (claimer.lastStartAt = clock.now());
    claimer[count] += 1;
    const working = this.work(claimer, portion).then((halves) => {
      this.transactions.delete(working);
      claimer[count] -= 1;
      claimer.lastPortionMs = clock.now() - startedAt;
      if (halves) this.replace(claimer, portion, halves);
      else this.finish(claimer, portion);
      // All types share the slots for retries. Another type may have been waiting for the slot that this portion
      // has just freed, so claim again at once.
      if (portion.isRetry) this.claimAt = 0;
      if (this.stopping) this.giveBackQueued(0);
      this.fill();
      this.loop.wake();
    });
    if (!claimer.terms) this.transactions.add(working);
  }

  /** Never rejects. Gives the halves of a portion that was cut in two. */
  private async work(claimer: Claimer, portion: Portion): Promise<Portion[] | void> {
    const { ports, announcer } = this;
    const { terms } = claimer;
    if (terms)
      return claimer.withBreaker(portion.job.group ?? '', (breaker) =>
        workOnTask(ports, portion, terms, breaker),
      );
    if (portion.job.notice) return workOnNotice(ports, portion);

    const slot = portion.isRetry ? this.slots.takeForRetry() : this.slots.take();
    if (ports.clock.now() < this.swampedUntil && portion.jobs.length > DURING_FLOOD.batchSize)
      await this.giveWayToLanes();
    const onEnded = (jobs: FinalJob[]): void => {
      announcer.add(jobs);
      if (jobs.length > 1 || (claimer.queued.length === 0 && !portion.hasFollowers))
        announcer.flush();
    };
    const most = ports.clock.now() < this.floodUntil ? DURING_FLOOD.batchSize : Infinity;
    const batchSize = Math.min(this.options.batchSize, most);
    const halves = await new Transactions(ports, portion, {
      batchSize,
      onEnded,
      lockWaitMs: slot.lockWaitMs,
    }).work();
    slot.giveBack(portion.isRetry && portion.report.done.length === 0);
    return halves;
  }

  private async giveWayToLanes(): Promise<void> {
    const { clock } = this.ports;
    const giveUpAt = clock.now() + WHILE_SWAMPED.mostMs;
    while (!this.stopping && clock.now() < Math.min(this.swampedUntil, giveUpAt))
      await sleep(clock, WHILE_SWAMPED.lookMs);
  }

  private replace(claimer: Claimer, portion: Portion, halves: Portion[]): void {
    this.claimed.delete(portion);
    this.track(halves);
    claimer.queued.unshift(...halves);
  }

  private track(portions: Portion[]): void {
    const now = this.ports.clock.now();
    for (const portion of portions) {
      portion.queuedAt = now;
      this.claimed.add(portion);
    }
  }

  private finish(claimer: Claimer, portion: Portion): void {
    // While enough other portions are queued, the next job of this key is not needed at once.
    const canWait =
      claimer.queued.length > (claimer.running + claimer.retrying) / 2 && !portion.restsGroup;
    this.reportWithin(canWait ? GATHER_MS : 0);
    this.finished.push(portion);
    if (!portion.restsGroup) return;
    this.groupResters.push([claimer, portion]);
    this.giveBackRestingGroups();
  }

  private giveBackRestingGroups(): void {
    for (const [claimer, rester] of this.groupResters)
      this.giveBack(claimer, ({ job }) => job.group === rester.job.group);
  }

  private giveBackQueued(afterMs: number): void {
    const now = this.ports.clock.now();
    const isOverdue = ({ queuedAt }: Portion): boolean => now - queuedAt >= afterMs;
    for (const claimer of this.claimers) {
      const [first] = claimer.queued;
      if (!first) continue;
      // Thousands of tasks may be queued. They are in the order of their claims, so the first tells for all.
      if (claimer.terms && !isOverdue(first)) continue;
      if (!this.giveBack(claimer, isOverdue)) continue;
      claimer.lastPortionMs = Infinity;
      if (claimer.free(false) <= 0 && !claimer.terms) claimer.claimAt = now + LOOK_EVERY_MS;
    }
  }

  /** Gives back the queued portions for which `fits` is true, and says whether there were any. */
  private giveBack(claimer: Claimer, fits: (portion: Portion) => boolean): boolean {
    if (!claimer.queued.some(fits)) return false;
    const portions = claimer.queued.filter(fits);
    claimer.queued = claimer.queued.filter((portion) => !fits(portion));
    this.finished.push(...portions);
    this.reportWithin(0);
    return true;
  }

  private reportWithin(ms: number): void {
    const at = this.ports.clock.now() + ms;
    if (at < this.reportAt) this.reporting.wake();
    this.reportAt = Math.min(this.reportAt, at);
  }

  /**
   * Stores the reports of finished portions. After an error they are kept for the next try. Gives how long to
   * rest.
   */
  private async report(): Promise<number> {
    const restMs = this.reportAt - this.ports.clock.now();
    if (restMs > 0) return Math.min(restMs, LOOK_EVERY_MS);
    const portions = this.finished.slice(0, REPORTS_PER_TRANSACTION);
    if (portions.length === this.finished.length) this.reportAt = Infinity;
    try {
      const final = await this.ports.table.release(portions.map((portion) => portion.report));
      this.finished.splice(0, portions.length);
      for (const portion of portions) this.claimed.delete(portion);
      this.ports.announce(final);
      // A new rest ends at a time that the claiming loop does not know yet. A job of a group may have freed a
      // place under the group's concurrency, and a suspect has freed the one place for a suspect.
      if (
        portions.some(
          (portion) => portion.isPutOff || portion.isSuspect || portion.job.group !== undefined,
        )
      )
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
    // Portions that were claimed only just now are left out, since most portions end before they need a renewal.
    const due = [...this.claimed].filter(({ lease }) => askedAt - lease.claimedAt > everyMs / 2);
    if (due.length === 0) return everyMs;
    const claims = due.flatMap(({ leaders, lease }) =>
      leaders.map(({ position }) => ({ position, token: lease.token })),
    );
    const renewed = await table.renew(claims).catch((error) => {
      for (const portion of due) portion.metOutage = true;
      throw error;
    });
    const renewals = new Map(renewed.map((each) => [each.position, each]));
    for (const portion of due) portion.noteRenewal(askedAt, renewals.get(portion.first.position));
    return everyMs;
  }
}
