import { z } from 'zod';
import { issuedId } from '../../../shared/input/fields';
import { pageQuery } from '../../../shared/input/paging';
import {
  deliveryStatus,
  deliveryView,
  listDeliveries,
  resendDelivery,
} from '../../../shared/outbox/deliveries';
import { verificationOperations } from '../../../shared/verification/operations';
import { readVerification, verificationView } from '../../../shared/verification/records';
import type { ApiContext, Endpoint } from '../http/endpoint';
import { endpoint, found, jobEndpoint } from '../http/endpoint';

const params = z.strictObject({ id: issuedId });

export function verificationEndpoints(api: ApiContext): Endpoint[] {
  const { db, settings } = api;
  const { send, check, consume, register, release } = verificationOperations(settings);
  return [
    jobEndpoint(api, 'post', '/v1/verifications', send),
    jobEndpoint(api, 'post', '/v1/verifications/check', check),
    jobEndpoint(api, 'post', '/v1/verifications/:id/consume', consume),
    endpoint({
      method: 'get',
      path: '/v1/verifications/:id',
      summary: "Read a verification's state and that of its latest delivery",
      params,
      reply: verificationView,
      handle: async ({ params }) => found(await readVerification(db, params.id), 'verification'),
    }),
    jobEndpoint(api, 'post', '/v1/contacts', register),
    jobEndpoint(api, 'post', '/v1/contacts/release', release),
    endpoint({
      method: 'get',
      path: '/v1/deliveries',
      summary: 'List emails, SMS and webhooks, newest first',
      admin: true,
      query: pageQuery.extend({ status: deliveryStatus.optional() }),
      reply: z.object({ data: z.array(deliveryView), nextCursor: z.string().nullable() }),
      handle: ({ query }) => listDeliveries(db, query),
    }),
    endpoint({
      method: 'post',
      path: '/v1/deliveries/:id/resend',
      summary: 'Send a failed delivery again',
      admin: true,
      params,
      reply: deliveryView,
      handle: ({ params }) => resendDelivery(db, params.id, settings.webhookRetryHours),
    }),
  ];
}
