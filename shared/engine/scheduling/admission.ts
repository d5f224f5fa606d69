import type { Family } from '../routing/lanes';
import type { Parts } from './batching';
import { crowdedKeys, cutIntoBatches, parkAll } from './batching';
import { TIMERS } from './due-timers';
import { FloodParking } from './flood';
import { ParkedKeys } from './parked-keys';
import type {
  Batch,
  Envelope,
  Epochs,
  Imposed,
  LaneHead,
  LaneJob,
  LaneLoad,
  LanePorts,
  Settlement,
} from './ports';
import { BatchError } from './ports';
import { LANE_LOCK_WAIT_MS } from './retries';

/** What is left of a pass after this long is parked, so that new arrivals get their turn. */
const PASS_MS = 750;
/** A lane is swamped when it is this many times as deep as a flood must be. */
const SWAMPED_AT = 4;

const FROM_A_LANE = { lockWaitMs: LANE_LOCK_WAIT_MS, brief: true };

export interface LaneOptions {
  family: Family;
  batchSize: number;
  /**
   * A key has a flood if its lane holds more than `depth` jobs, and at least `jobs` of those at the head are
   * on that key. While nothing else of the family waits, `depthAlone` applies in place of `depth`. A
   * pass that has to park at least `jobs` jobs, for any reason, also treats them as a flood.
   */
  flood: { depth: number; depthAlone: number; jobs: number };
}

/** What one pass has taken from the lanes. */
export interface Pass {
  heads: ReadonlyMap<string, LaneHead>;
  /** In the order in which their jobs are to be decided. */
  envelopes: Envelope[];
  failed: Imposed[];
  epochs: Epochs;
  parkAsSuspects: boolean;
  /** More envelopes are waiting, so the next pass may be read and planned while this one is stored. */
  mayOverlap: boolean;
}

interface Plan {
  batches: Batch[];
  /** The jobs that are left to `FloodParking` once the batches have committed. */
  parkLater: LaneJob[];
  /** The batches park jobs on a key whose earlier jobs `FloodParking` has yet to store. */
  followsFlood: boolean;
}

const NOTHING: Plan = { batches: [], parkLater: [], followsFlood: false };

/**
 * Moves the jobs of each pass into PostgreSQL, one pass after another. Jobs are settled at once where that is
 * quick, and parked where it is not, so that no job holds up its lane.
 */
export class Admission {
  private readonly parkedKeys: ParkedKeys;
  private readonly flood: FloodParking;
  /** Ends when the batches of the latest pass have ended. */
  private storing: Promise<void> = Promise.resolve();
  /** The last pass, if `admit` has returned without waiting for its batches. */
  private overlapped?: { envelopes: Envelope[]; lastBatch: Batch };
  private isSwamped = false;

  /** `readAgain` is called with envelopes that `has` no longer hides. */
  constructor(
    private readonly ports: LanePorts,
    private readonly options: LaneOptions,
    private readonly readAgain: (envelopes: Envelope[]) => void,
  ) {
    this.parkedKeys = new ParkedKeys(ports, options.batchSize);
    this.flood = new FloodParking(async ({ jobs, envelopes, epochs }) => {
      await this.settle({ run: [], park: jobs, end: [], epochs, ...FROM_A_LANE });
      ports.queues.complete(envelopes);
    }, readAgain);
  }

  /** Whether an earlier pass has taken the envelope, although it may still be in its lane. */
  has(envelope: Envelope): boolean {
    const isSame = ({ id }: Envelope): boolean => id === envelope.id;
    return this.flood.has(envelope) || this.overlapped?.envelopes.some(isSame) === true;
  }

  /** Call it before a pass reads the lanes. It throws if the parking of a flood has failed. */
  async prepare(epochs: Epochs): Promise<void> {
    if (!this.flood.accepts(epochs)) await this.flood.finish();
  }

  /**
   * Stores the pass after the one before it. A pass that may overlap is not waited for. If it fails, the next
   * call throws its error and stores nothing, because the later jobs would overtake the failed ones.
   */
  async admit(pass: Pass): Promise<void> {
    const { storing: earlier, overlapped } = this;
    const planning = pass.envelopes.length > 0 ? this.plan(pass) : NOTHING;
    this.storing = earlier.then(async () => this.store(pass, await planning));
    this.storing.catch(() => undefined);
    const plan = await planning;
    if (overlapped) overlapped.lastBatch.next = plan.batches[0];
    await earlier;
    this.endOverlap();
    const lastBatch = plan.batches.at(-1);
    // The next plan must know the keys of a flood, and `FloodParking` learns them only after the batches.
    if (pass.mayOverlap && lastBatch && plan.parkLater.length === 0)
      this.overlapped = { envelopes: pass.envelopes, lastBatch };
    else await this.storing;
  }

  /** Call it after an error. The next pass then reads every envelope again that was not stored. */
  async reset(): Promise<void> {
    await (this.storing = this.storing.catch(() => undefined));
    this.endOverlap();
  }

  async untilIdle(): Promise<void> {
    await Promise.allSettled([this.storing]);
    await this.flood.untilIdle();
  }

  private endOverlap(): void {
    this.readAgain(this.overlapped?.envelopes ?? []);
    this.overlapped = undefined;
  }

  private async plan({ heads, envelopes, failed, epochs, parkAsSuspects }: Pass): Promise<Plan> {
    const { operations } = this.ports;
    const jobs = envelopes.flatMap((envelope) => envelope.jobs);
    const [newlyFlooded] = await Promise.all([
      this.floodedKeys(jobs, heads),
      this.parkedKeys.refresh(jobs.filter((job) => operations.ledgerOf(job))),
    ]);
    this.parkedKeys.add(newlyFlooded);
    const flooded = this.flood.keys;
    const isFlooded = ({ keys }: LaneJob): boolean => keys.some((key) => flooded.has(key));
    const all = cutIntoBatches(jobs, {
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
    const { park } = all.at(-1) as Parts;
    const isFlood = park.length >= this.options.flood.jobs || park.some(isFlooded);
    const parkLater = isFlood && !hasTimers && !parkAsSuspects ? park.splice(0) : [];
    const batches: Batch[] = all
      .filter(({ run, park, end }) => run.length + park.length + end.length > 0)
      .map((parts) => ({ ...FROM_A_LANE, epochs, parkAsSuspects, ...parts }));
    batches.forEach((batch, index) => (batch.next = batches[index + 1]));
    return { batches, parkLater, followsFlood: park.some(isFlooded) };
  }

  /**
   * The keys that have a flood. Parking their jobs, many to an entry, is several times quicker than deciding
   * them, so the lane stays short. But it is extra work, so a flood that is in nobody's way may grow longer.
   */
  private async floodedKeys(jobs: LaneJob[], heads: Pass['heads']): Promise<string[]> {
    const { flood, family } = this.options;
    const isAll = [...heads.values()].every(({ isWhole }) => isWhole);
    const mayBeFlood = jobs.length >= flood.jobs && (!isAll || jobs.length > flood.depth);
    const lanes = this.ports.lanes().ofFamily(family);
    const loads = mayBeFlood ? await this.ports.queues.measure(lanes.map(({ name }) => name)) : [];
    const isAlone = !heads.has(TIMERS) && (await this.isFloodAlone(loads));
    const deep = loads.filter((load) => load.jobs > (isAlone ? flood.depthAlone : flood.depth));
    this.isSwamped = !isAlone && deep.some((load) => load.jobs > SWAMPED_AT * flood.depth);
    // Nobody counts the due timers. They are taken as a flood if one read could not fetch them all.
    const isInDeepLane = (job: LaneJob): boolean =>
      job.timer ? !heads.get(TIMERS)?.isWhole : deep.some(({ lane }) => lane === job.lane);
    return crowdedKeys(jobs.filter(isInDeepLane), flood.jobs);
  }

  /** Whether the lanes have a flood, and nothing else of the family waits for it. */
  private async isFloodAlone(loads: LaneLoad[]): Promise<boolean> {
    const hasOneKey = loads.reduce((sum, { keys }) => sum + keys, 0) <= 1;
    if (!hasOneKey || loads.every(({ jobs }) => jobs <= this.options.flood.depth)) return false;
    // The timers may be another worker's, which cannot pass the flood while that is in its lane.
    return (await this.ports.store.dueTimers()).jobs.length === 0;
  }

  private async store({ envelopes, epochs }: Pass, plan: Plan): Promise<void> {
    const { clock, queues } = this.ports;
    if (plan.followsFlood) await this.flood.finish();
    const endAt = clock.now() + PASS_MS;
    const left = [...plan.batches];
    for (let batch = left.shift(); batch; batch = left.shift()) {
      if (clock.now() > endAt)
        batch = { ...batch, ...parkAll([batch, ...left.splice(0)]), next: undefined };
      await this.settle(batch);
    }
    if (plan.parkLater.length > 0) this.flood.add({ jobs: plan.parkLater, envelopes, epochs });
    else queues.complete(envelopes.filter(({ lane }) => lane !== TIMERS));
  }

  private async settle(batch: Batch): Promise<void> {
    const { final, parkedKeys, unfinished } = await this.settleOrPark(batch);
    this.ports.announce(final);
    this.parkedKeys.add(parkedKeys);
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
}
