import { setImmediate as nextTurn } from 'node:timers/promises';

/** After checking entries for this long, the API turns to other requests. */
const SLICE_MS = 10;

/** Lists share this, so that only one of them goes on in each turn of the event loop. */
let lastTurn = Promise.resolve();

/** Starts `check` for each entry in order. It does not wait for the checks to end. */
export async function mapInSlices<T>(
  entries: unknown[],
  check: (entry: unknown) => Promise<T>,
): Promise<Promise<T>[]> {
  const checks: Promise<T>[] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const entry of entries) {
    if (performance.now() > sliceEnd) {
      await (lastTurn = lastTurn.then(() => nextTurn()));
      sliceEnd = performance.now() + SLICE_MS;
    }
    const checking = check(entry);
    // Its error is read later, and must not end the process meanwhile.
    checking.catch(() => undefined);
    checks.push(checking);
  }
  return checks;
}
