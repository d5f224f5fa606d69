import { Router } from 'express';
import type { Mailbox } from '../../../shared/outbox/mailbox';
import { authorizer } from '../../api/http/auth';
import type { ApiContext } from '../../api/http/endpoint';
import { sendJson } from '../../api/http/replies';

export function mailboxRouter({ settings }: ApiContext, mailbox: Mailbox): Router {
  const authorize = authorizer(settings);
  return Router({ caseSensitive: true }).get('/v1/dev/mailbox', (request, response) => {
    authorize(request, 'admin');
    sendJson(response, 200, { data: mailbox.letters, nextCursor: null });
  });
}
