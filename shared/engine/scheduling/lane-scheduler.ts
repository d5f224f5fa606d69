import type { Lane } from '../routing/lanes';
import type { LaneOptions } from './admission';
import { Admission } from './admission';
import { DueTimers, TIMERS } from './due-timers';
import { HeadReader } from './heads';
import { Loop } from './loop';
import { forgetDroppedLanes } from './marks';
import { mergeHeads } from './merge';
import type { Envelope, Epochs, LaneHead, LanePorts, Queues } from './ports';
import { BatchError } from './ports';

const IDLE_MS = 1000;
const PAUSED_MS = 100;
/** The longest rest while a lane waits for envelopes that another worker is settling. */
const MAX_WAIT_REST_MS = 20;
/** After this many takeovers of a lane with no progress, the jobs at its head are parked as suspects. */
const TAKEOVERS_BEFORE_SUSPICION = 3;

/** Reads the heads of the lanes that this worker owns in one family, and merges them into passes. */
export class LaneScheduler {
  /** This map is replaced and never changed in place, so a batch keeps the epochs that it was planned under. */
  private epochs: Epochs = new Map();
  /** The lanes that the next pass must read, because they may hold envelopes. */
  private readonly awake = new Set<string>();
  /** The lanes in which this worker has made no progress since it took them, each with its takeovers. */
  private readonly unproven = new Map<string, number>();
  private readonly heads: HeadReader;
  private readonly timers: DueTimers;
  private readonly admission: Admission;
  private readonly loop: Loop;
  private waits = 0;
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
    this.admission = new Admission(ports, options, (envelopes) =>
      envelopes.forEach(({ lane }) => this.wake(lane)),
    );
    this.heads = new HeadReader(ports.queues, (envelope) => this.admission.has(envelope));
    this.timers = new DueTimers(ports);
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
    await this.admission.untilIdle();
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
    await this.admission.untilIdle();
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
      await this.admission.reset();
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
    await this.admission.prepare(epochs);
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
    const tookTimers = envelopes.some(({ lane }) => lane === TIMERS);
    const hasBacklog = own.some((lane) => !heads.byLane.get(lane)?.isWhole);
    // After a takeover or an error, this pass must know whether its batches went well.
    const isInDoubt = this.unproven.size > 0 || envelopes.length >= this.passSize;
    await this.admission.admit({
      ...{ heads: heads.byLane, envelopes, failed, epochs },
      parkAsSuspects: Math.max(...this.unproven.values()) >= TAKEOVERS_BEFORE_SUSPICION,
      mayOverlap: hasBacklog && !isInDoubt && !tookTimers,
    });
    if (tookTimers) this.timers.forget();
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
