import { pause } from '../pacing/waits';
import { markDriverError } from './errors';
import type { KnexClient } from './insides';

export const POOL_WAIT_MS = 10_000;
const TOO_MANY_CONNECTIONS = '53300';
/** After the server has refused a new connection, the pool opens no more for this long. */
const NO_GROWTH_MS = 1000;
const RETRY_MS = 50;

/**
 * If the server has no connection to spare, callers wait for one of the pool's own instead of
 * failing.
 */
export function waitForConnections(client: KnexClient, poolSize: number): void {
  const acquire = client.acquireConnection.bind(client);
  let regrowing: NodeJS.Timeout | undefined;
  const stopGrowing = ({ pool }: KnexClient): void => {
    if (!pool) return;
    pool.max = Math.max(pool.numUsed() + pool.numFree(), 1);
    clearTimeout(regrowing);
    regrowing = setTimeout(() => (pool.max = poolSize), NO_GROWTH_MS).unref();
  };
  client.acquireConnection = async () => {
    const giveUpAt = performance.now() + POOL_WAIT_MS;
    for (;;) {
      try {
        return await acquire();
      } catch (thrown) {
        const error = thrown as Error & { code?: string };
        // knex has no event for a connection it could not get.
        markDriverError(error, {});
        if (error.code !== TOO_MANY_CONNECTIONS || performance.now() > giveUpAt) throw error;
        stopGrowing(client);
        await pause(RETRY_MS);
      }
    }
  };
}
