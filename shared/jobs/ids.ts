import { hash, randomUUID } from 'node:crypto';
import type { Route } from '../lanes/lanes';
import { LANE_SETS } from '../lanes/lanes';

/**
 * Ids are version 8 UUIDs that carry their route, so that a job can be found, and an order
 * confirmed, with no look-up:  tttttttt-tttt-8SHH-8HHr-rrrrrrrrrrrr
 * (t: time or digest, S: lane set, H: key hash, r: random or digest).
 */
const ID_FORM = /^[\da-f]{8}-[\da-f]{4}-8([\da-f])([\da-f]{2})-8([\da-f]{2})[\da-f]-[\da-f]{12}$/;

function format(head: string, { set, keyHash }: Route, tail: string): string {
  const key = keyHash.toString(16).padStart(4, '0');
  const route = `8${set.toString(16)}${key.slice(0, 2)}-8${key.slice(2)}`;
  return `${head.slice(0, 8)}-${head.slice(8, 12)}-${route}${tail[0]}-${tail.slice(1, 13)}`;
}

/** Starts with the time, so that new rows land together in an index. */
export function freshId(route: Route): string {
  const random = randomUUID();
  return format(Date.now().toString(16).padStart(12, '0'), route, random[0] + random.slice(24));
}

/** The same content always gives the same id. */
export function derivedId(route: Route, content: string): string {
  const digest = hash('sha256', content);
  return format(digest, route, digest.slice(12));
}

export function routeOfId(id: string): Route | undefined {
  const [, set, high, low] = ID_FORM.exec(id) ?? [];
  if (set === undefined || parseInt(set, 16) >= LANE_SETS.length) return undefined;
  return { set: parseInt(set, 16), keyHash: parseInt(`${high}${low}`, 16) };
}

export function isId(text: string): boolean {
  return routeOfId(text) !== undefined;
}

/** An id for what a job creates. Later jobs that name only this id join the same lane. */
export function idInLaneOf(jobId: string): string {
  return freshId(routeOfId(jobId) as Route);
}

/** The fixed-size form in which an Idempotency-Key is queued and stored. */
export function idempotencyDigest(key: string): string {
  return hash('sha256', key).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}
