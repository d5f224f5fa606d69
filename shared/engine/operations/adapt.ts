import { isDeepStrictEqual } from 'node:util';
import { parseStandard } from '../../platform/input/parse';
import { Problem } from '../../platform/input/problem';
import { withDeadline } from '../../platform/pacing/waits';
import type { QueuedRequest } from '../jobs/job';
import { isFromEarlierRelease, readsAlike } from '../old-formats/inputs';
import type { Operation } from './operation';
import type { SchemaVersion } from './version';

/** If an asynchronous schema takes longer than this, `adapt` throws, and the job is tried again later. */
const PARSE_DEADLINE_MS = 1000;

/**
 * Converts a request that another version of the schema accepted, as happens during a deploy. This
 * process's schema parses what the caller sent. The result is undefined if the schema refuses that input,
 * would drop one of its fields, or leads to other keys.
 */
export async function adapt<Request extends QueuedRequest>(
  operation: Operation,
  schema: SchemaVersion,
  request: Request,
): Promise<Request | undefined> {
  const { version = '', asSent = { input: request.input }, namesId, notice } = request;
  const parsing = parseStandard(operation.schema, structuredClone(asSent.input));
  const cleaned = await withDeadline(parsing, PARSE_DEADLINE_MS, 'The schema').catch((error) => {
    if (error instanceof Problem) return undefined;
    throw error;
  });
  if (isFromEarlierRelease(request) && !readsAlike(request.input, cleaned))
    return request.version === undefined ? request : undefined;
  if (cleaned === undefined || !schema.declaresAllOf(version)) return undefined;

  const input = asSent.enriched ? { ...cleaned, ...asSent.enriched } : cleaned;
  const keys = new Set([operation.keys(input)].flat());
  // Two kinds of request skip the comparison of keys. A job that names only an id has had its keys replaced
  // by the real ones, and a notice has no keys.
  if (!namesId && !notice && !isDeepStrictEqual(keys, new Set(request.keys))) return undefined;
  return { ...request, input, asSent, version: schema.stamp(asSent.input) };
}
