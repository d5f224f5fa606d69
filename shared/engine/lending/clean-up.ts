/** What outlives a rollback. */
const RELEASE_SESSION = 'select pg_advisory_unlock_all(); deallocate all; discard sequences';

/**
 * Follows a user's code, before the outcome is stored. Deferred checks run first, under the job's
 * own settings; then nothing that it set or made is left for Keylane or the next job to see.
 */
export const CLEAN_UP = `set constraints all immediate; reset session authorization; reset role;
  select keylane.clean_up()`;

export const ROLL_BACK_AND_CLEAN_UP = `rollback; ${RELEASE_SESSION}`;
