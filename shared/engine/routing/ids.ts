import { hash, randomFillSync } from 'node:crypto';
import type { Family, Route } from './lanes';
import { backgroundFamily } from './lanes';

/**
 * Ids are version 8 UUIDs that carry their route, so that a job can be found, and an order
 * confirmed, with no look-up:  tttttttt-tttt-8SHH-8HHr-rrrrrrrrrrrr
 * (t: time or digest, S: lane set, H: key hash, r: random or digest).
 */
const ID_FORM = /^[\da-f]{8}-[\da-f]{4}-8([\da-f])([\da-f]{2})-8([\da-f]{2})[\da-f]-[\da-f]{12}$/;

const HEX_DIGITS = Buffer.from('0123456789abcdef');
const RANDOM_BYTES_PER_ID = 7;
const text = Buffer.from('00000000-0000-8000-8000-000000000000');
const random = Buffer.alloc(RANDOM_BYTES_PER_ID * 512);
const digest = Buffer.alloc(32);
let randomUsed = random.length;

/** Writes the low digits of a 32-bit value. Joining strings would make garbage for each id. */
function put(at: number, digits: number, value: number): void {
  for (let place = 0; place < digits; place += 1) {
    text[at + digits - 1 - place] = HEX_DIGITS[(value >>> (4 * place)) & 15] as number;
  }
}

/** `head` has 48 bits. Of `tail`, 52 bits from the byte at `from` are used. */
function format(head: number, { set, keyHash }: Route, tail: Buffer, from: number): string {
  put(0, 8, Math.floor(head / 0x10000));
  put(9, 4, head % 0x10000);
  put(15, 3, (set << 8) | (keyHash >> 8));
  put(20, 3, (keyHash << 4) | (tail.readUInt8(from) >> 4));
  put(24, 4, tail.readUIntBE(from, 3) >> 4);
  put(28, 4, tail.readUIntBE(from + 2, 3) >> 4);
  put(32, 4, tail.readUIntBE(from + 4, 3) >> 4);
  return text.toString('latin1');
}

/** Makes a new random id. It starts with the time, so that new rows land together in an index. */
export function freshId(route: Route, atMs = Date.now()): string {
  if (randomUsed === random.length) randomFillSync(random);
  randomUsed = (randomUsed % random.length) + RANDOM_BYTES_PER_ID;
  return format(atMs, route, random, randomUsed - RANDOM_BYTES_PER_ID);
}

/** The same content always gives the same id. */
export function derivedId(route: Route, content: string): string {
  digest.write(hash('sha256', content), 'hex');
  return format(digest.readUIntBE(0, 6), route, digest, 6);
}

export function routeOfId(id: string): Route | undefined {
  const [, set, high, low] = ID_FORM.exec(id) ?? [];
  if (set === undefined) return undefined;
  return { set: parseInt(set, 16), keyHash: parseInt(`${high}${low}`, 16) };
}

/** Gives the route of an id that a caller sent, or undefined if that route is not in this family's lanes. */
export function routeWithin(family: Family, id: string): Route | undefined {
  const route = routeOfId(id);
  const sets = [family.singleKey.number, family.multiKey?.number];
  return route && sets.includes(route.set) ? route : undefined;
}

export function isId(text: string): boolean {
  return routeOfId(text) !== undefined;
}

/**
 * Makes an id for something that a job creates, such as an order. The id has the job's route, so a later
 * job that names only this id goes to the same lane.
 */
export function idInLaneOf(jobId: string): string {
  return freshId(routeOfId(jobId) as Route);
}

/** The fixed-size form in which an Idempotency-Key is queued and stored. */
export function idempotencyDigest(key: string): string {
  const hex = hash('sha256', key);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20, 32)}`;
}

interface Identity {
  id: string;
  meaning?: string | null;
}

/**
 * Whether two requests with one Idempotency-Key are the same, either as they were sent or as their schema
 * cleaned them. The route in each id is ignored, because a deploy may change an operation's keys.
 */
export function isSameRequest(a: Identity, b: Identity): boolean {
  const digestOf = (id: string): string => id.slice(0, 14) + id.slice(22);
  const same = (one: string, other: string): boolean => digestOf(one) === digestOf(other);
  return same(a.id, b.id) || same(a.meaning ?? a.id, b.meaning ?? b.id);
}

export function isBackground(jobId: string): boolean {
  return routeOfId(jobId)?.set === backgroundFamily.singleKey.number;
}
