import { SetupError } from '../settings/variables';

const REFUSAL =
  /^NOPERM|^ERR .*(unknown command|not (supported|allowed|available)|unsupported|disabled|can't (run|access|publish))/i;

/** Redis is up, but will never run this command for this user. */
export function isRefusal(error: unknown): error is Error {
  const { name, message = '' } = Object(error) as Partial<Error>;
  return name === 'ReplyError' && REFUSAL.test(message);
}

/** The refusal with what to change, or undefined for any other error. */
export function explainRefusal(error: unknown): SetupError | undefined {
  if (!isRefusal(error)) return undefined;
  // The end of the message is cut off, because it may quote the command's arguments.
  const cause = error.message.replace(/,? (with args|script:).*/s, '');
  return new SetupError(
    `Redis refuses what Keylane needs (${cause}). Give its user the rules ` +
      '"~PREFIX:* &PREFIX:* +@all -@dangerous +info +config|get", where PREFIX is KEYLANE_REDIS_PREFIX.',
  );
}
