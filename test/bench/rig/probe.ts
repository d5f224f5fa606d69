import { percentile } from '../load/plan';

const PROBES = 60;

/**
 * How much longer the first call takes than the second. They alternate and the slower probes are
 * left out, so that a busy moment does not pass for a delay.
 */
export async function extraMs(...calls: (() => Promise<unknown>)[]): Promise<number> {
  const times = calls.map((): number[] => []);
  for (let probe = 0; probe < PROBES; probe += 1) {
    for (const [index, call] of calls.entries()) {
      const start = performance.now();
      await call();
      times[index].push(performance.now() - start);
    }
  }
  return percentile(times[0], 0.25) - percentile(times[1], 0.25);
}
