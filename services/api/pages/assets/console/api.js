/* global location */

const WAIT_SECONDS = 5;
const TIMEOUT_MS = 15_000;

/** In memory alone: an embedded console shares its origin, and so its storage, with other pages. */
let adminKey;

export function useKey(key) {
  adminKey = key;
}

/** A tag for paths: each value becomes exactly one segment. */
export function path(parts, ...values) {
  if (values.some((value) => /^\.\.?$/.test(value))) {
    throw new Error('A browser cannot ask for a name made of one or two dots.');
  }
  return String.raw(parts, ...values.map(encodeURIComponent));
}

async function call(method, route, body, headers) {
  const response = await fetch(new URL(`v1/${route}`, location.href), {
    method,
    headers: { Authorization: `Bearer ${adminKey}`, ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((cause) => {
    throw new Error('The API cannot be reached.', { cause });
  });
  const { ok, status } = response;
  const reply = response.headers.get('Content-Type')?.includes('json') && (await response.json());
  if (ok) return reply;
  throw Object.assign(new Error(reply?.detail ?? `The API answered ${status}.`), { status });
}

export function get(route) {
  return call('GET', route);
}

export function post(route, body = {}, idempotencyKey = undefined) {
  return call('POST', route, body, {
    'Content-Type': 'application/json',
    Prefer: `wait=${WAIT_SECONDS}`,
    ...(idempotencyKey && { 'Idempotency-Key': idempotencyKey }),
  });
}
