import type { Database, Statement } from '../../platform/postgres/connect';
import { excludingBatches } from '../batches/exclusion';
import type { Family } from '../routing/lanes';
import type { Person, Subject } from './person';

/**
 * What a step reports. With only a `cursor`, the step runs again at once from that cursor. With
 * `waitingFor`, it runs again after a wait.
 */
export type Progress = 'done' | { cursor: string | null } | { waitingFor: string; cursor?: string };

/** How far an erasure has come. */
export interface Erasing {
  person: Person;
  requestedAt: Date;
  /** Where the current step goes on. Null when the step begins. */
  cursor: string | null;
  /** The highest position of any timer when the erasure began. A timer above it was added later. */
  lastTimer: string;
}

/** One step of an erasure. It must be safe to run twice, and each call should be short. */
export type Step<Parts> = {
  // Declared as a method, because TypeScript checks the parameters of a method less strictly. Steps of
  // features with different settings then fit in one list.
  step(parts: Parts, erasing: Erasing): Promise<Progress>;
}['step'];

/** How a feature erases a person from its own tables. */
export interface Eraser<Parts> {
  /**
   * Gives the texts of this feature that name the person, such as keys, each with its replacement. A text
   * is replaced only where it is a whole value.
   */
  aliases?(subject: Subject): [text: string, replacement: string][];
  /** The steps run in this order. */
  steps: Step<Parts>[];
}

/** The most rows that one statement may change. It is small, because batches wait while it runs. */
export const ROWS_AT_ONCE = 200;

/**
 * Runs statements that change rows which the family's batches also read and write. No batch is open
 * meanwhile, so none can write the person back. Each statement must change at most `ROWS_AT_ONCE` rows. If
 * any changes that many, more may be left, and the step runs again.
 */
export async function untilNoneLeft(
  db: Database,
  family: Family,
  statements: Statement[],
): Promise<Progress> {
  const results = await excludingBatches(db, family, statements);
  return results.some(({ rowCount }) => rowCount === ROWS_AT_ONCE) ? { cursor: null } : 'done';
}
