import { Router } from 'express';
import { createApp } from '../../../dist/services/api/app';
import { authorizer } from '../../../dist/services/api/auth';
import { freshId } from '../../../dist/shared/engine/routing/ids';
import { checkout, purchase } from '../../../dist/shared/features/shop/inventory/buying';
import { bodyOf } from '../../../dist/shared/platform/http/body';
import { readJson } from '../../../dist/shared/platform/http/json-reader';
import { idempotencyKeyOf } from '../../../dist/shared/platform/http/headers';
import { sendJson } from '../../../dist/shared/platform/http/replies';
import { parseInput } from '../../../dist/shared/platform/input/parse';
import { createLogger } from '../../../dist/shared/platform/logs/logger';
import type { Request } from '../load/plan';
import type { Pool } from './pool';
import type { Buy, Outcome } from './sale';
import { refuseIfSoldOut } from './writes';

const SCHEMAS = { purchase: purchase.schema, checkout: checkout(undefined as never).schema };
const ROUTE = { set: 0, keyHash: 0 };

interface Line {
  sku: string;
  quantity: number;
}
type Input = Line & { userId: string; holdSeconds?: number; lines?: Line[] };

export type Shop = (request: Request) => Promise<Outcome>;

/** Once an item has been seen to sell out, its buyers are refused without waiting for a turn. */
export function withSoldOutPath(pool: Pool, buy: Buy): Buy {
  const soldOut = new Set<string>();
  return async (sale) => {
    const [sku] = sale.skus;
    const refusal = soldOut.has(sku) && (await pool.use((client) => refuseIfSoldOut(client, sale)));
    if (refusal) return refusal;
    const outcome = await buy(sale);
    if (outcome.status === 'rejected' && outcome.reason === 'sold_out') soldOut.add(sku);
    return outcome;
  };
}

/** Validates as Keylane does. */
export function shopOf(buy: Buy): Shop {
  return async ({ type, body, key }) => {
    const input = parseInput<unknown>(SCHEMAS[type as keyof typeof SCHEMAS], body) as Input;
    const { userId, holdSeconds, lines = [input] } = input;
    if (!key || !holdSeconds || lines.some(({ quantity }) => quantity !== 1)) {
      throw new Error('The sale takes a key and a hold, and one unit of an item');
    }
    const expiresAt = new Date(Date.now() + holdSeconds * 1000).toISOString();
    const skus = lines.map(({ sku }) => sku);
    return buy({ key, orderId: freshId(ROUTE), userId, skus, expiresAt });
  };
}

/** Keylane's own application, key check, body parser and replies, in front of another shop. */
export function appOf(shop: Shop, apiKey: string) {
  const router = Router({ caseSensitive: true });
  const authorize = authorizer({ apiKeys: [apiKey], adminKeys: [] });
  for (const type of Object.keys(SCHEMAS)) {
    router.post(
      `/v1/${type}s`,
      (request, response, next) => {
        authorize(request, 'caller');
        readJson(request, response, next);
      },
      async (request, response) => {
        const body = bodyOf(request) as Request['body'];
        sendJson(response, 200, await shop({ type, body, key: idempotencyKeyOf(request) }));
      },
    );
  }
  return createApp(createLogger('error'), router);
}
