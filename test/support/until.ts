import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `check` until it neither throws nor gives false, and gives its value. */
export async function until(check, deadlineMs = 45_000) {
  const giveUpAt = Date.now() + deadlineMs;
  for (;;) {
    try {
      const value = await check();
      if (value !== false) return value;
      throw new Error(`Still false after ${deadlineMs} ms: ${check}`);
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
    }
    await sleep(25);
  }
}

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** How many jobs had each reason, or each status where there is no reason. */
export function tally(jobs) {
  const counts = {};
  for (const job of jobs) {
    const label = job.reason ?? job.status;
    counts[label] = (counts[label] ?? 0) + 1;
  }
  return counts;
}

/** A promise, and the function that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = () => resolve(undefined)));
  return { open, opened };
}
