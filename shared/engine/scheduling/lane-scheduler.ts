import type { Family, Lane } from '../routing/lanes';
import type { Parts } from './batching';
import { crowdedKeys, cutIntoBatches, parkAll } from './batching';
import { DueTimers, TIMERS } from './due-timers';
import { FloodParking } from './flood';
import { HeadReader } from './heads';
import { Loop } from './loop';
import { forgetDroppedLanes } from './marks';
import { mergeHeads } from './merge';
import { ParkedKeys } from './parked-keys';
import type {
  Batch,
  Envelope,
  Epochs,
  Imposed,
  LaneHead,
  LaneJob,
  LanePorts,
  Queues,
  Settlement,
} from './ports';
import { BatchError } from './ports';
import { LANE_LOCK_WAIT_MS } from './retries';

const IDLE_MS = 1000;
const PAUSED_MS = 100;
/** The longest rest while a lane waits for envelopes that another worker is settling. */
const MAX_WAIT_REST_MS = 20;
/** What is left of a pass after this long is parked, so that new arrivals get their turn. */
const PASS_MS = 750;
/** After this many takeovers of a lane with no progress, the jobs at its head are parked as suspects. */
const TAKEOVERS_BEFORE_SUSPICION = 3;

/** A lane is swamped when it is this many times as deep as a flood must be. */
const SWAMPED_AT = 4;

const FROM_A_LANE = { lockWaitMs: LANE_LOCK_WAIT_MS, brief: true };

export interface LaneOptions {
  family: Family;
  batchSize: number;
  /**
   * A key has a flood if its lane holds more than `depth` jobs, and at least `jobs` of those at the head are
   * on that key. While the family has no job on any other key, `depthAlone` applies in place of `depth`. A
   * pass that has to park at least `jobs` jobs, for any reason, also treats them as a flood.
   */
  flood: { depth: number; depthAlone: number; jobs: number };
}

/**
 * Empties a family's lanes into PostgreSQL. Jobs are settled at once where that is quick, and
 * parked where it is not, so that no job holds up its lane.
 */
export class LaneScheduler {
  /** This map is replaced and never changed in place, so a batch keeps the epochs that it was planned under. */
  private epochs: Epochs = new Map();
  /** The lanes that the next pass must read, because they may hold envelopes. */
  private readonly awake = new Set<string>();
  /** The lanes in which this worker has made no progress since it took them, each with its takeovers. */
  private readonly unproven = new Map<string, number>();
  private readonly heads: HeadReader;
  private readonly timers: DueTimers;
  private readonly parkedKeys: ParkedKeys;
  private readonly flood: FloodParking;
  private readonly loop: Loop;
  /** Ends when the envelopes of the current pass have been settled or parked. */
  private current?: Promise<void>;
  private waits = 0;
  private isSwamped = false;
  /**
   * Set when a batch was refused because of a pause. The passes then do nothing while all lanes are paused.
   * If only some are paused, their jobs are parked, so that they hold up no other lane.
   */
  private mayAllBePaused = false;
  /**
   * The most envelopes that the next pass takes. It drops to 1 after an error, and doubles after each good
   * pass. A pass that fails starts again from its first envelope, so if the connection keeps breaking, only
   * short passes make progress.
   */
  private passSize = Infinity;

  constructor(
    private readonly ports: LanePorts,
    private readonly options: LaneOptions,
  ) {
    this.flood = new FloodParking(
      async ({ jobs, envelopes, epochs }) => {
        await this.settle({ run: [], park: jobs, end: [], epochs, ...FROM_A_LANE });
        ports.queues.complete(envelopes);
      },
      (envelopes) => envelopes.forEach(({ lane }) => this.wake(lane)),
    );
    this.heads = new HeadReader(ports.queues, (envelope) => this.flood.has(envelope));
    this.timers = new DueTimers(ports);
    this.parkedKeys = new ParkedKeys(ports, options.batchSize);
    this.loop = new Loop(ports, () => this.pass());
  }

  /** Starts to work on the lane. `takeovers` is how often it was taken since an owner last made progress. */
  own(lane: string, epoch: string, takeovers: number): void {
    this.epochs = new Map([...this.epochs, [lane, epoch]]);
    this.unproven.set(lane, takeovers);
    this.timers.lookNow();
    this.wake(lane);
  }

  /** Starts nothing more for the lane, and resolves when what is under way has ended. */
  async disown(lane: string): Promise<void> {
    this.epochs = new Map([...this.epochs].filter(([name]) => name !== lane));
    this.unproven.delete(lane);
    await Promise.allSettled([this.current]);
    await this.flood.untilIdle();
  }

  /** Makes the next pass read the lane, and starts that pass at once. */
  wake(lane: string): void {
    this.awake.add(lane);
    this.loop.wake();
  }

  /** Called when a timer has been added that is due at once. */
  wakeTimers(): void {
    this.timers.lookNow();
    this.loop.wake();
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    await this.flood.untilIdle();
  }

  /** The owner of this lane also sees to the family's timers. */
  private get firstLane(): string {
    return (this.ports.lanes().ofFamily(this.options.family)[0] as Lane).name;
  }

  /** Settles or parks what is at the head of the lanes. Gives how long to rest. */
  private async pass(): Promise<number> {
    if ((this.mayAllBePaused &&= await this.ports.store.areAllPaused())) return PAUSED_MS;
    const { epochs, ports } = this;
    const own = [...this.awake].filter((lane) => epochs.has(lane));
    this.awake.clear();
    let lock: ReturnType<Queues['tryLock']> | undefined;
    const mayRead = async (lane: string): Promise<boolean> =>
      epochs.has(lane) || (await (lock ??= ports.queues.tryLock())) !== undefined;
    try {
      const restMs = await this.settleHeads(own, epochs, mayRead);
      ports.onPass();
      return restMs;
    } catch (error) {
      for (const lane of own) this.awake.add(lane);
      this.timers.forget();
      this.timers.lookNow();
      if (error instanceof BatchError && error.kind === 'fenced')
        return this.giveUp(error.lane as string, epochs);
      this.mayAllBePaused = error instanceof BatchError && error.kind === 'paused';
      if (this.mayAllBePaused) return 0;
      this.passSize = 1;
      throw error;
    } finally {
      void lock?.then(
        (release) => release?.(),
        () => undefined,
      );
    }
  }

  private async settleHeads(
    own: string[],
    epochs: Epochs,
    mayRead: (lane: string) => Promise<boolean>,
  ): Promise<number> {
    const { heads, ports } = this;
    if (!this.flood.accepts(epochs)) await this.flood.finish();
    const hasTimers = epochs.has(this.firstLane);
    if (!hasTimers) this.timers.forget();
    const due = hasTimers ? await this.timers.read() : undefined;
    await heads.read(own, new Map(due && [[TIMERS, due]]), mayRead);

    const read = [...heads.byLane.values()].flatMap((head) => head.envelopes);
    const { failed, unknown } = await ports.store.resolveKeys(read.flatMap(({ jobs }) => jobs));
    const unreadable = (envelope: Envelope): boolean =>
      unknown.some((job) => envelope.jobs.includes(job));
    const sources = due ? [...own, TIMERS] : own;
    const envelopes = mergeHeads(heads, sources, unreadable).slice(0, this.passSize);
    if (envelopes.length > 0) await (this.current = this.admit(envelopes, failed, epochs));
    this.passSize *= 2;

    const taken = new Set(envelopes);
    const left = sources.filter((lane) =>
      heads.byLane.get(lane)?.envelopes.some((each) => !taken.has(each)),
    );
    for (const lane of sources) {
      const {
        isWhole,
        envelopes: [first],
      } = heads.byLane.get(lane) as LaneHead;
      if (left.includes(lane) || (first && !isWhole)) this.awake.add(lane);
      if ((first ? taken.has(first) : isWhole) && this.unproven.delete(lane))
        ports.onRecovered(lane);
    }
    if (left.length > 0) await forgetDroppedLanes(ports, read);
    this.waits = envelopes.length > 0 || left.length === 0 ? 0 : this.waits + 1;
    if (this.awake.size > 0) return Math.min(this.waits, MAX_WAIT_REST_MS);
    return hasTimers ? this.timers.msUntilLook : IDLE_MS;
  }

  private async admit(envelopes: Envelope[], failed: Imposed[], epochs: Epochs): Promise<void> {
    const { operations, queues } = this.ports;
    const jobs = envelopes.flatMap((envelope) => envelope.jobs);
    const [newlyFlooded] = await Promise.all([
      this.floodedKeys(jobs),
      this.parkedKeys.refresh(jobs.filter((job) => operations.ledgerOf(job))),
    ]);
    this.parkedKeys.add(newlyFlooded);
    const parkAsSuspects = Math.max(...this.unproven.values()) >= TAKEOVERS_BEFORE_SUSPICION;
    const flooded = this.flood.keys;
    const isFlooded = ({ keys }: LaneJob): boolean => keys.some((key) => flooded.has(key));
    const batches = cutIntoBatches(jobs, {
      ledgerOf: (job) => operations.ledgerOf(job),
      mustPark: (job) =>
        parkAsSuspects ||
        !operations.knows(job) ||
        this.parkedKeys.holdUp(job) ||
        isFlooded(job) ||
        // The commit deletes a timer's row. If the worker then died before `afterCommit`, nothing would bring
        // the job back. An entry stays until `afterCommit` is done, so the job is parked.
        (job.timer === true && operations.hasAfterCommit(job)),
      imposed: new Map(failed.map(({ job, ending }) => [job.id, ending])),
      batchSize: this.options.batchSize,
    });
    const hasTimers = envelopes.some(({ lane }) => lane === TIMERS);
    const { park } = batches.at(-1) as Parts;
    const isFlood = park.length >= this.options.flood.jobs || park.some(isFlooded);
    const parkLater = isFlood && !hasTimers && !parkAsSuspects ? park.splice(0) : [];
    if (park.some(isFlooded)) await this.flood.finish();
    await this.settleInTurn(batches, { ...FROM_A_LANE, epochs, parkAsSuspects });
    if (hasTimers) this.timers.forget();
    if (parkLater.length > 0) this.flood.add({ jobs: parkLater, envelopes, epochs });
    else queues.complete(envelopes.filter(({ lane }) => lane !== TIMERS));
  }

  private async settleInTurn(all: Parts[], terms: Omit<Batch, keyof Parts>): Promise<void> {
    const { clock } = this.ports;
    const endAt = clock.now() + PASS_MS;
    const batches: Batch[] = all
      .filter(({ run, park, end }) => run.length + park.length + end.length > 0)
      .map((parts) => ({ ...terms, ...parts }));
    for (let batch = batches.shift(); batch; batch = batches.shift()) {
      if (clock.now() > endAt) batch = { ...terms, ...parkAll([batch, ...batches.splice(0)]) };
      batch.next = batches[0];
      await this.settle(batch);
    }
  }

  /**
   * The keys that have a flood. Parking their jobs, many to an entry, is several times quicker than deciding
   * them, so the lane stays short. But it is extra work, so a flood that is in nobody's way may grow longer.
   */
  private async floodedKeys(jobs: LaneJob[]): Promise<string[]> {
    const { flood, family } = this.options;
    const { byLane } = this.heads;
    const isAll = [...byLane.values()].every(({ isWhole }) => isWhole);
    const mayBeFlood = jobs.length >= flood.jobs && (!isAll || jobs.length > flood.depth);
    const lanes = this.ports.lanes().ofFamily(family);
    const loads = mayBeFlood ? await this.ports.queues.measure(lanes.map(({ name }) => name)) : [];
    const isAlone = loads.reduce((sum, { keys }) => sum + keys, 0) <= 1 && !byLane.has(TIMERS);
    const deep = loads.filter((load) => load.jobs > (isAlone ? flood.depthAlone : flood.depth));
    this.isSwamped = !isAlone && deep.some((load) => load.jobs > SWAMPED_AT * flood.depth);
    // Nobody counts the due timers. They are taken as a flood if one read could not fetch them all.
    const isInDeepLane = (job: LaneJob): boolean =>
      job.timer ? !byLane.get(TIMERS)?.isWhole : deep.some(({ lane }) => lane === job.lane);
    return crowdedKeys(jobs.filter(isInDeepLane), flood.jobs);
  }

  private async settle(batch: Batch): Promise<void> {
    const { final, parkedKeys, unfinished } = await this.settleOrPark(batch);
    this.ports.announce(final);
    if (batch.run.length > 0) this.parkedKeys.add(parkedKeys);
    if (unfinished.length > 0) {
      const park = unfinished.map(({ job }) => job);
      await this.ports.store.settle({ ...batch, run: [], park, end: [], parkSettled: true });
    }
    if (batch.park.length >= this.options.flood.jobs)
      this.ports.onFlood(this.isSwamped ? 'swamped' : 'flood');
  }

  /**
   * Settles the batch. If a lane is paused or a job causes an error, the whole batch is parked instead. The
   * scheduler of the waiting table then finds the job at fault.
   */
  private async settleOrPark(batch: Batch): Promise<Settlement> {
    const { store } = this.ports;
    try {
      return await store.settle(batch);
    } catch (error) {
      if (!(error instanceof BatchError) || error.kind === 'fenced' || batch.run.length === 0)
        throw error;
      const parked = await store.settle({ ...batch, ...parkAll([batch]) });
      return { ...parked, parkedKeys: batch.run.flatMap(({ keys }) => keys) };
    }
  }

  /**
   * Gives up a lane after the fence has turned a batch away. If this worker has taken the lane again since
   * that batch was planned, only the batch's epoch was old, and the worker keeps the lane.
   */
  private giveUp(lane: string, epochs: Epochs): number {
    if (this.epochs.get(lane) === epochs.get(lane)) {
      void this.disown(lane);
      this.ports.onFenced(lane);
    }
    return 0;
  }
}
