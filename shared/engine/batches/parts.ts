import type { EngineParts } from '../membership/parts';
import type { Family } from '../routing/lanes';

/** What settling the jobs of one family needs. */
export interface BatchParts extends EngineParts {
  family: Family;
  /** Runs a step behind the breaker for PostgreSQL. Use it for steps whose failure means an outage. */
  guard: <T>(step: () => Promise<T>) => Promise<T>;
}
