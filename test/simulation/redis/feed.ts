import type { Process } from '../world/process';
import type { Redis } from './redis';

const IDLE_LOOK_MS = 1000;
/** There is room for the next pass while one is being stored. */
const HEADS_KEPT = 2;

/** The BullMQ worker of a lane's owner. It makes envelopes active, in order. It stands for `LaneFeed`. */
export class Feed {
  private isWaiting = false;
  private isStopped = false;

  constructor(
    private readonly process: Process,
    private readonly lane: () => ReturnType<Redis['lane']>,
    private readonly headSize: number,
    private readonly onChange: () => void,
  ) {
    this.lookNowAndThen();
  }

  /**
   * Runs in Redis, and takes up to `headSize` more envelopes. `passed` are those that are being completed,
   * which take no room.
   */
  take(passed: string[]): void {
    const envelopes = this.lane().envelopes.filter(({ id }) => !passed.includes(id));
    const waiting = envelopes.slice(0, HEADS_KEPT * this.headSize).filter((each) => !each.isActive);
    for (const envelope of waiting.slice(0, this.headSize)) envelope.isActive = true;
  }

  /** For a lane that had no envelope left to take. */
  waitForEnvelope(): void {
    if (this.isWaiting) return;
    this.isWaiting = true;
    const wake = (): void => {
      this.isWaiting = false;
      this.onChange();
    };
    this.process.call(() => this.takeNext()).then(wake, wake);
  }

  stop(): void {
    this.isStopped = true;
  }

  /** A worker that is frozen or dead may still take one envelope in this way. */
  private async takeNext(): Promise<void> {
    const lane = this.lane();
    if (lane.envelopes.every(({ isActive }) => isActive))
      await new Promise<void>((resolve) => lane.waiting.push(resolve));
    const next = lane.envelopes.find(({ isActive }) => !isActive);
    if (next && !this.isStopped) next.isActive = true;
  }

  private lookNowAndThen(): void {
    this.process.after(IDLE_LOOK_MS, () => {
      if (this.isStopped) return;
      this.onChange();
      this.lookNowAndThen();
    });
  }
}
