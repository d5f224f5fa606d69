import { DatabaseError } from 'pg';

/**
 * - `race`: another transaction got there first; try again at once.
 * - `slow`: an outage in the form of a timeout, so the attempt has already waited.
 * - `outage`: try again for as long as it takes.
 * - `defect`: this data will always fail.
 */
export type ErrorKind = 'race' | 'slow' | 'outage' | 'defect';

/**
 * An error is looked up by its SQLSTATE, and then by the class of that. An error that is not listed
 * counts as an outage, because retrying loses no job.
 */
const KIND_BY_STATE: Record<string, ErrorKind> = {
  '40': 'race', // deadlock, serialization failure
  '55P03': 'slow', // lock timeout
  '57014': 'slow', // statement timeout
  '25P03': 'slow', // idle in transaction
  '09': 'defect', // triggered action
  '0A': 'defect', // feature not supported
  '20': 'defect', // case not found
  '21': 'defect', // cardinality
  '22': 'defect', // bad data
  '2200H': 'outage', // a sequence has run out
  '23': 'defect', // constraint
  '25001': 'defect', // not allowed inside a transaction
  '25P02': 'defect', // an earlier error was swallowed
  '27': 'defect', // triggered data change
  '2D': 'defect', // a routine tried to commit
  '2F': 'defect', // SQL routine
  '38': 'defect', // external routine
  '3B': 'defect', // savepoint
  '42': 'defect', // a wrong statement, unless a migration, a grant or a pooler may yet mend it:
  '42501': 'outage', // no grant
  '42703': 'outage', // no such column
  '42704': 'outage', // no such type or other object
  '42883': 'outage', // no such function
  '42P01': 'outage', // no such table
  '42P05': 'outage', // another client's prepared statement
  '42P10': 'outage', // no unique index for ON CONFLICT
  '44': 'defect', // check option
  '54': 'defect', // too large or too complex
  P0: 'defect', // raised by PL/pgSQL
};

/**
 * These routines use the SQLSTATE of a defect for a problem of the server or of a table. The job is
 * not at fault.
 */
const OUTAGE_ROUTINES = new Set([
  'GetNewTransactionId', // the stop before transaction ids wrap around
  'GetNewMultiXactId',
  'mdextend', // a table has reached its largest size
  'mdzeroextend',
  'ExtendBufferedRelShared',
  'RevalidateCachedQuery', // a table changed under a prepared statement
  'ExecFindPartition', // nobody has made the partition yet
]);

const UNIQUE_VIOLATION = '23505';
const PROTOCOL_VIOLATION = '08P01';
const MAX_CAUSES = 8;
const driverErrors = new WeakSet<object>();

/** Remembers that an error came from the database driver and not from an operation's own code. */
export function markDriverError(error: Error, { sql }: { sql?: string }): void {
  // A value that cannot be serialised also fails inside the driver, but that is no outage.
  if (error.name !== 'TypeError' && error.name !== 'RangeError') driverErrors.add(error);
  // knex puts the statement first, which would push the cause out of a shortened message.
  if (sql && error.message.startsWith(`${sql} - `)) {
    error.message = error.message.slice(sql.length + 3);
  }
}

/** Some defects share an SQLSTATE with an outage. The routine that raised them tells them apart. */
function isDefectWithOutageState({ code, routine }: DatabaseError): boolean {
  const raisedByUser = routine === 'exec_stmt_raise';
  const tooManyValues = routine === 'exec_bind_message' && code === PROTOCOL_VIOLATION;
  const refusedByRowPolicy = routine === 'ExecWithCheckOptions';
  return raisedByUser || tooManyValues || refusedByRowPolicy;
}

function kindOfState(error: DatabaseError): ErrorKind {
  const { code = '', schema, table, routine = '' } = error;
  if (OUTAGE_ROUTINES.has(routine)) return 'outage';
  // These SQLSTATEs are Keylane's own. Its functions raise them for causes that lie outside the
  // job.
  if (code.startsWith('KL')) return 'outage';
  // Two workers settled or parked one job at once. The next attempt sees the winner's row.
  const isOfJobs = schema === 'keylane' && (table === 'jobs' || table === 'waiting_jobs');
  if (code === UNIQUE_VIOLATION && isOfJobs) return 'race';
  const kind = KIND_BY_STATE[code] ?? KIND_BY_STATE[code.slice(0, 2)] ?? 'outage';
  return kind === 'outage' && isDefectWithOutageState(error) ? 'defect' : kind;
}

/**
 * Gives an error and then its causes. The depth is limited, because the causes may form a circle.
 */
export function* causesOf(thrown: unknown): Generator<object> {
  let error = thrown;
  for (let depth = 0; depth < MAX_CAUSES && typeof error === 'object' && error; depth += 1) {
    yield error;
    error = (error as Error).cause;
  }
}

/**
 * Gives the kind of a database error. Undefined if neither the error nor any of its causes came
 * from the database.
 */
export function databaseErrorKind(thrown: unknown): ErrorKind | undefined {
  for (const error of causesOf(thrown)) {
    if (error instanceof DatabaseError) return kindOfState(error);
    if (driverErrors.has(error)) return 'outage';
  }
  return undefined;
}
