import { DatabaseError } from 'pg';

/**
 * - `race`: another transaction got there first; try again at once.
 * - `slow`: an outage that a smaller batch may get past.
 * - `outage`: try again for as long as it takes.
 * - `defect`: this data will always fail.
 */
export type Trouble = 'race' | 'slow' | 'outage' | 'defect';

/** By SQLSTATE, then by its class. Whatever is not listed is an outage, which loses nothing. */
const TROUBLE_BY_STATE: Record<string, Trouble> = {
  '40': 'race', // deadlock, serialization failure
  '55P03': 'slow', // lock timeout
  '57014': 'slow', // statement timeout
  '25P03': 'slow', // idle in transaction
  '09': 'defect', // triggered action
  '0A': 'defect', // feature not supported
  '21': 'defect', // cardinality
  '22': 'defect', // bad data
  '23': 'defect', // constraint
  '25P02': 'defect', // an earlier error was swallowed
  '27': 'defect', // triggered data change
  '2F': 'defect', // SQL routine
  '38': 'defect', // external routine
  '42601': 'defect', // syntax
  '42804': 'defect', // type mismatch
  '44': 'defect', // check option
  '54': 'defect', // too large or too complex
  P0: 'defect', // raised by PL/pgSQL
};

const UNIQUE_VIOLATION = '23505';
const MAX_CAUSES = 8;
const driverErrors = new WeakSet<object>();

/** Remembers that an error came from the database driver and not from an operation's own code. */
export function markDriverError(error: Error, { sql }: { sql?: string }): void {
  // A value that cannot be serialised also fails inside the driver, but not for want of a server.
  if (error.name !== 'TypeError' && error.name !== 'RangeError') driverErrors.add(error);
  // knex puts the statement first, which would push the cause out of a shortened message.
  if (sql && error.message.startsWith(`${sql} - `)) {
    error.message = error.message.slice(sql.length + 3);
  }
}

function troubleOfState({ code = '', schema, table }: DatabaseError): Trouble {
  // Two lanes settled one idempotency key at once. The next attempt sees the winner's row.
  if (code === UNIQUE_VIOLATION && schema === 'keylane' && table === 'jobs') return 'race';
  return TROUBLE_BY_STATE[code] ?? TROUBLE_BY_STATE[code.slice(0, 2)] ?? 'outage';
}

/** What an error says of the database, or undefined if neither it nor a cause came from there. */
export function databaseTrouble(thrown: unknown): Trouble | undefined {
  let error = thrown;
  for (let depth = 0; depth < MAX_CAUSES && typeof error === 'object' && error; depth += 1) {
    if (error instanceof DatabaseError) return troubleOfState(error);
    if (driverErrors.has(error)) return 'outage';
    error = (error as Error).cause;
  }
  return undefined;
}
