import { causesOf } from '../../platform/postgres/errors';

const handedOut = new WeakSet<object>();

function onUnhandled(reason: unknown): void {
  for (const error of causesOf(reason)) if (handedOut.has(error)) return;
  // If the program has no listener of its own, end the process, as Node.js would without this listener.
  if (process.listenerCount('unhandledRejection') === 1) throw reason;
}

/**
 * Keeps this error from ending the process as an unhandled rejection. A query may fail before the handler
 * awaits it, for example when Keylane cuts a lock wait short. Such an error should affect only that job.
 */
export function tolerateUnhandled(error: object): void {
  if (!process.listeners('unhandledRejection').includes(onUnhandled))
    process.on('unhandledRejection', onUnhandled);
  handedOut.add(error);
}
