import { explainSmtpError } from '../../../../shared/features/verification/providers/smtp-errors';

// Its words would blame both sides, if the quoted address were read as part of the reply.
const to = 'sender.mailbox@your-sending.example';

function explain(command: string, response: string) {
  const error = explainSmtpError({ command, response, responseCode: parseInt(response) }, to);
  expect(error.message).not.toContain(to);
  return error.fault;
}

test.each([
  ['DATA', `554 Message rejected: Email address is not verified. These identities failed: ${to}`],
  ['DATA', '554 Message rejected: Sending paused for this account.'],
  ['DATA', '554 Access denied: User is not authorized to perform ses:SendRawEmail'],
  ['DATA', '454 Throttling failure: Daily message quota exceeded.'],
  ['DATA', '451 Temporary service failure'],
  ['DATA', '550 The from address does not match a verified Sender Identity.'],
  ['DATA', '554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException'],
  ['DATA', '554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException'],
  ['DATA', '550 5.2.255 Sender throttled due to continuous invalid recipients errors.'],
  ['DATA', '550-5.4.5 Daily user sending quota exceeded.'],
  ['DATA', '554 5.7.1 Message looks like spam'],
  ['DATA', "552 5.3.4 Your message exceeded Google's message size limits."],
  ['DATA', '501 Syntax error'],
  ['RCPT TO', `554 5.7.1 <${to}>: Relay access denied`],
  ['RCPT TO', `454 4.7.1 <${to}>: Relay access denied`],
  ['RCPT TO', `554 5.7.1 <${to}>: Recipient address rejected: Relaying denied`],
  ['RCPT TO', `554 5.7.1 <${to}>: Recipient address rejected: You have exceeded your quota`],
  ['RCPT TO', `550 5.7.1 <${to}>: Recipient address rejected: Authentication required`],
  ['RCPT TO', '550 5.1.0 <shop@example.com>: Sender address rejected: User unknown'],
  ['RCPT TO', '550-Unrouteable address\n550 Sender verify failed'],
  ['RCPT TO', '554 5.7.1 <unknown[192.0.2.1]>: Client host rejected: Access denied'],
  ['RCPT TO', '550 5.7.1 Daily SMTP relay limit exceeded for user.'],
  ['RCPT TO', '550 5.4.6 mail rate exceeded limit'],
  ['RCPT TO', '550 5.7.233 Not sent'],
  ['RCPT TO', '550 Domain shop.example has exceeded the max emails per hour (100/100)'],
  ['RCPT TO', '550 Words that no server has used before'],
  ['RCPT TO', '421 4.2.1 Closing the connection'],
  ['MAIL FROM', '550 5.1.1 User unknown'],
])('a reply that does not blame the recipient is an outage: %s, %s', (command, response) => {
  expect(explain(command, response)).toBe('outage');
});

test.each([
  ['RCPT TO', `550 5.1.1 <${to}>: Recipient address rejected: User unknown in relay table`],
  ['RCPT TO', '550 5.1.2 Domain YOUR-SENDING.example not found'],
  ['RCPT TO', '553 5.1.3 Not a valid RFC 5321 address'],
  ['RCPT TO', '556 5.1.10 The domain has a null MX'],
  ['RCPT TO', '550 5.2.1 The email account that you tried to reach is disabled.'],
  ['RCPT TO', '552 5.2.2 The email account that you tried to reach is over quota.'],
  ['RCPT TO', '550 Unrouteable address'],
  ['RCPT TO', '501 Cannot parse the argument'],
  ['DATA', '550 No such user'],
  ['DATA', '552 Mailbox is full'],
])('a reply that is clearly about the recipient is final: %s, %s', (command, response) => {
  expect(explain(command, response)).toBe('refused');
});

test.each([
  ['RCPT TO', '452 4.2.2 The email account that you tried to reach is over quota.'],
  ['RCPT TO', `450 4.1.2 <${to}>: Recipient address rejected: Domain not found`],
  ['RCPT TO', '451 4.7.1 Greylisted, try again later'],
  ['RCPT TO', `554 5.7.1 <${to}>: Recipient address rejected: Access denied`],
  ['RCPT TO', '550 Requested action not taken: mailbox unavailable'],
  ['DATA', '554 Transaction failed: Local address contains control or whitespace'],
])('a reply that may be about the recipient spares the breaker: %s, %s', (command, response) => {
  expect(explain(command, response)).toBe('deferred');
});

test('an address that nodemailer will not write fails alone, and is not quoted', () => {
  const error = { code: 'EENVELOPE', command: 'API', message: `Invalid recipient "${to}"` };
  expect(explainSmtpError(error, to)).toMatchObject({
    fault: 'refused',
    message: expect.not.stringContaining(to),
  });
});
