import type { FeatureParts } from '../../engine/deployment/feature';
import type { SettledBatch } from '../../engine/jobs/activity';
import { IdQueue, queueKeys } from '../../engine/queues/bullmq';
import { Gatherer } from '../../platform/pacing/gatherer';
import type { Stoppable } from '../../platform/pacing/repeat';
import { repeat } from '../../platform/pacing/repeat';
import { pause, unlessAborted, withDeadline } from '../../platform/pacing/waits';
import type { Claimed, Report } from './claims';
import { claim, findDue, findProbe, record } from './claims';
import type { Destination } from './provider';
import { Sender } from './sender';
import { RENEW_SERVED_MS, renewServed } from './served';
import type { DeliverySettings } from './settings';

/** Finds retries, and what other workers staged or dropped. What this one stages wakes it. */
const LOOK_EVERY_MS = 1000;
const RELAYED_PER_STEP = 500;
/** Taking ids costs Redis two synced writes, so they are taken for several rounds of sending. */
const ROUNDS_TAKEN = 5;
/** Beyond a try's timeout, for recording what came of it. */
const CLAIM_MARGIN_MS = 5000;
const UNCLAIMED_REST_MS = 20;
const RECORD_RETRY_MS = 250;
const STOP_GRACE_MS = 2000;
const STOP_STEP_MS = 1000;

/** Takes one destination's deliveries from the outbox, through its queue, to its provider. */
export class DeliveryWorker implements Stoppable {
  private readonly queue: IdQueue;
  private readonly sender: Sender;
  private readonly reports: Gatherer<Report, void>;
  private readonly inFlight = new Set<Promise<void>>();
  private readonly loop: Stoppable;
  /** Not claimed yet, so other workers find them again if this one is slow. */
  private taken: string[] = [];
  private alarm = new AbortController();
  private renewAt = 0;
  private stopped = false;

  constructor(
    private readonly parts: FeatureParts<DeliverySettings>,
    private readonly destination: Destination,
  ) {
    const { db, redis, settings } = parts;
    const log = parts.log.child({ destination: destination.name });
    this.queue = new IdQueue(
      redis,
      queueKeys(`${settings.redisPrefix}:{${destination.queue}}`, 'outbox'),
    );
    this.sender = new Sender(destination, settings.deliveryTimeoutMs, log);
    this.sender.breaker.on('halfOpen', () => this.wake());
    this.reports = new Gatherer((reports) => record(db, reports).then(() => []), {
      maxWeight: RELAYED_PER_STEP,
    });
    parts.activity.on('settled', this.wakeIfConcerned);
    this.loop = repeat('Delivering', LOOK_EVERY_MS, log, (stopping) => this.work(stopping));
  }

  /** Whatever is cut off here is tried again, at the latest when its claim runs out. */
  async stop(): Promise<void> {
    const within = (ms: number, work: Promise<unknown>): Promise<unknown> =>
      withDeadline(work, ms, 'A delivery').catch(() => undefined);
    this.parts.activity.off('settled', this.wakeIfConcerned);
    const looping = this.loop.stop();
    this.wake();
    await within(
      STOP_GRACE_MS,
      looping.then(() => Promise.all(this.inFlight)),
    );
    this.stopped = true;
    this.sender.stop();
    await within(STOP_STEP_MS, Promise.all([...this.inFlight, this.queue.close()]));
  }

  wake(): void {
    this.alarm.abort();
  }

  private readonly wakeIfConcerned = (batch: SettledBatch): void => {
    if (this.destination.concerns(batch)) this.wake();
  };

  private async work(stopping: AbortSignal): Promise<void> {
    while (!stopping.aborted) {
      // Set before looking, so that a wake-up during the look is not missed.
      const { signal } = (this.alarm = new AbortController());
      await unlessAborted(this.renewIfDue(), stopping);
      if (!(await this.step(stopping))) await pause(LOOK_EVERY_MS, signal);
    }
  }

  private async renewIfDue(): Promise<void> {
    if (performance.now() < this.renewAt || !this.parts.presence.layout) return;
    await renewServed(this.parts.db, this.destination.queue);
    this.renewAt = performance.now() + RENEW_SERVED_MS;
  }

  /** Starts as many deliveries as there is room for, and says whether it found any. */
  private async step(stopping: AbortSignal): Promise<boolean> {
    const { db, presence, settings } = this.parts;
    const { closed, halfOpen } = this.sender.breaker;
    const room = (closed ? settings.deliveryConcurrency : Number(halfOpen)) - this.sender.trying;
    const unrecorded = this.inFlight.size - this.sender.trying;
    if (room <= 0 || unrecorded >= settings.deliveryConcurrency || !presence.layout) return false;
    if (!closed) {
      this.taken = await unlessAborted(
        findProbe(db, this.destination.queue, RELAYED_PER_STEP),
        stopping,
      );
    } else if (this.taken.length === 0) {
      const most = settings.deliveryConcurrency * ROUNDS_TAKEN;
      this.taken = await unlessAborted(this.next(most), stopping);
    }
    const ids = this.taken.splice(0, room);
    if (ids.length === 0) return false;
    const claimed = await claim(db, ids, settings.deliveryTimeoutMs + CLAIM_MARGIN_MS);
    if (claimed.length === 0) {
      this.taken = [];
      // A row that a frozen transaction has locked looks due again at once.
      await pause(UNCLAIMED_REST_MS, stopping);
    }
    for (const delivery of claimed) {
      const flight = this.deliver(delivery).finally(() => {
        this.inFlight.delete(flight);
        this.wake();
      });
      this.inFlight.add(flight);
    }
    return true;
  }

  /** The queue is filled from the outbox whenever it runs dry, so an emptied Redis loses nothing. */
  private async next(most: number): Promise<string[]> {
    const waiting = await this.queue.take(most);
    if (waiting.length > 0) return waiting;
    const { db, settings } = this.parts;
    const retries = Math.max(Math.ceil(settings.deliveryConcurrency / 2) - this.sender.retrying, 0);
    const due = await findDue(db, this.destination.queue, {
      firstTries: RELAYED_PER_STEP,
      retries,
    });
    if (due.length === 0) return [];
    await this.queue.add(due);
    return this.queue.take(most);
  }

  private async deliver(delivery: Claimed): Promise<void> {
    const report = await this.sender.attempt(delivery);
    // The next send need not wait for this one's commit.
    this.wake();
    // Through an outage of PostgreSQL too: a message that is not recorded goes out again.
    for (;;) {
      try {
        return await this.reports.add(report);
      } catch {
        if (this.stopped) return;
        await pause(RECORD_RETRY_MS);
      }
    }
  }
}
