import { types } from 'node:util';
import type { z } from 'zod';
import { instant } from '../../platform/input/fields';
import { invalid } from '../../platform/input/problem';

const MAX_YEARS_AHEAD = 10;
const MAX_AHEAD_MS = MAX_YEARS_AHEAD * 366 * 86_400_000;

/** In milliseconds since 1970. */
export interface JobTimes {
  runAt?: number;
  expiresAt?: number;
}

/** A job's times as a program gives them: each is a Date, or an RFC 3339 time with an offset. */
export interface TimeOptions {
  /** The job joins its line at this time. */
  runAt?: Date | string;
  /** If the job is still undecided at this time, it ends `rejected` with `job_expired`. */
  expiresAt?: Date | string;
}

const milliseconds = instant.transform((text) => Date.parse(text));

/** The same times, as fields for a request's schema. */
export const jobTimes = {
  runAt: milliseconds.optional().describe('The job joins its line at this time.'),
  expiresAt: milliseconds
    .optional()
    .describe('If it is still undecided at this time, it is rejected with `job_expired`.'),
};

/** Reads a time as milliseconds since 1970. A wrong time throws a 400 that names `field`. */
export function readTime(given: unknown, field: string): number | undefined {
  if (given === undefined) return undefined;
  const parsed = milliseconds.safeParse(types.isDate(given) ? given.toJSON() : given);
  if (parsed.success) return parsed.data;
  throw invalid(field, (parsed.error.issues[0] as z.core.$ZodIssue).message);
}

export function readTimes({ runAt, expiresAt }: TimeOptions): JobTimes {
  return { runAt: readTime(runAt, 'runAt'), expiresAt: readTime(expiresAt, 'expiresAt') };
}

/** Times that have passed are allowed, so that a repeat of a request is answered like the first. */
export function assertTimes({ runAt, expiresAt }: JobTimes): void {
  if (runAt === undefined) return;
  if (runAt > Date.now() + MAX_AHEAD_MS)
    throw invalid('runAt', `may be at most ${MAX_YEARS_AHEAD} years ahead`);
  if (expiresAt !== undefined && expiresAt <= runAt)
    throw invalid('expiresAt', 'must be after runAt');
}
