const numbers = new Intl.NumberFormat('en');
const clock = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const day = { month: 'short', day: 'numeric' } as const;
const today = new Intl.DateTimeFormat('en', clock);
const thisYear = new Intl.DateTimeFormat('en', { ...day, ...clock });
const anyYear = new Intl.DateTimeFormat('en', { year: 'numeric', ...day, ...clock });

export const TIME_ZONE = today.resolvedOptions().timeZone;

export function count(value: number): string {
  return numbers.format(value);
}

export function plural(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/** In the browser's time zone, without the parts of the date that are today's. */
export function moment(time: string): string {
  const [date, now] = [new Date(time), new Date()];
  if (date.toDateString() === now.toDateString()) return today.format(date);
  return (date.getFullYear() === now.getFullYear() ? thisYear : anyYear).format(date);
}

/** The end of an id, since ids of one moment begin alike. */
export function shortId(id: string): string {
  return `…${id.slice(-8)}`;
}

export function unitName({ sku, variant }: { sku: string; variant?: string }): string {
  return variant ? `${sku} (${variant})` : sku;
}

/** An object's fields on one line, as in `sku: cap, delta: 5`. */
export function fieldsText(input: unknown): string {
  return Object.entries(input ?? {})
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)
    .join(', ');
}
