import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { unavailable } from '../../platform/input/problem';
import { describeError } from '../../platform/logs/logger';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause, unlessAborted, withDeadline } from '../../platform/pacing/waits';
import { connectionFault, untilConnected } from '../../platform/redis/connect';
import { explainRefusal } from '../../platform/redis/refusals';
import type { VariableTable } from '../../platform/settings/variables';
import { SetupError } from '../../platform/settings/variables';
import { Binding } from '../binding/binding';
import { QUIET_MS, REFUSALS } from '../binding/judge';
import type { LossHandler } from '../binding/loss';
import type { Family } from '../routing/lanes';
import { LaneMap } from '../routing/lanes';
import type { Layout } from '../stores/layout';
import { isNotMigrated, NOT_MIGRATED, readLayout, writeLayout } from '../stores/layout';
import { engineVariables } from '../stores/settings';
import type { Stores } from '../stores/stores';
import { checkAccess } from './access';
import { ClockCheck } from './clock';
import { Lifetimes } from './lifetimes';
import { takeLayout } from './pairing';
import type { Member, WorkerReport } from './roster';
import { Roster } from './roster';

export const BEAT_EVERY_MS = 500;
const START_DEADLINE_MS = 3000;
const JOIN_DEADLINE_MS = 1000;
const VERIFY_EVERY_MS = 750;
const VERIFY_RETRY_MS = 250;
const VERIFY_DEADLINE_MS = 5000;

/**
 * This process's place in the deployment. It keeps signing the roster, and keeps checking the binding and
 * the clock. The process queues and settles nothing unless it has signed the roster, under the stored
 * layout, within the last `leaseMs`. That rule lets the lane count change safely while processes run.
 */
export class Presence {
  readonly id = `${hostname()}-${process.pid}-${randomBytes(3).toString('hex')}`;
  readonly roster: Roster;
  readonly binding: Binding;
  /** Fires if this process must not go on; the reason says why. */
  readonly mustStop: AbortSignal;
  /** Set once the process has joined. After that, only the layout's step and lane counts change. */
  layout?: Layout;
  lanes?: LaneMap;
  members: Member[] = [];
  /** Whether the last check found a database that takes writes and belongs to these queues. */
  reachesDatabase = false;
  describeWorker?: () => WorkerReport | undefined;
  /**
   * Called at each signing and for each new layout. Gives the step of the layout by which this process
   * sends requests, which is the old step until the requests that are under way have been sent.
   */
  followLayout?: () => number | undefined;
  private readonly stopping = new AbortController();
  private readonly clock: ClockCheck;
  private readonly lifetimes: Lifetimes;
  private bindingFault?: SetupError;
  private listedUntil = 0;
  /** The layout's step at the time when this process last came onto the roster after being off it. */
  private listedFromStep = 0;
  private beating?: Promise<void>;
  private loops: Stoppable[] = [];

  constructor(
    private readonly stores: Stores,
    private readonly families: readonly Family[],
    features: readonly (LossHandler & { variables?: VariableTable })[],
  ) {
    this.roster = new Roster(stores.redis, stores.settings.redisPrefix);
    this.binding = new Binding(stores, (db) => takeLayout(stores, families, db), features);
    this.clock = new ClockCheck(stores.redis, stores.settings.redisPrefix);
    this.lifetimes = new Lifetimes(stores, [
      engineVariables,
      ...features.map(({ variables = {} }) => variables),
    ]);
    this.mustStop = this.stopping.signal;
  }

  /** Why this process may do no work for now. The process goes on by itself once the cause is mended. */
  get fault(): SetupError | undefined {
    return this.bindingFault ?? this.clock.fault;
  }

  /** Whether any live worker has the operation. */
  isServed(type: string): boolean {
    return this.members.some(({ work }) => work?.operations[type] !== undefined);
  }

  assertFit(): void {
    const { fault } = this;
    if (fault) throw fault;
  }

  /**
   * Joins the deployment. Throws if the stores are wrong for this process. If it cannot tell yet, as when a
   * store is down, it returns and keeps trying in the background.
   */
  async start(): Promise<void> {
    const { redis, settings, log } = this.stores;
    const restMs = Math.min(BEAT_EVERY_MS, settings.leaseMs / 4);
    this.loops = [
      repeat('Joining the deployment', restMs, log, () => this.beat()),
      repeat('Reaching the database', VERIFY_RETRY_MS, log, async (stopping) => {
        if (!this.layout || this.mustStop.aborted) return;
        const verifying = withDeadline(this.verify(), VERIFY_DEADLINE_MS, 'A store');
        await unlessAborted(verifying, stopping).catch((error) => {
          if (redis.status === 'ready') this.reachesDatabase = false;
          throw error;
        });
        await pause(VERIFY_EVERY_MS, stopping);
      }),
    ];
    const giveUpAt = performance.now() + 2 * QUIET_MS;
    for (;;) {
      await withDeadline(this.beat(), START_DEADLINE_MS, 'A store').catch(() => undefined);
      this.mustStop.throwIfAborted();
      // Just after a restart of PostgreSQL, the binding waits a few seconds to be sure that the old server
      // is gone. Wait for that here, or the caller's first requests would get a 503 although both stores
      // are healthy.
      if (!this.binding.isWaiting || performance.now() > giveUpAt) return;
      await pause(VERIFY_RETRY_MS);
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await this.roster.leave(this.id).catch(() => undefined);
  }

  /**
   * Resolves once this process is on the roster and has no fault. If its listing has run out, as after a
   * freeze or an outage, it signs the roster again first.
   */
  async confirm(): Promise<void> {
    if (performance.now() >= this.listedUntil || this.fault) await this.beat();
  }

  async untilKnown(): Promise<Layout> {
    try {
      if (!this.layout) await withDeadline(this.beat(), JOIN_DEADLINE_MS, 'A store');
      return this.layout as Layout;
    } catch (error) {
      const why = 'Keylane has not reached both stores yet, or the database is not migrated.';
      throw unavailable(error instanceof SetupError ? error.message : why, error);
    }
  }

  async untilLanes(): Promise<LaneMap> {
    await this.untilKnown();
    return this.lanes as LaneMap;
  }

  beat(): Promise<void> {
    return (this.beating ??= this.signIn().finally(() => (this.beating = undefined)));
  }

  private async signIn(): Promise<void> {
    this.mustStop.throwIfAborted();
    const { redis, settings } = this.stores;
    await untilConnected(redis, BEAT_EVERY_MS);
    await this.stopIfRefused(async () => {
      const fault = connectionFault(redis);
      if (fault) throw fault;
      await this.clock.measure();
    });
    this.assertFit();
    const layout = this.layout ?? (await this.stopIfRefused(() => this.prepareToJoin()));
    await this.lifetimes.agree();
    const startedAt = performance.now();
    const step = this.followLayout?.() ?? layout.step;
    const member = { id: this.id, step, work: this.describeWorker?.() };
    const answer = await this.roster.sign(layout, { member, ttlMs: settings.leaseMs });
    if (answer.layout.deployment !== layout.deployment) {
      this.listedUntil = 0;
      await this.resolveLayoutConflict();
      return this.signIn();
    }
    // Processes of an earlier release can no longer sign the roster. But they go on accepting requests
    // until they notice that, so this process waits until they have left the roster.
    if (answer.members.some((each) => each.step === undefined))
      throw new Error('Waiting for the processes of an earlier release to stop');
    this.adopt(answer.layout);
    this.binding.joined = layout.deployment;
    this.members = answer.members;
    if (performance.now() >= this.listedUntil) this.listedFromStep = answer.layout.step;
    this.listedUntil = startedAt + settings.leaseMs;
  }

  /**
   * Whether requests that were routed at this step are sure to be settled, and in order. A change of the lane
   * count waits for the requests of every process on the roster. But a frozen process drops off the roster, and
   * the change may meanwhile have found its old lanes empty, even if it has taken no further step yet.
   */
  mayStillRouteBy(step: number): boolean {
    return step >= this.listedFromStep && (this.layout as Layout).step <= step + 1;
  }

  private adopt(layout: Layout): void {
    if (this.layout && this.layout.step >= layout.step) return;
    this.layout = layout;
    this.lanes = new LaneMap(this.families, layout);
    this.followLayout?.();
  }

  /**
   * Runs a step of joining. A SetupError stops the process for good only if it has not joined yet. A
   * process that has joined keeps trying until someone mends the setup.
   */
  private async stopIfRefused<T>(step: () => Promise<T>): Promise<T> {
    try {
      return await step();
    } catch (thrown) {
      const error = explainRefusal(thrown) ?? thrown;
      if (error instanceof SetupError && !this.layout) this.stopWith(error.message);
      throw error;
    }
  }

  /**
   * Gives the layout to join with, after checking the access to Redis and the binding. If PostgreSQL is
   * down, Redis's copy of the layout is used, so that an API can start and take requests during the outage.
   */
  private async prepareToJoin(): Promise<Layout> {
    let outage: unknown;
    const stored = await readLayout(this.stores.db).catch((error) => void (outage = error));
    if (isNotMigrated(outage)) throw new Error(NOT_MIGRATED, { cause: outage });
    const layout = stored ?? (await this.roster.layout());
    if (!layout) throw new Error(`PostgreSQL: ${describeError(outage)}`, { cause: outage });
    await checkAccess(this.stores, layout.deployment);
    if (stored) {
      await this.binding.verify();
      this.reachesDatabase = true;
    }
    return layout;
  }

  private async verify(): Promise<void> {
    try {
      await this.binding.verify();
      // After a restore or a failover, the queues may know of a lane count that the database has forgotten.
      const [own, stored] = [this.layout as Layout, await readLayout(this.stores.db)];
      if (stored.step < own.step) await writeLayout(this.stores.db, own);
      this.adopt(stored);
      [this.bindingFault, this.reachesDatabase] = [undefined, true];
    } catch (error) {
      if (error instanceof SetupError) this.bindingFault = error;
      throw error;
    }
  }

  private async resolveLayoutConflict(): Promise<void> {
    const { stores, families, layout } = this;
    if (layout && layout.deployment !== (await readLayout(stores.db)).deployment)
      this.stopWith(REFUSALS.changed);
    if (!(await takeLayout(stores, families, stores.db))) this.stopWith(REFUSALS.otherDatabase);
  }

  private stopWith(why: string): never {
    const error = new SetupError(why);
    this.stopping.abort(error);
    throw error;
  }
}
