import { Alarm } from '../../../shared/platform/pacing/alarm';
import type { Process } from '../world/process';
import type { Redis } from './redis';

const POLL_MS = 200;
const IDLE_WAIT_MS = 1000;

/** The BullMQ worker of a lane's owner. It makes envelopes active, in order, while there is room. */
export class Feed {
  private readonly alarm: Alarm;
  private isFull = false;
  private isStopped = false;

  constructor(
    private readonly process: Process,
    private readonly lane: () => ReturnType<Redis['lane']>,
    private readonly headSize: number,
    private readonly onChange: () => void,
  ) {
    this.alarm = new Alarm(process);
    void this.run();
  }

  /** There may be room again. */
  nudge(): void {
    if (this.isFull) this.alarm.ring();
  }

  stop(): void {
    this.isStopped = true;
  }

  private async run(): Promise<void> {
    while (!this.isStopped) {
      this.isFull = await this.process.call(() => this.take()).catch(() => true);
      this.onChange();
      if (this.isFull) await this.alarm.sleep(POLL_MS);
    }
  }

  /** Waits for an envelope if the lane has none to take. Says whether there is no more room. */
  private take(): boolean | Promise<boolean> {
    const { envelopes, waiting } = this.lane();
    if (envelopes.at(-1)?.isActive === false) return this.activate();
    return new Promise<void>((resolve) => {
      const cancel = this.process.world.after(IDLE_WAIT_MS, resolve);
      waiting.push(() => (cancel(), resolve()));
    }).then(() => this.process.responds && !this.isStopped && this.activate());
  }

  private activate(): boolean {
    const head = this.lane().envelopes.slice(0, this.headSize);
    for (const envelope of head) envelope.isActive = true;
    return head.length === this.headSize;
  }
}
