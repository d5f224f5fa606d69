export interface Lane {
  name: string;
  owner: string | null;
  depth: number;
  oldestAgeMs: number;
  /** Null while PostgreSQL cannot be asked. */
  paused: boolean | null;
  breaker: 'closed' | 'open' | 'half-open' | null;
  blockedBy?: { jobId: string; key: string; error: string };
}
