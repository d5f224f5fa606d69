import type { Database } from '../../platform/postgres/connect';
import type { RecordingParts } from '../endings/decisions';
import type { Activity } from '../jobs/activity';
import type { Family } from '../routing/lanes';

/** What settling the jobs of one family needs. */
export interface BatchParts extends RecordingParts {
  db: Database;
  family: Family;
  activity: Activity;
  /** The time that an operation gets unless it has a `timeoutMs`. */
  defaultTimeoutMs: number;
  /** Whether any live worker has the operation. */
  isServed(type: string): boolean;
  /** Runs a step behind the breaker for PostgreSQL. Use it for steps whose failure means an outage. */
  guard: <T>(step: () => Promise<T>) => Promise<T>;
}
