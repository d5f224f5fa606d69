// Formats 1 and 2 kept a job's input only as its schema had cleaned it, and not as it was sent. Format 1
// stored no version of the schema. Format 2 stored only the `inputId`, so its versions lack the dot that
// today's have.
import type { QueuedRequest } from '../jobs/job';

export function isFromEarlierRelease({ version }: Pick<QueuedRequest, 'version'>): boolean {
  return !version?.split(' ', 1)[0]?.includes('.');
}

export function hasSameOldSchema(
  request: Pick<QueuedRequest, 'version'>,
  { inputId }: { inputId: string },
): boolean {
  return isFromEarlierRelease(request) && request.version?.startsWith(inputId) === true;
}

/**
 * Whether `cleaned` equals `input`, apart from added fields. The input of an old job has been through a
 * schema once already. If today's schema changes it again, a transform may have been applied twice, such as
 * one from euros to cents.
 */
export function readsAlike(input: unknown, cleaned: unknown): boolean {
  if (typeof input !== 'object' || input === null) return input === cleaned;
  if (typeof cleaned !== 'object' || cleaned === null) return false;
  return Object.entries(input).every(([name, value]) =>
    readsAlike(value, (cleaned as Record<string, unknown>)[name]),
  );
}
