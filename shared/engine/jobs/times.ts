const MAX_SECONDS_KEPT = 64;
/** Maps a second since 1970 to its text without the milliseconds, such as `2026-01-31T12:00:00.`. */
const starts = new Map<number, string>();

/**
 * Gives the same text as `toISOString`, which is slow. The times in a batch lie within a few seconds of
 * each other, so the text of each second is cached.
 */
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
