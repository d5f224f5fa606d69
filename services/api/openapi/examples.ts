export interface Example {
  /** Of the path and the query. */
  parameters?: Record<string, string>;
  body?: object;
}

/** Stands for an id that an earlier answer gave. */
const id = '019b7a3c-5e10-8a41-8c27-3f9d2b6e7a15';
const [sku, userId, code, orderId] = ['poster', 'ada', 'WELCOME', id];
const recipient = { channel: 'email', to: 'ada@example.com' };

/** A count is taken only while it is recent, and only if it is newer than the stock. */
const hoursAgo = (hours: number): string => new Date(Date.now() - hours * 3_600_000).toISOString();

/** For every path that has such a parameter. */
const PATH_EXAMPLES: Record<string, string> = { sku, userId, code, orderId, id };

/** What a route needs beyond those. */
const EXAMPLES: Record<string, Example> = {
  'POST /v1/items': { body: { sku, stock: 100, perUserLimit: 10 } },
  'PATCH /v1/items/{sku}': { body: { perUserLimit: 20, closesAt: null } },
  'POST /v1/items/{sku}/adjustments': { body: { delta: 25 } },
  'POST /v1/items/{sku}/variants': {
    parameters: { sku: 'shirt' },
    body: { name: 'L', stock: 40, countedAt: hoursAgo(2) },
  },
  'PUT /v1/items/{sku}/stock': {
    parameters: { sku: 'shirt' },
    body: { variant: 'L', unsold: 38, countedAt: hoursAgo(1) },
  },

  'POST /v1/items/{sku}/waitlist': { body: { userId, holdSeconds: 600 } },
  'GET /v1/waitlist-entries': { parameters: { userId } },
  'GET /v1/items/{sku}/draws/{number}/entries': { parameters: { sku: 'sneaker', number: '1' } },
  'POST /v1/watches': { body: { sku, userId } },
  'GET /v1/watches/{token}': { parameters: { token: id } },

  'POST /v1/purchases': { body: { sku, userId, quantity: 2, holdSeconds: 600 } },
  'POST /v1/checkouts': { body: { userId, lines: [{ sku, quantity: 1 }], holdSeconds: 600 } },
  'POST /v1/orders/{orderId}/confirm': { body: { reference: 'pay_81' } },
  'POST /v1/orders/{orderId}/extend': { body: { holdSeconds: 900 } },
  'POST /v1/orders/{orderId}/cancel': { body: { ifStatus: 'held' } },
  'POST /v1/orders/{orderId}/returns': { body: { lines: [{ sku, quantity: 1 }] } },
  'POST /v1/past-orders': {
    body: { userId, lines: [{ sku }], createdAt: '2024-05-01T09:00:00Z', reference: 'web-1042' },
  },
  'GET /v1/orders': { parameters: { userId } },
  'GET /v1/latest-orders': { parameters: { userId } },

  'POST /v1/carts/{userId}/items': { body: { sku, quantity: 1 } },
  'PUT /v1/carts/{userId}/items/{sku}': { body: { quantity: 2 } },

  'POST /v1/coupons': { body: { code, quantity: 500 } },
  'PATCH /v1/coupons/{code}': { body: { quantity: 1000 } },
  'POST /v1/coupons/{code}/claims': { body: { userId } },
  'POST /v1/coupons/{code}/redemptions': { body: { userId } },
  'GET /v1/claims': { parameters: { userId } },

  'POST /v1/verifications': { body: recipient },
  'POST /v1/verifications/check': { body: { ...recipient, code: '123456' } },
  'GET /v1/verifications': { parameters: { to: recipient.to } },
  'GET /v1/contacts': { parameters: { to: recipient.to } },
  'POST /v1/contacts': { body: recipient },
  'POST /v1/contacts/release': { body: recipient },
  'POST /v1/contacts/lift-limits': { body: recipient },

  'POST /v1/jobs': {
    body: {
      jobs: [
        { type: 'purchase', input: { sku, userId: 'bo' }, idempotencyKey: 'click-2' },
        { type: 'purchase', input: { sku, userId: 'cy' }, idempotencyKey: 'click-3' },
      ],
    },
  },
  'POST /v1/jobs/{id}/resubmit': { body: {} },
  'POST /v1/jobs/resubmit': { body: { type: 'purchase' } },
  'POST /v1/jobs/cancel': { body: { status: 'scheduled', type: 'purchase' } },
  'GET /v1/job-counts': { parameters: { status: 'failed' } },
  'GET /v1/jobs': { parameters: { ids: id } },
  'POST /v1/lanes/{lane}/pause': { parameters: { lane: 'sales-0' } },
  'POST /v1/lanes/{lane}/resume': { parameters: { lane: 'sales-0' } },
  'GET /v1/queued-changes': { parameters: { key: `item:${sku}` } },
  'GET /v1/search': { parameters: { q: sku } },

  'GET /v1/events': { parameters: { types: 'order.*,stock.*' } },
  'POST /v1/deliveries/resend': { body: {} },
  'POST /v1/webhooks/{name}/replay': { parameters: { name: 'erp' }, body: { after: '0' } },
  'DELETE /v1/webhooks/{name}': { parameters: { name: 'erp' } },
  'POST /v1/erasures': { body: { userId: 'former-customer' } },
};

/** `route` is as in `GET /v1/items/{sku}`. */
export function exampleOf(route: string, inPath: string[]): Example {
  const { parameters, body } = EXAMPLES[route] ?? {};
  const usual = Object.entries(PATH_EXAMPLES).filter(([name]) => inPath.includes(name));
  return { parameters: { ...Object.fromEntries(usual), ...parameters }, body };
}
