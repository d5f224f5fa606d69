import { z } from 'zod';
import type { FeatureParts } from '../../engine/deployment/feature';
import { adminNoteOf } from '../../engine/endpoints/admin-call';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found } from '../../engine/endpoints/endpoint';
import { issuedId } from '../../platform/input/fields';
import { pageOf } from '../../platform/input/paging';
import { findDelivery, listDeliveries } from './reads';
import { resendDelivery, resendFailed, RESENT_PER_CALL } from './resend';
import { deliveryQuery, deliveryView, resendReceipt, resendRequest } from './schemas';
import type { DeliverySettings } from './settings';

const params = z.strictObject({ id: issuedId.describe("The delivery's id.") });

export function deliveryEndpoints(parts: FeatureParts<DeliverySettings>): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/deliveries',
      summary: 'List emails, SMS and webhooks, newest first',
      admin: true,
      query: deliveryQuery,
      reply: pageOf(deliveryView),
      handle: ({ query }) => listDeliveries(parts, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/deliveries/:id',
      summary: 'Read a delivery',
      admin: true,
      params,
      reply: deliveryView,
      handle: async ({ params }) => found(await findDelivery(parts, params.id), 'delivery'),
    }),
    endpoint({
      method: 'post',
      path: '/v1/deliveries/:id/resend',
      summary: 'Send a failed delivery again, or try a waiting one now',
      admin: true,
      params,
      reply: deliveryView,
      handle: ({ params }) => resendDelivery(parts, params.id),
    }),
    endpoint({
      method: 'post',
      path: '/v1/deliveries/resend',
      summary: `Send every failed or waiting delivery now, up to ${RESENT_PER_CALL} a call`,
      admin: true,
      body: resendRequest,
      reply: resendReceipt,
      async handle({ body, request }) {
        const receipt = await resendFailed(parts, body.cursor);
        if (receipt.resent + receipt.hurried === 0) adminNoteOf(request).refusal = 'none_matched';
        return receipt;
      },
    }),
  ];
}
