import { isDeepStrictEqual } from 'node:util';
import { parseStandard } from '../../platform/input/parse';
import { Problem } from '../../platform/input/problem';
import { withDeadline } from '../../platform/pacing/waits';
import type { QueuedRequest } from '../jobs/job';
import { isFromEarlierRelease, readsAlike } from '../old-formats/inputs';
import type { Operation } from './operation';
import type { SchemaVersion } from './version';
import { isConstant } from './version';

/** If an asynchronous schema takes longer than this, `adapt` throws, and the job is tried again later. */
const PARSE_DEADLINE_MS = 1000;
/** A value that a schema will refuse or pass on, unless it ignores the field that has this value. */
const NONSENSE = [['\u0001 nonsense']];

type Stored = Pick<QueuedRequest, 'input' | 'asSent' | 'version'>;
type Path = string[];
type Fields = Record<string, unknown>;

function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, name) => (Object(inner) as Fields)[name], value);
}

function withValueAt(value: unknown, [name, ...rest]: Path, given: unknown): unknown {
  if (name === undefined) return given;
  const copy = Array.isArray(value) ? [...(value as unknown[])] : { ...(value as Fields) };
  return Object.assign(copy, { [name]: withValueAt(valueAt(value, [name]), rest, given) });
}

/** The paths of the outermost fields that `value` has and `other` lacks. */
function missingFrom(other: unknown, value: unknown, path: Path = []): Path[] {
  if (other === undefined) return [path];
  if (typeof value !== 'object' || typeof other !== 'object' || !value || !other) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    missingFrom((other as Fields)[name], inner, [...path, name]),
  );
}

/** Undefined if the schema refuses the input. */
function parse({ schema }: Operation, sent: unknown): Promise<unknown> {
  const parsing = parseStandard(schema, structuredClone(sent));
  return withDeadline(parsing, PARSE_DEADLINE_MS, 'The schema').catch((error) => {
    if (error instanceof Problem) return undefined;
    throw error;
  });
}

/**
 * Whether the schema ignores a field that was sent and that the old schema kept. For example, `currency` may
 * have moved to `money.currency`, with a default. A transform that renames the field does read it.
 */
async function dropsField(
  operation: Operation,
  sent: unknown,
  before: unknown,
  cleaned: unknown,
): Promise<boolean> {
  const lost = missingFrom(cleaned, before).filter((path) => valueAt(sent, path) !== undefined);
  for (const path of new Map(lost.map((each) => [each.at(-1), each])).values()) {
    const probed = await parse(operation, withValueAt(sent, path, NONSENSE)).catch(() => undefined);
    if (probed !== undefined && !JSON.stringify(probed).includes(JSON.stringify(NONSENSE)))
      return true;
  }
  return false;
}

/**
 * A computed default, such as a new id, keeps the value that it got when the job was accepted. Each attempt
 * of a task would otherwise send another one.
 */
async function withFirstDefaults(
  operation: Operation,
  sent: unknown,
  before: unknown,
  cleaned: unknown,
): Promise<unknown> {
  const filled = missingFrom(sent, before);
  if (filled.length === 0) return cleaned;
  const again = await parse(operation, sent);
  const pinned = filled
    .filter((path) => !isConstant(valueAt(cleaned, path), valueAt(again, path)))
    .reduce((input, path) => withValueAt(input, path, valueAt(before, path)), sent);
  return pinned === sent ? cleaned : ((await parse(operation, pinned)) ?? cleaned);
}

/**
 * Has this process's schema parse what the caller sent, for a request that another version of the schema
 * accepted. The result is undefined if the schema refuses that input, or would drop one of its fields.
 */
export async function parseAgain(
  operation: Operation,
  schema: SchemaVersion,
  stored: Stored,
): Promise<Stored | undefined> {
  const { input: before, version, asSent = { input: before } } = stored;
  const { input: sent, enriched } = asSent;
  const cleaned = await parse(operation, sent);
  if (isFromEarlierRelease(stored)) {
    if (!readsAlike(before, cleaned)) return version === undefined ? stored : undefined;
  } else if (cleaned === undefined || !schema.declaresAllOf(version as string)) return undefined;
  if (await dropsField(operation, sent, before, cleaned)) return undefined;
  const input = await withFirstDefaults(operation, sent, before, cleaned);
  return {
    input: enriched ? { ...(input as object), ...enriched } : input,
    asSent,
    version: schema.stamp(sent),
  };
}

/**
 * Converts a queued request that another version of the schema accepted, as happens during a deploy. The
 * result is undefined if it cannot be parsed again, or if it would then have other keys.
 */
export async function adapt<Request extends QueuedRequest>(
  operation: Operation,
  schema: SchemaVersion,
  request: Request,
): Promise<Request | undefined> {
  const parsed = await parseAgain(operation, schema, request);
  if (!parsed || parsed === request) return parsed && request;
  // Two kinds of request skip the comparison of keys. A job that names only an id has had its keys replaced
  // by the real ones, and a notice has no keys.
  const keys = new Set([operation.keys(parsed.input)].flat());
  const hasOwnKeys = !request.namesId && !request.notice;
  return hasOwnKeys && !isDeepStrictEqual(keys, new Set(request.keys))
    ? undefined
    : { ...request, ...parsed };
}
