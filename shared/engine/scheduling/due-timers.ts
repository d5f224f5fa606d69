import { lanesToMark } from './marks';
import type { LaneHead, LaneJob, LanePorts } from './ports';

/** The name under which due timers are merged with the lanes. No real lane has it. */
export const TIMERS = '(timers)';

const LOOK_EVERY_MS = { idle: 250, inUse: 25 };
/** One timer is often followed by another. So after a timer was found, the looks stay frequent this long. */
const IN_USE_MS = 500;

/**
 * Presents a family's due timers as one more lane, which has one envelope. The envelope's marks put its jobs
 * behind every job that was accepted before the timers were due. A timer is never copied to Redis.
 */
export class DueTimers {
  private head?: LaneHead;
  private lookAt = 0;
  private inUseUntil = 0;

  constructor(private readonly ports: Pick<LanePorts, 'store' | 'queues' | 'clock' | 'lanes'>) {}

  get msUntilLook(): number {
    return this.lookAt - this.ports.clock.now();
  }

  lookNow(): void {
    this.lookAt = 0;
  }

  /** Reads the due timers. Once some are found, every call gives the same head until `forget` is called. */
  async read(): Promise<LaneHead | undefined> {
    const { store, queues, clock } = this.ports;
    const now = clock.now();
    if (this.head || now < this.lookAt) return this.head;
    this.lookAt = now + (now < this.inUseUntil ? LOOK_EVERY_MS.inUse : LOOK_EVERY_MS.idle);
    const { jobs, areAll } = await store.dueTimers();
    if (jobs.length === 0) return undefined;
    this.inUseUntil = now + IN_USE_MS;
    this.lookAt = areAll ? Math.min(this.lookAt, now + LOOK_EVERY_MS.inUse) : 0;
    const marks = await queues.mark(this.lanesOf(jobs));
    const envelope = { id: TIMERS, lane: TIMERS, number: 0, marks, jobs };
    return (this.head = { envelopes: [envelope], isWhole: areAll });
  }

  forget(): void {
    this.head = undefined;
  }

  /** The lanes that may hold a job which shares a key with one of these jobs. */
  private lanesOf(jobs: LaneJob[]): string[] {
    const map = this.ports.lanes();
    const lanes = map.all.flatMap((lane) => {
      const own = jobs.filter((job) => job.lane === lane.name);
      return own.length > 0 ? [lane, ...lanesToMark(map, lane, own)] : [];
    });
    return [...new Set(lanes.map(({ name }) => name))];
  }
}
