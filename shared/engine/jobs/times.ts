const MAX_SECONDS_KEPT = 64;
/** A second, to its text up to the milliseconds. */
const starts = new Map<number, string>();

/** `toISOString` is slow, and the times in a batch lie within a few seconds. */
export function isoTime(time: number | Date): string {
  const ms = Math.trunc(time.valueOf());
  const second = Math.floor(ms / 1000);
  let start = starts.get(second);
  if (!start) {
    if (starts.size === MAX_SECONDS_KEPT) starts.clear();
    starts.set(second, (start = new Date(ms).toISOString().slice(0, -4)));
  }
  return `${start}${String(ms - second * 1000).padStart(3, '0')}Z`;
}
