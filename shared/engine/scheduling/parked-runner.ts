import { describeError } from '../../platform/logs/logger';
import { Announcer } from './announcer';
import type { Holdings } from './holdings';
import type { Epochs, ParkedJob, Ports, Settlement } from './ports';
import { BatchError } from './ports';
import type { NextStep } from './retries';
import {
  afterError,
  backoffMs,
  errorAfterDeaths,
  errorByAdmin,
  FIRST_LOCK_WAIT_MS,
} from './retries';
import type { ParkedWindow } from './window';

/** Runs batches of parked jobs, and acts on how each ends. */
export class ParkedRunner {
  /** Jobs that an admin has asked to fail. One that is running is failed when that try has ended. */
  readonly toFail = new Set<string>();
  /** An outage that a run has met. */
  outage?: { error: unknown };
  private readonly threwAlone = new WeakSet<ParkedJob>();
  private readonly announcer: Announcer;

  constructor(
    private readonly ports: Pick<Ports, 'jobs' | 'queues' | 'clock'>,
    private readonly holdings: Holdings,
    private readonly window: ParkedWindow,
  ) {
    this.announcer = new Announcer(ports);
  }

  /** Never rejects. With `failure`, the one job is recorded as failed instead of being run. */
  async run(batch: ParkedJob[], lockWaitMs: number, failure?: string): Promise<'ended' | NextStep> {
    const { epochs } = this.holdings;
    const first = batch[0] as ParkedJob;
    try {
      const { final, unfinished } = await this.attempt(batch, epochs, lockWaitMs, failure);
      this.announcer.add(final);
      if (batch.length > 1 || !this.window.isBusy) this.announcer.flush();
      if (unfinished[0]) throw new BatchError('blocked', unfinished[0].error);
      this.window.finish(batch);
      this.toFail.delete(first.id);
      return 'ended';
    } catch (error) {
      const kind = this.holdings.learnFrom(error, epochs);
      if (kind === 'outage') this.outage = { error };
      const step =
        failure === undefined ? afterError(kind, batch.length, this.threwAlone.has(first)) : 'drop';
      return this.follow(step, batch, describeError(error));
    }
  }

  private async attempt(
    jobs: ParkedJob[],
    epochs: Epochs,
    lockWaitMs: number,
    failure?: string,
  ): Promise<Settlement> {
    const first = jobs[0] as ParkedJob;
    const watched = this.holdings.careful && failure === undefined;
    const settle = (error?: string): Promise<Settlement> =>
      this.ports.jobs.settle({
        from: 'parking',
        run: error === undefined ? jobs : [],
        park: [],
        fail: error === undefined ? [] : [{ job: first, error }],
        epochs,
        // A job must not be blamed for a death that came while it only waited.
        lockWaitMs: watched ? 1 : lockWaitMs,
        brief: jobs.some(({ keys }) => keys.some((key) => !first.keys.includes(key))),
      });
    if (!watched) return settle(failure);
    return this.ports.jobs.watch(first, (deaths) => settle(errorAfterDeaths(deaths)));
  }

  private async follow(
    step: NextStep,
    batch: ParkedJob[],
    error: string,
  ): Promise<'ended' | NextStep> {
    const first = batch[0] as ParkedJob;
    if (step === 'fail') return this.run(batch, FIRST_LOCK_WAIT_MS, error);
    if (step === 'stuck' && this.toFail.has(first.id))
      return this.run(batch, FIRST_LOCK_WAIT_MS, errorByAdmin(error));
    if (step === 'narrow') this.window.narrow();
    if (step === 'put-back') this.threwAlone.add(first);
    if (step === 'stuck') {
      await this.ports.jobs
        .markStuck(first, error, backoffMs(first.tries + 1))
        .catch((thrown) => (this.outage = { error: thrown }));
    }
    if (step === 'narrow' || step === 'put-back') this.window.putBack(batch);
    else this.window.drop(batch);
    return step;
  }
}
