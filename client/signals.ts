interface Watchers {
  actions: Set<() => void>;
  runAll: () => void;
}

/** Thousands of calls may share a signal, and it gets one listener for them all. */
const watched = new WeakMap<AbortSignal, Watchers>();

/** Runs `action` when the signal fires. Gives the function that ends the watch. */
export function onAbort(signal: AbortSignal | undefined, action: () => void): () => void {
  if (!signal) return () => undefined;
  if (!watched.has(signal)) {
    const actions = new Set<() => void>();
    watched.set(signal, { actions, runAll: () => actions.forEach((each) => each()) });
  }
  const { actions, runAll } = watched.get(signal) as Watchers;
  if (actions.size === 0) signal.addEventListener('abort', runAll);
  actions.add(action);
  return () => {
    actions.delete(action);
    if (actions.size === 0) signal.removeEventListener('abort', runAll);
  };
}
