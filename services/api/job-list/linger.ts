export interface Patience {
  /** How long to wait for the rest once one has ended. */
  lingerMs?: number;
  limitMs?: number;
}

/** Resolves when all the work has ended or patience has run out. The work must not reject. */
export function linger(work: Promise<unknown>[], { lingerMs, limitMs }: Patience): Promise<void> {
  return new Promise((resolve) => {
    const timers: NodeJS.Timeout[] = [];
    let left = work.length;
    const end = (): void => {
      left = 0;
      timers.forEach(clearTimeout);
      resolve();
    };
    const endAfter = (ms?: number): void => {
      // In a busy process a reply may already be in the socket: read once more before giving up.
      if (ms !== undefined) timers.push(setTimeout(() => setImmediate(end), ms));
    };
    const countOne = (): void => {
      if (left === work.length) endAfter(lingerMs);
      if (--left === 0) end();
    };
    endAfter(limitMs);
    if (left === 0) end();
    for (const each of work) void each.then(countOne);
  });
}
