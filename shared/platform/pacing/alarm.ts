import type { Clock } from './clock';

/**
 * A sleep that `ring` cuts short. If `ring` is called while nobody sleeps, the next sleep ends at
 * once.
 */
export class Alarm {
  private rung = false;
  private wake?: () => void;

  constructor(private readonly clock: Clock) {}

  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  async sleep(ms: number): Promise<void> {
    if (!this.rung && ms > 0) {
      await new Promise<void>((resolve) => {
        const cancel = this.clock.after(ms, resolve);
        this.wake = () => (cancel(), resolve());
      });
    }
    this.rung = false;
    this.wake = undefined;
  }
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => void clock.after(ms, resolve));
}
