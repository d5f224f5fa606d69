import { describeError } from '../../../platform/logs/logger';
import { Undelivered } from '../../deliveries/provider';

/**
 * 421 means "closing down" and 530 "authentication required". At any step, both are about the
 * server or the account.
 */
const SERVER_REPLIES = [421, 530];
/** The only argument of RCPT TO is the recipient's address. */
const BAD_ARGUMENT = 501;

/**
 * Servers also report faults of the sender with the statuses and words of a recipient's fault.
 * For example, Exchange Online says "5.2.2 mailbox full; STOREDRV.Submission…" of the sender's.
 */
const ABOUT_SENDER =
  /\b(sender|sending|from address|submission|relay(ing)? (access )?denied|authenticat\w+|your quota)\b/;
/** The statuses of RFC 3463 and RFC 7505 for a bad destination, and a disabled or full mailbox. */
const RECIPIENT_STATUS = /^\d+[ -]\d\.(1\.([1-46]|10)|2\.[12])\b/;
/** For servers that give no such status. */
const RECIPIENT_WORDS =
  /\b((no such|unknown|invalid) (user|recipient|mailbox)|(user|recipient|mailbox) (is )?(unknown|not found|does not exist|disabled|full)|unroute?able address)\b/;
/** Such a reply could be about either side, as in Postfix's "Recipient address rejected: Access denied". */
const MAYBE_RECIPIENT = /\b(recipient|mailbox|gr[ae]ylist\w*|(illegal|invalid|local) address)\b/;

interface SmtpError {
  code?: string;
  command?: string;
  response?: string;
  responseCode?: number;
}

/**
 * A reply may quote the address. Someone could choose an address with words that look like an
 * outage, and so open the breaker. So addresses are removed before the reply is judged.
 */
function withoutAddresses(response: string, to: string): string {
  const domain = to.slice(to.indexOf('@') + 1);
  return response
    .toLowerCase()
    .split(/\s+/)
    .filter((word) => !word.includes('@') && !word.includes(domain))
    .join(' ');
}

function blamesRecipient(
  { command, responseCode }: SmtpError,
  reply: string,
): 'yes' | 'maybe' | 'no' {
  if (ABOUT_SENDER.test(reply)) return 'no';
  if (RECIPIENT_STATUS.test(reply) || RECIPIENT_WORDS.test(reply)) return 'yes';
  if (command === 'RCPT TO' && responseCode === BAD_ARGUMENT) return 'yes';
  return MAYBE_RECIPIENT.test(reply) ? 'maybe' : 'no';
}

/**
 * Says whose fault an error of nodemailer's is, without quoting the server or the address.
 * A server may refuse the sender at any step, so a reply that is not understood is an outage.
 */
export function explainSmtpError(thrown: unknown, to: string): Undelivered {
  const error = thrown as SmtpError;
  const { code, command, response, responseCode } = error;
  if (code === 'EENVELOPE' && !response) {
    return new Undelivered('refused', 'The address cannot be written in SMTP');
  }
  if (!response) return new Undelivered('outage', describeError(error));
  if (!responseCode) return new Undelivered('outage', 'The reply was not SMTP');
  const status = /^\d{3}([ -]\d\.\d{1,3}\.\d{1,3}\b)?/.exec(response)?.[0] ?? '';
  const message = `SMTP ${status} at ${command}`;
  if ((command !== 'RCPT TO' && command !== 'DATA') || SERVER_REPLIES.includes(responseCode)) {
    return new Undelivered('outage', message);
  }
  const blame = blamesRecipient(error, withoutAddresses(response, to));
  if (blame === 'no') {
    return new Undelivered('outage', `${message}, which does not blame the recipient`);
  }
  return new Undelivered(blame === 'yes' && responseCode >= 500 ? 'refused' : 'deferred', message);
}
