import type { Clock } from '../../../shared/platform/pacing/clock';

interface Event {
  at: number;
  /** Absent once the event has been cancelled. */
  callback?: () => void;
}

const RESOLVED = Promise.resolve();

/** Simulated time and chance. All that happens follows from the seed. */
export class World {
  now = 0;
  /** Filled only when a seed is replayed. */
  trace?: string[];
  /** The clock of the process whose code is running. */
  running?: Clock;
  /** Latest first. */
  private readonly events: Event[] = [];

  constructor(private state: number) {
    for (let n = 0; n < 4; n += 1) this.random();
  }

  /** From 0 to 1, by a linear congruential generator whose output is mixed. */
  random(): number {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  between(min: number, max: number): number {
    return min + Math.floor(this.random() * (max - min + 1));
  }

  chance(share: number): boolean {
    return this.random() < share;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  note(text: () => string): void {
    this.trace?.push(`${this.now.toFixed(1).padStart(9)}  ${text()}`);
  }

  /** Gives a function that cancels it. Events of the same moment keep their order. */
  after(ms: number, callback: () => void): () => void {
    const { events } = this;
    const event: Event = { at: this.now + Math.max(ms, 0), callback };
    let index = events.length;
    for (; index > 0 && (events[index - 1] as Event).at <= event.at; index -= 1)
      events[index] = events[index - 1] as Event;
    events[index] = event;
    return () => void (event.callback = undefined);
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => void this.after(ms, resolve));
  }

  /** Lets time pass until `work` has ended. Each event waits until no promise can make progress. */
  run<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      let isOver = false;
      void work.then(resolve, reject).then(() => (isOver = true));
      // Node.js calls a tick that a promise has queued only after all other promises.
      const queueStep = (): void => process.nextTick(step);
      const step = (): void => {
        if (isOver) return;
        let event = this.events.pop();
        while (event && !event.callback) event = this.events.pop();
        if (!event)
          return reject(new Error('Nothing is left to happen, and the work has not ended'));
        this.now = event.at;
        event.callback?.();
        void RESOLVED.then(queueStep);
      };
      void RESOLVED.then(queueStep);
    });
  }
}
