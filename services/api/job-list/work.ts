import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem } from '../../../shared/platform/input/problem';

/** Objects, lists, texts and numbers in one list. A thousand checkouts of fifty lines each fit. */
export const MAX_LIST_VALUES = 250_000;
/** After checking entries for this long, the API turns to other requests. */
const SLICE_MS = 10;

/** The work of checking a list grows with its values, and not with its bytes. */
export function assertFewValues(entries: unknown[]): void {
  const open: object[] = [entries];
  for (let count = 0, value = open.pop(); value; value = open.pop()) {
    const inner: unknown[] = Array.isArray(value) ? value : Object.values(value);
    count += inner.length;
    if (count > MAX_LIST_VALUES)
      throw new Problem(
        413,
        'too_large',
        `A list may hold ${MAX_LIST_VALUES} JSON values. Send it in parts.`,
      );
    for (const each of inner) if (typeof each === 'object' && each !== null) open.push(each);
  }
}

/** Starts `check` for each entry in order. It does not wait for the checks to end. */
export async function mapInSlices<T>(
  entries: unknown[],
  check: (entry: unknown) => Promise<T>,
): Promise<Promise<T>[]> {
  const checks: Promise<T>[] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const entry of entries) {
    if (performance.now() > sliceEnd) {
      await nextTurn();
      sliceEnd = performance.now() + SLICE_MS;
    }
    const checking = check(entry);
    // Its error is read later, and must not end the process meanwhile.
    checking.catch(() => undefined);
    checks.push(checking);
  }
  return checks;
}
