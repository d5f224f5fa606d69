import type { Envelope, Epochs, LaneJob } from './ports';

const JOBS_PER_TRANSACTION = 1000;

/** The jobs that one pass has left to be parked, and the envelopes that must wait for that. */
interface Remainder {
  jobs: LaneJob[];
  envelopes: Envelope[];
  epochs: Epochs;
}

/**
 * Parks a flood in the background while the passes go on, so that the other keys of the lane need not wait.
 * Until a job is stored, its envelope stays in the lane. A later job on one of its keys must be parked
 * through this class too, or the later job could overtake it.
 */
export class FloodParking {
  /** The remainders that are not stored yet, oldest first. */
  private open: Remainder[] = [];
  private working?: Promise<void>;
  /** After an error nothing more is parked, since later jobs would overtake the jobs that were not stored. */
  private failure?: { error: unknown };

  /**
   * `store` parks the jobs and completes the envelopes. `onChange` is called when `store` has succeeded or
   * failed, so that the lanes of those envelopes are read again.
   */
  constructor(
    private readonly store: (remainder: Remainder) => Promise<void>,
    private readonly onChange: (envelopes: Envelope[]) => void,
  ) {}

  /** The keys of the jobs that are not stored yet. */
  get keys(): Set<string> {
    const keys = new Set<string>();
    for (const { jobs } of this.open)
      for (const job of jobs) for (const key of job.keys) keys.add(key);
    return keys;
  }

  has({ id }: Envelope): boolean {
    return this.open.some(({ envelopes }) => envelopes.some((each) => each.id === id));
  }

  /**
   * Whether a pass may call `add` without calling `finish` first. It may not after an error. Nor may it after
   * the epochs have changed, because remainders share transactions and each has one set of epochs.
   */
  accepts(epochs: Epochs): boolean {
    return !this.failure && this.open.every((each) => each.epochs === epochs);
  }

  add(remainder: Remainder): void {
    this.open.push(remainder);
    if (this.failure) this.onChange(remainder.envelopes);
    else this.working ??= this.work();
  }

  /**
   * Resolves when every job that was added is stored. After an error, this forgets the jobs that are left and
   * throws the error. Their envelopes are still in the lanes, so a later pass reads them again.
   */
  async finish(): Promise<void> {
    await this.working;
    const { failure } = this;
    this.failure = undefined;
    this.open = [];
    if (failure) throw failure.error;
  }

  async untilIdle(): Promise<void> {
    await this.working;
  }

  private async work(): Promise<void> {
    for (let first = this.open[0]; first && !this.failure; first = this.open[0]) {
      let before = 0;
      const group = this.open.filter(
        ({ jobs }) => (before += jobs.length) - jobs.length < JOBS_PER_TRANSACTION,
      );
      // A request may have been sent twice.
      const jobs = new Map(group.flatMap(({ jobs }) => jobs).map((job) => [job.id, job]));
      const envelopes = group.flatMap(({ envelopes }) => envelopes);
      try {
        await this.store({ jobs: [...jobs.values()], envelopes, epochs: first.epochs });
        this.open.splice(0, group.length);
      } catch (error) {
        this.failure = { error };
      }
      this.onChange((this.failure ? this.open : group).flatMap(({ envelopes }) => envelopes));
    }
    this.working = undefined;
  }
}
