import { knex } from 'knex';
import type { Buy, Context } from '../sale';
import { SOLD_OUT, won } from '../sale';
import { reserve } from './handler';

const MAX_CONNECTIONS = 32;

/** The handler that Keylane runs, in a knex transaction under a row lock. */
export function lockedHandler({ pool, databaseUrl }: Context): Buy {
  const db = knex({ client: 'pg', connection: databaseUrl, pool: { max: MAX_CONNECTIONS } });
  // The turn in `pool` only sets how many run at once, since knex's pool cannot be resized.
  return (sale) =>
    pool.use(() =>
      db.transaction(async (trx) => {
        const [sku] = sale.skus;
        const order = { id: sale.orderId, sku, user_id: sale.userId, expires_at: sale.expiresAt };
        const outcome = (await reserve(trx, order, { lock: true })) ? won(sale) : SOLD_OUT;
        await trx('answers').insert({ key: sale.key, sku, outcome });
        return outcome;
      }),
    );
}
