import { isDeepStrictEqual } from 'node:util';
import { assertStorable } from '../../platform/input/parse';
import { invalid, Problem } from '../../platform/input/problem';
import type { AsSent, QueuedRequest } from '../jobs/job';
import type { Operation } from '../operations/operation';
import { familyOf } from '../operations/operation';
import { derivedId, freshId, idempotencyDigest, routeWithin } from '../routing/ids';
import type { Family, Route } from '../routing/lanes';
import { keyRoute, multiKeyRoute } from '../routing/lanes';
import type { JobTimes } from './times';
import type { SchemaVersion } from './version';

export const MAX_KEYS_PER_JOB = 1000;
const MAX_KEY_CHARS = 512;
const MAX_GROUP_CHARS = 128;
const MAX_REQUEST_CHARS = 1024 * 1024;
/** What a request's id, type and time add to its input and keys. */
const HEADING_CHARS = 128;
const MAX_IDEMPOTENCY_KEY_CHARS = 255;

/** A request with all that is needed to put it in line. */
export interface Submission {
  request: QueuedRequest;
  family: Family;
  route: Route;
  urgent: boolean;
  /** About how many characters of JSON the request takes. */
  size: number;
  /** When the job is to join its line, in milliseconds since 1970. */
  runAt?: number;
  /** This process took the very same request just before, in the same millisecond. */
  isTwin?: true;
}

function withSortedFields(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedFields);
  const fields = value as Record<string, unknown>;
  const names = Object.keys(fields).sort();
  return Object.fromEntries(names.map((name) => [name, withSortedFields(fields[name])]));
}

function canonicalJson(value: unknown): string {
  return JSON.stringify(withSortedFields(value));
}

function keysOf(operation: Operation, input: unknown): string[] {
  const named = operation.keys(input);
  const keys = Array.isArray(named) ? [...new Set(named)] : [named];
  if (keys.includes('')) throw invalid('body', 'leads to an empty key');
  const needsKey = !familyOf(operation).laneless;
  if ((needsKey && keys.length === 0) || keys.some((key) => typeof key !== 'string')) {
    throw new TypeError(`keys() of ${operation.name} must give one or more non-empty strings`);
  }
  if (keys.length > MAX_KEYS_PER_JOB || keys.some((key) => key.length > MAX_KEY_CHARS)) {
    throw invalid('body', `may name ${MAX_KEYS_PER_JOB} keys of ${MAX_KEY_CHARS} characters`);
  }
  return keys;
}

function groupOf(operation: Operation, input: unknown): string | undefined {
  if (!operation.group) return undefined;
  const group = operation.group(input);
  if (typeof group !== 'string')
    throw new TypeError(`group() of ${operation.name} must give a string`);
  if (group === '' || group.length > MAX_GROUP_CHARS)
    throw invalid('body', `must name a group of 1 to ${MAX_GROUP_CHARS} characters`);
  assertStorable(group);
  return group;
}

/**
 * What to keep of the request as it was sent. Undefined if that equals the input, which is the usual case.
 */
function asSentOf(sent: unknown, cleaned: unknown, input: unknown): AsSent | undefined {
  if (sent === undefined || isDeepStrictEqual(sent, input)) return undefined;
  if (cleaned === input) return { input: sent };
  const before = Object(cleaned) as Record<string, unknown>;
  const changed = Object.entries(Object(input) as object).filter(
    ([name, value]) => !isDeepStrictEqual(value, before[name]),
  );
  return { input: sent, enriched: Object.fromEntries(changed) };
}

/**
 * Gives the size of the cleaned input, and throws if it is not plain JSON. The request itself was plain
 * JSON, so the message blames the operation's schema.
 */
function sizeOfOutput({ name }: Operation, input: unknown): number {
  try {
    return assertStorable(input);
  } catch (error) {
    const { field = 'body', message } = error as Problem;
    throw invalid(field, `${message.slice(field.length + 2)} as it leaves the schema of ${name}`);
  }
}

function routeOf(operation: Operation, input: unknown, keys: string[]): Route {
  const family = familyOf(operation);
  if (family.laneless) return { set: family.singleKey.number, keyHash: 0 };
  const choice = operation.lane?.(input);
  const named = typeof choice === 'object' ? routeWithin(family, choice.ofId) : undefined;
  if (named) return named;
  const several = choice === 'multi-key' || keys.length > 1;
  return several ? multiKeyRoute(family) : keyRoute(family, keys[0] as string);
}

export function checkIdempotencyKey(key: string): string {
  if (key === '' || key.length > MAX_IDEMPOTENCY_KEY_CHARS) {
    throw invalid('Idempotency-Key', `must have 1 to ${MAX_IDEMPOTENCY_KEY_CHARS} characters`);
  }
  return idempotencyDigest(key);
}

export function idempotencyKeyReused(): Problem {
  const detail = 'This Idempotency-Key was used for a different request.';
  return new Problem(422, 'idempotency_key_reused', detail, { field: 'Idempotency-Key' });
}

export interface Origin
  extends Pick<QueuedRequest, 'actor' | 'traceparent' | 'tracestate'>, JobTimes {
  idempotencyKey?: string;
  /** The input before `enrich`. */
  cleaned?: unknown;
  /** For a user's operation: the input before its schema, and the version of that schema. */
  sent?: unknown;
  schema?: SchemaVersion;
}

/** Takes input that the operation's schema has already cleaned. */
export function submissionOf(
  operation: Operation,
  input: unknown,
  {
    idempotencyKey,
    cleaned = input,
    sent,
    schema,
    actor,
    traceparent,
    tracestate,
    runAt,
    expiresAt,
  }: Origin = {},
): Submission {
  const inputChars = sizeOfOutput(operation, input);
  const keys = keysOf(operation, input);
  const size = inputChars + assertStorable(keys) + HEADING_CHARS;
  if (size > MAX_REQUEST_CHARS) {
    throw new Problem(413, 'too_large', `A job may take about ${MAX_REQUEST_CHARS} characters.`);
  }
  const route = routeOf(operation, input, keys);
  const idempotency =
    idempotencyKey === undefined ? undefined : checkIdempotencyKey(idempotencyKey);
  // A request with a `runAt` counts as different from the same request without one. The time itself is left
  // out of the digest, because a caller's retry may compute a new time, such as "in an hour".
  const what = runAt === undefined ? operation.name : `${operation.name} later`;
  // The id is a digest of the idempotency key and the content. A caller who reuses the key for a different
  // request thus gets a different id, and is never shown the outcome of the first request.
  const meant = idempotency && derivedId(route, canonicalJson([idempotency, what, cleaned]));
  // What was sent may contain a secret that the schema removes. This digest is therefore made with the
  // idempotency key itself, which is never stored, so nobody can test guesses of the secret against the id.
  const bySent =
    meant && sent !== undefined && derivedId(route, canonicalJson([idempotencyKey, what, sent]));
  const id = bySent || meant || freshId(route);
  const asSent = asSentOf(sent, cleaned, input);
  const request: QueuedRequest = {
    id,
    type: operation.name,
    keys,
    input,
    acceptedAt: Date.now(),
    idempotency,
    meaning: bySent ? meant : undefined,
    actor,
    version: schema?.stamp(sent),
    asSent,
    traceparent,
    tracestate,
    group: groupOf(operation, input),
    namesId: operation.resolveKeys && true,
    task: 'run' in operation || undefined,
    internal: operation.cancellable === false || undefined,
    onFailure: operation.onFailure && true,
    expiresAt,
  };
  const urgent = Boolean(operation.urgent || operation.admin);
  return {
    request,
    family: familyOf(operation),
    route,
    size: size + (asSent ? assertStorable(sent) : 0),
    urgent,
    runAt,
  };
}
