import { promiseHooks } from 'node:v8';

/**
 * A value that is passed on through `await` and `then`, and in no other way. AsyncLocalStorage
 * would also pass it to timers and event listeners. Those run at the same time as the code that set
 * them, so they must not share its lock.
 */
export class PromiseContext<Value> {
  current?: Value;
  private readonly ofPromise = new WeakMap<object, Value>();
  private runs = 0;
  private stopHooks?: () => void;

  async run<T>(value: Value, fn: () => T | Promise<T>): Promise<T> {
    // The hooks slow every promise of the process, so they are on only while they are needed.
    if ((this.runs += 1) === 1) this.startHooks();
    const outer = this.current;
    try {
      this.current = value;
      const result = (async () => fn())();
      this.current = outer;
      return await result;
    } finally {
      if ((this.runs -= 1) === 0) {
        this.stopHooks?.();
        this.current = undefined;
      }
    }
  }

  private startHooks(): void {
    this.stopHooks = promiseHooks.createHook({
      init: (promise) => void (this.current && this.ofPromise.set(promise, this.current)),
      before: (promise) => void (this.current = this.ofPromise.get(promise)),
      after: () => void (this.current = undefined),
    }) as () => void;
  }
}
