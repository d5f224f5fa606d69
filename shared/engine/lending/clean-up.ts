/** Clears the state of a connection that a rollback does not undo. */
const RELEASE_SESSION = 'select pg_advisory_unlock_all(); deallocate all; discard sequences';

/**
 * Runs after a user's code, and before the outcome is stored. Deferred constraints are checked first, while
 * the job's own role and settings still apply. Then all that the code has set or made on the connection is
 * removed, so that neither Keylane nor the next job sees it.
 */
export const CLEAN_UP = `set constraints all immediate; reset session authorization; reset role;
  select keylane.clean_up()`;

export const ROLL_BACK_AND_CLEAN_UP = `rollback; ${RELEASE_SESSION}`;
