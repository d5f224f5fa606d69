import type { QueuedRequest } from './job';

/** No operation's name has a colon. */
const NOTICE_SUFFIX = ':onFailure';

/**
 * The notices of an operation wait under a type of their own. The limits of a task are for its callee, and
 * must neither delay a refund nor be used up by one.
 */
export function noticeTypeOf(operation: string): string {
  return operation + NOTICE_SUFFIX;
}

export function entryTypeOf({ type, notice }: QueuedRequest): string {
  return notice ? noticeTypeOf(type) : type;
}

export function operationOfEntry(entryType: string): string {
  return entryType.replace(NOTICE_SUFFIX, '');
}
