// Formats 1 and 2 kept a job's input only as its schema had cleaned it. Format 1 did not name that
// schema, and format 2 named it by what it accepted.
import type { QueuedRequest } from '../jobs/job';

export function isFromEarlierRelease({ version }: QueuedRequest): boolean {
  return !version?.split(' ', 1)[0]?.includes('.');
}

export function hasSameOldSchema(
  request: QueuedRequest,
  { inputId }: { inputId: string },
): boolean {
  return isFromEarlierRelease(request) && request.version?.startsWith(inputId) === true;
}

/**
 * Whether a schema has read a cleaned input without changing it, except to add fields. Any other
 * change may be a transform that has now been applied twice.
 */
export function readsAlike(input: unknown, cleaned: unknown): boolean {
  if (typeof input !== 'object' || input === null) return input === cleaned;
  if (typeof cleaned !== 'object' || cleaned === null) return false;
  return Object.entries(input).every(([name, value]) =>
    readsAlike(value, (cleaned as Record<string, unknown>)[name]),
  );
}
