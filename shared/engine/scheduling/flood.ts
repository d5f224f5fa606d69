import { Gatherer } from '../../platform/pacing/gatherer';
import type { Envelope, Epochs, LaneJob } from './ports';

/** Fewer jobs than this are parked in the transaction that settles the rest of their pass. */
export const FLOOD_FROM_JOBS = 200;
const JOBS_PER_TRANSACTION = 1000;

/** What one pass has left to be parked. */
interface Remainder {
  jobs: LaneJob[];
  envelopes: Envelope[];
  epochs: Epochs;
}

/**
 * Parks a flood beside the passes, so that the other keys of its lanes need not wait for that. Until
 * a job is stored, its envelope stays in the lane, and later jobs with one of its keys must come here too.
 */
export class FloodParking {
  private readonly open = new Map<Remainder, { keys: Set<string>; ended: Promise<void> }>();
  private readonly envelopeIds = new Set<string>();
  private readonly gatherer: Gatherer<Remainder, void>;
  /** After an error nothing more is parked, since it would overtake the jobs that were not. */
  private failure?: { error: unknown };

  constructor(
    park: (jobs: LaneJob[], epochs: Epochs) => Promise<void>,
    private readonly onEnded: (envelopes: Envelope[], areStored: boolean) => void,
  ) {
    const send = async (all: Remainder[]): Promise<void[]> => {
      if (this.failure) throw this.failure.error;
      // A request may have been sent twice.
      const jobs = new Map(all.flatMap(({ jobs }) => jobs).map((job) => [job.id, job]));
      await park([...jobs.values()], (all[0] as Remainder).epochs);
      return [];
    };
    this.gatherer = new Gatherer(send, {
      maxWeight: JOBS_PER_TRANSACTION,
      weigh: ({ jobs }) => jobs.length,
    });
  }

  has({ id }: Envelope): boolean {
    return this.envelopeIds.has(id);
  }

  /** The keys of the jobs that are not stored yet. */
  get keys(): Set<string> {
    return new Set([...this.open.values()].flatMap(({ keys }) => [...keys]));
  }

  /** One transaction has one set of epochs. */
  accepts(epochs: Epochs): boolean {
    return [...this.open.keys()].every((each) => each.epochs === epochs);
  }

  add(remainder: Remainder): void {
    const { jobs, envelopes } = remainder;
    const ended = this.gatherer.add(remainder).then(
      () => {
        this.open.delete(remainder);
        for (const { id } of envelopes) this.envelopeIds.delete(id);
        this.onEnded(envelopes, true);
      },
      (error: unknown) => {
        this.failure ??= { error };
        this.onEnded(envelopes, false);
      },
    );
    this.open.set(remainder, { keys: new Set(jobs.flatMap(({ keys }) => keys)), ended });
    for (const { id } of envelopes) this.envelopeIds.add(id);
  }

  /** Resolves when all that was added is stored. If some was not, it forgets that and throws the error. */
  async finish(): Promise<void> {
    await this.untilEnded();
    const { failure } = this;
    this.failure = undefined;
    this.open.clear();
    this.envelopeIds.clear();
    if (failure) throw failure.error;
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  async untilEnded(): Promise<void> {
    await Promise.all([...this.open.values()].map(({ ended }) => ended));
  }
}
