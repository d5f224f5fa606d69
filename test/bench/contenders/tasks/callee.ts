import { setTimeout as sleep } from 'node:timers/promises';

const CALL_MS = 20;

export interface Call {
  key: string;
  /** Counts the calls of its key from 1. */
  number: number;
}

/** Stands for another service. It notes each call that breaks a promise of an ordered queue. */
export class Callee {
  readonly faults = new Set<string>();
  private readonly finished = new Map<string, number>();
  private readonly watchers = new Map<string, (call: Call) => void>();
  private running = 0;

  constructor(private readonly concurrency: number) {}

  /** Only watched keys are checked: another's call may rightly be made again after a freeze. */
  watch(key: string, onFinished: (call: Call) => void): void {
    this.watchers.set(key, onFinished);
  }

  finishedOf(key: string): number {
    return this.finished.get(key) ?? 0;
  }

  async call(call: Call): Promise<void> {
    const { key, number } = call;
    if (this.watchers.has(key) && number !== this.finishedOf(key) + 1) {
      this.faults.add('a call was repeated, or began before the last of its key had ended');
    }
    if ((this.running += 1) > this.concurrency) this.faults.add('too many calls ran at once');
    await sleep(CALL_MS);
    this.running -= 1;
    this.finished.set(key, number);
    this.watchers.get(key)?.(call);
  }
}
