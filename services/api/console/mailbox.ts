import { z } from 'zod';
import type { Mailbox } from '../../../shared/outbox/mailbox';
import type { Endpoint } from '../http/endpoint';
import { endpoint } from '../http/endpoint';

const letter = z.object({
  id: z.string(),
  channel: z.enum(['email', 'sms']),
  to: z.string(),
  subject: z.string().optional(),
  text: z.string(),
  sentAt: z.iso.datetime(),
});

export function mailboxEndpoint(mailbox: Mailbox): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/dev/mailbox',
    summary: 'Read the local mailbox, newest first',
    admin: true,
    reply: z.object({ data: z.array(letter), nextCursor: z.null() }),
    handle: () => Promise.resolve({ data: mailbox.letters, nextCursor: null }),
  });
}
