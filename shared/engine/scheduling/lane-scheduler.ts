import type { FinalJob } from '../jobs/job';
import type { Lane } from '../routing/lanes';
import type { Alarm } from './alarm';
import { cutIntoBatches, parkAll } from './batching';
import type { Reading } from './heads';
import { readHeads } from './heads';
import type { Holdings } from './holdings';
import { mergeHeads } from './merge';
import type { ParkedScheduler } from './parked-scheduler';
import type { Batch, Envelope, Epochs, LaneHead, Ports, Queues, Settlement } from './ports';
import { BatchError } from './ports';
import { errorByAdmin, LANE_LOCK_WAIT_MS } from './retries';

const IDLE_MS = 1000;
/** The longest rest while a lane waits for envelopes that another worker is settling. */
const MAX_WAIT_REST_MS = 20;
/** What is left of a pass after this long is parked, so that new arrivals get their turn. */
const PASS_MS = 750;
/** Keys remembered as parked. Forgetting them costs one slow batch. */
const MAX_PARKED_KEYS = 100_000;

/**
 * Empties a family's lanes into PostgreSQL. Jobs are settled at once where that is quick, and
 * parked where it is not, so that no job holds up its lane.
 */
export class LaneScheduler {
  /** When the last pass began that ended without an error. */
  passedFrom = -Infinity;
  /** The envelopes that are being settled. */
  current?: Promise<void>;
  /** The end of the last pass. It is not awaited there, so that it shares a packet with the next read. */
  completing?: Promise<unknown>;
  /** Lanes that were empty and have not been added to since. */
  private readonly idle = new Set<string>();
  /** Their rows may be locked, so their jobs are left out of the ledger's read. */
  private readonly parkedKeys = new Set<string>();
  /** Heads that came with the wake-up, while no pass was under way. Undefined during a pass. */
  private woken?: Map<string, LaneHead>;
  private waits = 0;
  /**
   * Envelopes for the next pass. A pass that is cut short starts again from its first envelope, so
   * over a connection that keeps breaking only short ones get through.
   */
  private passSize = Infinity;

  constructor(
    private readonly ports: Ports,
    private readonly layout: { lanes: Lane[]; batchSize: number },
    private readonly holdings: Holdings,
    private readonly parking: ParkedScheduler,
    private readonly alarm: Alarm,
  ) {}

  /** Has the lane read again. */
  wake(lane: string, head?: LaneHead): void {
    // An empty head proves nothing: it may be old, or from a server that is no longer the primary.
    if (head?.envelopes.length) this.woken?.set(lane, head);
    this.idle.delete(lane);
    this.alarm.ring();
  }

  /** Settles or parks what is at the head of the lanes. Gives how long to rest. */
  async pass(): Promise<number> {
    const { woken } = this;
    this.woken = undefined;
    const restMs = await this.settleHeads(woken);
    this.woken = new Map();
    return restMs;
  }

  private async settleHeads(known?: ReadonlyMap<string, LaneHead>): Promise<number> {
    const { holdings, ports } = this;
    const startedAt = ports.clock.now();
    await holdings.checkPauses();
    for (const key of await this.parking.letCatchUp()) this.parkedKeys.delete(key);
    const { active, epochs, paused } = holdings;
    let lock: ReturnType<Queues['tryLock']> | undefined;
    const mayRead = async (lane: string): Promise<boolean> =>
      epochs.has(lane) || (await (lock ??= ports.queues.tryLock())) !== undefined;
    try {
      const awake = active.filter((lane) => !this.idle.has(lane));
      const { completing } = this;
      this.completing = undefined;
      const [heads] = await Promise.all([
        readHeads(ports, this.layout.lanes, awake, mayRead, known),
        completing,
      ]);
      for (const lane of heads.empty) if (awake.includes(lane)) this.sleepOn(lane);
      const failures = await this.failuresOf(heads);
      const ready = mergeHeads(heads, this.layout.lanes, awake, paused);
      const envelopes = ready.slice(0, this.passSize);
      if (envelopes.length > 0)
        await (this.current = this.admit(envelopes, failures, epochs, paused));
      this.passSize *= 2;
      this.passedFrom = startedAt;
      this.waits = envelopes.length > 0 ? 0 : this.waits + 1;
      if (envelopes.length > 0) return 0;
      const waiting = awake.some((lane) => !heads.empty.includes(lane));
      if (waiting) {
        holdings.checkPausesSoon();
        return Math.min(this.waits, MAX_WAIT_REST_MS);
      }
      this.waits = 0;
      return Math.min(IDLE_MS, holdings.msUntilPauseCheck);
    } catch (error) {
      if (['fenced', 'paused'].includes(holdings.learnFrom(error, epochs))) return 0;
      this.passSize = 1;
      throw error;
    } finally {
      void lock?.then(
        (release) => release?.(),
        () => undefined,
      );
    }
  }

  private sleepOn(lane: string): void {
    this.idle.add(lane);
    void this.ports.queues.untilAdded(lane).then((head) => this.wake(lane, head));
  }

  /** Also gives the jobs their real keys, which the merge needs. */
  private async failuresOf({ byLane, failRequests }: Reading): Promise<Map<string, string>> {
    const failures = new Map<string, string>();
    for (const [lane, ids] of failRequests) {
      for (const id of ids) failures.set(id, errorByAdmin());
      if (ids.length > 0) this.parking.noteFailRequests(lane);
    }
    const jobs = [...byLane.values()].flat().flatMap((envelope) => envelope.jobs);
    const unresolved = await this.ports.jobs.resolveKeys(
      jobs.filter(({ id }) => !failures.has(id)),
    );
    for (const { job, error } of unresolved) failures.set(job.id, error);
    return failures;
  }

  private async admit(
    envelopes: Envelope[],
    failures: Map<string, string>,
    epochs: Epochs,
    paused: ReadonlySet<string>,
  ): Promise<void> {
    const { operations, queues, clock } = this.ports;
    const { careful } = this.holdings;
    const jobs = envelopes.flatMap((envelope) => envelope.jobs);
    const batches = cutIntoBatches(jobs, {
      ledgerOf: (job) => operations.ledgerOf(job),
      mustPark: (job) =>
        careful ||
        paused.has(job.lane) ||
        !operations.knows(job) ||
        job.keys.some((key) => this.parkedKeys.has(key)),
      failures,
      batchSize: this.layout.batchSize,
    });
    let final: FinalJob[] = [];
    const parkFrom = clock.now() + PASS_MS;
    for (let parts = batches.shift(); parts; parts = batches.shift()) {
      if (clock.now() > parkFrom) parts = parkAll([parts, ...batches.splice(0)]);
      await queues.announce(final);
      final = await this.settle({
        ...parts,
        from: 'lanes',
        epochs,
        lockWaitMs: LANE_LOCK_WAIT_MS,
        brief: true,
      });
    }
    this.completing = Promise.all([queues.announce(final), queues.complete(envelopes)]);
    // The next pass hears of it.
    this.completing.catch(() => undefined);
  }

  private async settle(batch: Batch): Promise<FinalJob[]> {
    const { final, parkedKeys, unfinished } = await this.settleOrPark(batch);
    const behind = new Set(parkedKeys);
    for (const { keys } of batch.park)
      for (const key of keys) if (!behind.has(key)) this.parkedKeys.delete(key);
    if (behind.size > 0)
      this.remember(batch.run.flatMap(({ keys }) => keys.filter((key) => behind.has(key))));
    if (unfinished.length > 0) {
      const park = unfinished.map(({ job }) => job);
      await this.ports.jobs.settle({ ...batch, run: [], park, fail: [], parkSettled: true });
    }
    const settled = new Set(final.map(({ id }) => id));
    for (const { job } of unfinished) settled.delete(job.id);
    const parked = [...batch.run, ...batch.park].filter(({ id }) => !settled.has(id));
    if (parked.length > 0) this.parking.consider(parked.flatMap(({ keys }) => keys));
    return final;
  }

  /** Whichever job is at fault, the whole batch is parked, and sorted out away from the lane. */
  private async settleOrPark(batch: Batch): Promise<Settlement> {
    try {
      return await this.ports.jobs.settle(batch);
    } catch (error) {
      const byJob =
        error instanceof BatchError && ['blocked', 'defect', 'timeout'].includes(error.kind);
      if (!byJob || batch.run.length === 0) throw error;
      const parked = await this.ports.jobs.settle({
        ...batch,
        run: [],
        park: [...batch.run, ...batch.park],
      });
      this.parking.narrow();
      return {
        ...parked,
        parkedKeys: [...parked.parkedKeys, ...batch.run.flatMap(({ keys }) => keys)],
      };
    }
  }

  private remember(keys: string[]): void {
    if (this.parkedKeys.size > MAX_PARKED_KEYS) this.parkedKeys.clear();
    for (const key of keys) this.parkedKeys.add(key);
  }
}
