import type { Database, Statement } from '../../platform/postgres/connect';
import { excludingBatches } from '../batches/exclusion';
import type { Family } from '../routing/lanes';
import type { Person, Subject } from './person';

/** A step is done, or is to be run again: from a cursor at once, or after a wait. */
export type Progress = 'done' | { cursor: string | null } | { waitingFor: string; cursor?: string };

/** How far an erasure has come. */
export interface Erasing {
  person: Person;
  requestedAt: Date;
  /** Within the step. */
  cursor: string | null;
  /** A timer with a higher position was added after the erasure began. */
  lastTimer: string;
}

/** It may be run twice, and should take no more than a moment. */
export type Step<Parts> = {
  // As a method, so that features with different settings fit in one list.
  step(parts: Parts, erasing: Erasing): Promise<Progress>;
}['step'];

/** How a feature erases a person from its own tables. */
export interface Eraser<Parts> {
  /** Whole texts of this feature that name the subject, such as keys, each with what takes its place. */
  aliases?(subject: Subject): [text: string, replacement: string][];
  /** In order. */
  steps: Step<Parts>[];
}

/** Batches stand still meanwhile, so a step is small. */
export const ROWS_AT_ONCE = 200;

/** For statements that each change at most `ROWS_AT_ONCE` rows which a family's batches write back. */
export async function untilNoneLeft(
  db: Database,
  family: Family,
  statements: Statement[],
): Promise<Progress> {
  const results = await excludingBatches(db, family, statements);
  return results.some(({ rowCount }) => rowCount === ROWS_AT_ONCE) ? { cursor: null } : 'done';
}
