import { setTimeout as delay } from 'node:timers/promises';

export class DeadlineError extends Error {}

/** Waits, and returns early instead of throwing when the signal fires. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined);
}

/** Stops waiting for the work; the work itself goes on. */
export function withDeadline<T>(work: Promise<T>, ms: number, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    // In a busy process the reply may already be in the socket. So let the event loop read once
    // more before giving up.
    const timer = setTimeout(() => {
      setImmediate(() => reject(new DeadlineError(`${what} did not answer within ${ms} ms`)));
    }, ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Rejects with the signal's reason as soon as it fires; the work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
