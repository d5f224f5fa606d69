/** A Date header has whole seconds, so a smaller difference tells nothing. */
const LEAST_SKEW_MS = 2000;

let skewMs = 0;

export function setClockBy({ headers }: Response): void {
  const difference = Date.parse(headers.get('Date') ?? '') + 500 - Date.now();
  skewMs = Math.abs(difference) >= LEAST_SKEW_MS ? difference : 0;
}

/** By the API's clock. A count that a slow browser dated would have recent sales taken off twice. */
export function now(): number {
  return Date.now() + skewMs;
}
