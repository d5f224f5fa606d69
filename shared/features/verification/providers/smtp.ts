import { addAbortListener } from 'node:events';
import type * as Nodemailer from 'nodemailer';
import type SMTPConnection from 'nodemailer/lib/smtp-connection';
import { Undelivered } from '../../deliveries/provider';
import type { MessageProvider } from './message';
import type { ProviderSettings } from './settings';
import { explainSmtpError } from './smtp-errors';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/i;
/**
 * Idle connections are closed early. A firewall may drop them silently, and the next code would
 * then wait for a whole timeout.
 */
const IDLE_CONNECTION_MS = 30_000;

const NOT_ASCII = /\P{ASCII}/u;

/**
 * RFC 6531 forbids naming a mailbox that is not ASCII to a server without SMTPUTF8, which may
 * mangle it into someone else's. nodemailer would send it anyway, so the server is asked first.
 */
function offersUtf8(options: SMTPConnection.Options, signal: AbortSignal): Promise<boolean> {
  const Connection = require('nodemailer/lib/smtp-connection') as typeof SMTPConnection;
  const connection = new Connection(options);
  return new Promise((resolve, reject) => {
    addAbortListener(signal, () => connection.close());
    connection.on('error', reject);
    connection.on('end', () => reject(new Error('The mail server closed the connection')));
    connection.connect(() => {
      resolve(/^250[ -]SMTPUTF8\b/im.test(connection.lastServerResponse || ''));
      connection.quit();
      // Without waiting for the reply, which a stalled server would never send.
      connection.close();
    });
  });
}

/** A password crosses a network only under TLS, unless the URL itself says otherwise. */
export function guardedSmtpUrl(smtpUrl: string): string {
  const url = new URL(smtpUrl);
  const chosen = url.searchParams.has('requireTLS') || url.searchParams.has('ignoreTLS');
  if (url.password && !chosen && !LOOPBACK.test(url.hostname))
    url.searchParams.set('requireTLS', 'true');
  return url.href;
}

export function smtpProvider({
  smtpUrl,
  mailFrom,
  deliveryConcurrency,
}: ProviderSettings): MessageProvider {
  // nodemailer is loaded here, so that a process which sends no mail does not keep it in memory.
  const { createTransport } = require('nodemailer') as typeof Nodemailer;
  const transport = createTransport({
    url: guardedSmtpUrl(smtpUrl as string),
    pool: true,
    maxConnections: deliveryConcurrency,
    idleTimeout: IDLE_CONNECTION_MS,
    // The delivery's task makes the retries and counts them, so nodemailer must make none.
    maxRequeues: 0,
  });
  return {
    async send({ to, subject, text }, signal) {
      const headers = { 'Auto-Submitted': 'auto-generated' };
      try {
        if (NOT_ASCII.test(to) && !(await offersUtf8(transport.options, signal))) {
          throw new Undelivered(
            'refused',
            'The address needs SMTPUTF8, which the mail server lacks',
          );
        }
        await transport.sendMail({
          from: mailFrom,
          to: { name: '', address: to },
          subject,
          text,
          headers,
          signal,
        });
      } catch (error) {
        throw error instanceof Undelivered ? error : explainSmtpError(error, to);
      }
    },
    close: () => transport.close({ force: true }),
  };
}
