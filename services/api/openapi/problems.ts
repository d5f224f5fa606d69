import { MAX_BODY_BYTES } from '../../../shared/platform/http/body';
import { MAX_LIST_BYTES, MAX_LIST_VALUES } from '../job-list/schemas';

export const COMMON_PROBLEMS = {
  400: '`invalid`: a field is wrong or unknown.',
  401: '`unauthorized`: the key is missing or wrong.',
  403: '`forbidden`: the route needs an admin key, or a scope that the key lacks.',
  404: '`not_found`: there is no such thing.',
  413: `\`too_large\`: the body has more than ${MAX_BODY_BYTES} bytes.`,
  415: '`unsupported_media_type`: the body is not sent as JSON.',
  422: '`idempotency_key_reused`: the `Idempotency-Key` was used for another request.',
  429: '`backlog_full`: try again after `Retry-After`.',
  503: '`store_unavailable`: sending again with the same `Idempotency-Key` is safe.',
  default: 'Any other problem; `code` names it.',
};

const CURSOR_EXPIRED = '`cursor_expired`: events after that point have passed the retention.';
const CART_LIMITS = '`cart_full`, `quantity_too_large`: the cart or the line would pass its limit.';
const NO_FILTER = `${COMMON_PROBLEMS[400]} That includes a request with no filter and no \`"all": true\`.`;
const NOT_CONFIGURED = `${COMMON_PROBLEMS[400]} \`not_configured\`: a setting that it needs is missing.`;

/** What a route answers besides, or in place of, the common ones. */
export const ROUTE_PROBLEMS: Record<string, Record<number, string>> = {
  'POST /v1/jobs': {
    413: `\`too_large\`: the body has more than ${MAX_LIST_BYTES} bytes, or ${MAX_LIST_VALUES} JSON values.`,
    429: '`backlog_full`: the API was busy with other lists for 10 s.',
  },
  'POST /v1/jobs/{id}/cancel': { 409: "`not_cancellable`: it is one of Keylane's own timers." },
  'POST /v1/jobs/{id}/fail': { 409: '`already_final`: the job has been decided.' },
  'POST /v1/jobs/{id}/resubmit': {
    409: [
      '`not_failed`: the job did not fail.',
      '`compensated`: its `onFailure` has enqueued jobs, and `force` is not true.',
      '`erased`: its request has been erased.',
      '`still_in_lane`: it was failed in its lane, and no worker has passed it yet.',
      "`background_job`: it is one of Keylane's own chores.",
    ].join(' '),
  },
  'POST /v1/jobs/resubmit': { 400: NO_FILTER },
  'POST /v1/jobs/cancel': { 400: NO_FILTER },
  'POST /v1/checkouts': {
    422: `${COMMON_PROBLEMS[422]} \`cart_too_large\`: the cart has too many lines for one order.`,
  },
  'POST /v1/carts/{userId}/items': { 422: `${COMMON_PROBLEMS[422]} ${CART_LIMITS}` },
  'PUT /v1/carts/{userId}/items/{sku}': { 422: '`cart_full`: the cart has too many lines.' },
  'POST /v1/verifications': {
    400: `${NOT_CONFIGURED} \`country_not_allowed\`: SMS is not sent to that country.`,
  },
  'POST /v1/verifications/check': { 400: NOT_CONFIGURED },
  'POST /v1/deliveries/{id}/resend': {
    409: '`not_failed`: the delivery is neither failed nor queued. `code_expired`: its code is of no more use.',
  },
  'GET /v1/items/{sku}/draws/{number}/entries': { 409: '`not_drawn`: the draw is still to come.' },
  'POST /v1/watches': { 404: '`not_found`: there is no such job or item.' },
  'GET /v1/watches/{token}': {
    410: '`watch_expired`: the link has expired.',
    429: '`too_many_watchers`: try again after `Retry-After`.',
  },
  'GET /v1/events': { 410: CURSOR_EXPIRED },
  'POST /v1/webhooks/{name}/replay': { 410: CURSOR_EXPIRED },
  'POST /v1/lanes/{lane}/pause': { 409: '`in_use`: the lane count is changing.' },
  'POST /v1/lanes/{lane}/resume': { 409: '`in_use`: the lane count is changing.' },
  'DELETE /v1/webhooks/{name}': { 409: '`in_use`: a running worker has the endpoint.' },
  'POST /v1/erasures': { 429: '`backlog_full`: too many erasures are waiting.' },
};
