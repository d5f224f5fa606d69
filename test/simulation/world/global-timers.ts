import type { Clock } from '../../../shared/platform/pacing/clock';
import type { World } from './world';

interface Timer {
  cancel(): void;
  unref(): void;
}

function startTimer(clock: Clock, callback: () => void, ms: number, repeats: boolean): Timer {
  const fire = (): void => {
    if (repeats) timer.cancel = clock.after(ms, fire);
    callback();
  };
  const timer = { cancel: clock.after(ms, fire), unref: () => undefined };
  return timer;
}

/**
 * opossum takes no clock. So while `work` runs, the global timers are those of the simulated process
 * that calls them, and they freeze and die with that process.
 */
export async function withGlobalTimers<T>(world: World, work: () => Promise<T>): Promise<T> {
  const real = { setTimeout, setInterval, clearTimeout, clearInterval };
  const starter = (repeats: boolean) => (callback: () => void, ms: number) =>
    startTimer(world.running as Clock, callback, ms, repeats);
  const clear = (timer?: Timer): void => timer?.cancel();
  Object.assign(globalThis, {
    setTimeout: starter(false),
    setInterval: starter(true),
    clearTimeout: clear,
    clearInterval: clear,
  });
  try {
    return await work();
  } finally {
    Object.assign(globalThis, real);
  }
}
