import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found, jobEndpoint } from '../../engine/endpoints/endpoint';
import { hasAdminRights } from '../../platform/http/rights';
import { issuedId, time } from '../../platform/input/fields';
import { pageOf } from '../../platform/input/paging';
import { Problem } from '../../platform/input/problem';
import { verificationOperations } from './operations';
import type { Mailbox } from './providers/mailbox';
import {
  listedVerification,
  listVerifications,
  readVerification,
  verificationView,
  withoutNetworkDetails,
} from './reads';
import type { Recipient } from './recipient';
import { channelOf, recipientOf } from './recipient';
import { recipientQuery, searchRequest } from './requests';
import { contact } from './schemas';
import type { VerificationSettings } from './settings';
import { readStanding, standingView } from './standing';

const params = z.strictObject({
  id: issuedId.describe('The id that the send or the passing check gave.'),
});

const mailboxMessage = z.object({
  id: z.string().describe("The delivery's id."),
  ...contact.shape,
  subject: z.string().optional().describe('Of an email.'),
  text: z.string().describe('The message, with its code.'),
  sentAt: time.describe('When it arrived.'),
});

export type MailboxMessage = z.output<typeof mailboxMessage>;

function mailboxEndpoint(mailbox: Mailbox): Endpoint {
  return endpoint({
    method: 'get',
    path: '/v1/dev/mailbox',
    summary: 'Read the local mailbox, newest first',
    admin: true,
    reply: pageOf(mailboxMessage),
    handle: () => Promise.resolve({ data: mailbox.messages, nextCursor: null }),
  });
}

/** In a query, a `+` that was not escaped arrives as a space, so both readings are looked for. */
function searchedFor(
  { to, channel = channelOf(to), country }: z.output<typeof recipientQuery>,
  { defaultCountry }: VerificationSettings,
): Recipient[] {
  const withPlus =
    channel === 'sms' ? to.replace(/^(\(?) /, '$1+') : to.trim().replaceAll(' ', '+');
  const problems: Problem[] = [];
  const readings = [to, withPlus].flatMap((typed) => {
    try {
      return recipientOf(channel, typed, country ?? defaultCountry);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problems.push(error);
      return [];
    }
  });
  if (readings.length === 0) throw problems.pop() as Problem;
  return readings;
}

export function verificationEndpoints(parts: FeatureParts<VerificationSettings>): Endpoint[] {
  const { settings } = parts;
  const { send, check, consume, register, release, lift } = verificationOperations(settings);
  return [
    jobEndpoint('post', '/v1/verifications', send),
    jobEndpoint('post', '/v1/verifications/check', check),
    jobEndpoint('post', '/v1/verifications/:id/consume', consume),
    endpoint({
      method: 'get',
      path: '/v1/verifications/:id',
      summary: "Read a verification's state and that of its latest delivery",
      params,
      reply: verificationView,
      async handle({ params, request }) {
        const view = found(await readVerification(parts, params.id), 'verification');
        return hasAdminRights(request) ? view : withoutNetworkDetails(view);
      },
    }),
    endpoint({
      method: 'get',
      path: '/v1/verifications',
      summary: "Find a recipient's verifications and their deliveries, newest first",
      admin: true,
      query: searchRequest,
      reply: pageOf(listedVerification),
      handle: ({ query }) => listVerifications(parts, searchedFor(query, settings), query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/contacts',
      summary: 'Read what keeps a code from being sent to a recipient, and its refused sends',
      admin: true,
      query: recipientQuery,
      reply: standingView,
      // If both readings are valid, the last is used. It has the `+` that the query turned into a
      // space.
      handle: ({ query }) => readStanding(parts, searchedFor(query, settings).at(-1) as Recipient),
    }),
    jobEndpoint('post', '/v1/contacts', register),
    jobEndpoint('post', '/v1/contacts/release', release),
    jobEndpoint('post', '/v1/contacts/lift-limits', lift),
    ...(settings.mailbox ? [mailboxEndpoint(settings.mailbox)] : []),
  ];
}
