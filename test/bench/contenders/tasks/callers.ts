import { randomUUID } from 'node:crypto';
import { withDeadline } from '../../../../dist/shared/platform/pacing/waits';
import type { Timing } from '../../load/plan';
import { percentile } from '../../load/plan';
import type { Call, Callee } from './callee';

/** So that a key has its next call queued when one ends. */
const DEPTH = 2;
/** The start of a run, in which the queue fills, is left out of its rate. */
const RAMP_SHARE = 0.25;
const DRAIN_LIMIT_MS = 40_000;
const FILL_IN_FLIGHT = 2000;
const LONG_KEY = 'long';

/** Resolves once the call is accepted. */
export type Submit = (call: Call) => Promise<unknown>;

export interface CallTally extends Timing {
  rate: number;
  calls: number;
  longKeyCalls: number;
  faults: string[];
}

/** Keeps calls queued on every key for a time, and then waits for them all. */
export async function keepCalling(
  callee: Callee,
  submit: Submit,
  { keys, seconds }: { keys: number; seconds: number },
): Promise<CallTally> {
  const start = performance.now();
  const [from, until] = [start + seconds * 1000 * RAMP_SHARE, start + seconds * 1000];
  const longBefore = callee.finishedOf(LONG_KEY);
  const waits: number[] = [];
  let counted = 0;
  callee.faults.clear();

  async function caller(key: string): Promise<void> {
    const sentAt: number[] = [];
    let wake: (() => void) | undefined;
    callee.watch(key, ({ number }) => {
      const now = performance.now();
      waits.push(now - sentAt[number - 1]);
      if (now >= from && now < until) counted += 1;
      wake?.();
    });
    for (;;) {
      const open = sentAt.length - callee.finishedOf(key);
      if (open < DEPTH && performance.now() < until) {
        await submit({ key, number: sentAt.push(performance.now()) });
      } else if (open > 0) await new Promise<void>((resolve) => (wake = resolve));
      else return;
    }
  }

  const callers = Promise.all(Array.from({ length: keys }, () => caller(randomUUID())));
  await withDeadline(callers, seconds * 1000 + DRAIN_LIMIT_MS, 'The queue');
  return {
    rate: (counted * 1000) / (until - from),
    calls: waits.length,
    longKeyCalls: callee.finishedOf(LONG_KEY) - longBefore,
    p50: percentile(waits, 0.5),
    p99: percentile(waits, 0.99),
    faults: [...callee.faults],
  };
}

/** Queues calls on one key, far more than a benchmark has time for. */
export async function queueOnOneKey(submit: Submit, count: number): Promise<void> {
  let sent = 0;
  const fill = async (): Promise<void> => {
    while (sent < count) await submit({ key: LONG_KEY, number: (sent += 1) });
  };
  await Promise.all(Array.from({ length: FILL_IN_FLIGHT }, fill));
}
