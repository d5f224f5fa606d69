import { z } from 'zod';
import type { Endpoint } from '../../engine/endpoints/endpoint';
import { endpoint, found } from '../../engine/endpoints/endpoint';
import type { Stores } from '../../engine/stores/stores';
import { issuedId } from '../../platform/input/fields';
import { pageOf } from '../../platform/input/paging';
import { findDelivery, listDeliveries } from './reads';
import { resendDelivery, resendFailed, RESENT_PER_CALL } from './resend';
import { deliveryQuery, deliveryView, resendReceipt, resendRequest } from './schemas';
import type { DeliverySettings } from './settings';

const params = z.strictObject({ id: issuedId.describe("The delivery's id.") });

export function deliveryEndpoints({ db, settings }: Stores<DeliverySettings>): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/deliveries',
      summary: 'List emails, SMS and webhooks, newest first',
      admin: true,
      query: deliveryQuery,
      reply: pageOf(deliveryView),
      handle: ({ query }) => listDeliveries(db, query),
    }),
    endpoint({
      method: 'get',
      path: '/v1/deliveries/:id',
      summary: 'Read a delivery',
      admin: true,
      params,
      reply: deliveryView,
      handle: async ({ params }) => found(await findDelivery(db, params.id), 'delivery'),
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
    endpoint({
      method: 'post',
      path: '/v1/deliveries/resend',
      summary: `Send every failed delivery again, up to ${RESENT_PER_CALL} a call`,
      admin: true,
      body: resendRequest,
      reply: resendReceipt,
      handle: ({ body }) => resendFailed(db, body.cursor, settings.webhookRetryHours),
    }),
  ];
}
