import { z } from 'zod';
import type { Endpoint } from '../../../engine/endpoints/endpoint';
import { endpoint, markRepeat } from '../../../engine/endpoints/endpoint';
import { idempotencyKeyOf } from '../../../platform/http/headers';
import { wholeNumber } from '../../../platform/input/fields';
import { pageOf, pageQuery } from '../../../platform/input/paging';
import { invalid } from '../../../platform/input/problem';
import { line, lineView, MAX_QUANTITY, sku, userId, variant } from '../sales/lines';
import type { Carts } from './carts';

const cart = z.strictObject({ userId });
const cartLine = cart.extend({ sku });
const variantChoice = z.strictObject({ variant });

export function cartEndpoints(carts: Carts): Endpoint[] {
  return [
    endpoint({
      method: 'get',
      path: '/v1/carts/:userId',
      summary: "List a cart's lines",
      reply: pageOf(lineView),
      params: cart,
      query: pageQuery,
      handle: ({ params, query }) => carts.page(params.userId, query),
    }),
    endpoint({
      method: 'delete',
      path: '/v1/carts/:userId',
      summary: 'Empty a cart',
      params: cart,
      handle: ({ params }) => carts.clear(params.userId),
    }),
    endpoint({
      method: 'post',
      path: '/v1/carts/:userId/items',
      summary: 'Add to a line of the cart',
      headers: ['Idempotency-Key'],
      reply: lineView,
      params: cart,
      body: line,
      async handle({ params, body, request }) {
        const added = await carts.add(params.userId, body, idempotencyKeyOf(request));
        if (added.isRepeat) markRepeat(request);
        return added.line;
      },
    }),
    endpoint({
      method: 'put',
      path: '/v1/carts/:userId/items/:sku',
      summary: "Set a line's quantity; 0 removes it",
      reply: lineView,
      params: cartLine,
      query: variantChoice,
      body: variantChoice.extend({
        quantity: wholeNumber(0, MAX_QUANTITY).describe('How many units; 0 removes the line.'),
      }),
      handle({ params: { userId, sku }, query, body }) {
        const variant = body.variant ?? query.variant;
        if (variant !== (query.variant ?? variant)) {
          throw invalid('variant', 'differs between the query and the body');
        }
        return carts.set(userId, { sku, variant, quantity: body.quantity });
      },
    }),
    endpoint({
      method: 'delete',
      path: '/v1/carts/:userId/items/:sku',
      summary: 'Remove a line from the cart',
      params: cartLine,
      query: variantChoice,
      async handle({ params: { userId, sku }, query: { variant } }) {
        await carts.set(userId, { sku, variant, quantity: 0 });
      },
    }),
  ];
}
