import type { Client } from 'pg';
import { together } from './pool';
import type { Buy, Context, Outcome, Sale } from './sale';
import { SOLD_OUT, won } from './sale';
import type { Stock } from './writes';
import { readAndSettle, readStock, sell, sellIfAvailable, selling } from './writes';
import { settle, settleIfUnchanged } from './writes';

/** Two round trips: BEGIN with the lock and the read, then the writes with COMMIT. */
async function transact(
  client: Client,
  sale: Sale,
  lock: () => Promise<Stock[]>,
): Promise<Outcome> {
  const [, stock] = await together(client, () => [client.query('begin'), lock()]);
  return (await together(client, () => [settle(client, sale, stock), client.query('commit')]))[0];
}

export function singleUpdate({ pool }: Context): Buy {
  return (sale) => pool.use((client) => sellIfAvailable(client, sale));
}

export function forUpdate({ pool }: Context): Buy {
  return (sale) =>
    pool.use((client) => transact(client, sale, () => readStock(client, sale, true)));
}

export function advisoryLock({ pool }: Context): Buy {
  const text = 'select pg_advisory_xact_lock(hashtext($1))';
  const lockAndRead = async (client: Client, sale: Sale) => {
    const locking = client.query({ name: 'advisory', text, values: [sale.skus[0]] });
    return (await Promise.all([locking, readStock(client, sale)]))[1];
  };
  return (sale) => pool.use((client) => transact(client, sale, () => lockAndRead(client, sale)));
}

/** A loser keeps its connection and tries again at once, so the pool bounds the contention. */
export function versionColumn({ pool }: Context): Buy {
  return (sale) =>
    pool.use(async (client) => {
      for (;;) {
        const outcome = await settleIfUnchanged(client, sale, await readStock(client, sale));
        if (outcome) return outcome;
      }
    });
}

const freeUnit = (after: string) => `(
  select ctid from units where sku = $2 and number > ${after}
  order by number limit 1 for update skip locked)`;

const SELL_UNIT = selling(
  `delete from units where ctid = coalesce(${freeUnit('$7')}, ${freeUnit('0')})
   returning sku, number`,
  SOLD_OUT,
);

/** It looks first beyond the last unit sold, so as not to walk over the dead rows before it. */
export function skipLocked({ pool }: Context): Buy {
  const lastSold = new Map<string, number>();
  return (sale) =>
    pool.use(async (client) => {
      const [sku] = sale.skus;
      const unit = await sell(client, 'unit', SELL_UNIT, sale, [lastSold.get(sku) ?? 0]);
      if (!unit) return SOLD_OUT;
      lastSold.set(sku, unit.number);
      return won(sale);
    });
}

export function noLock({ pool }: Context): Buy {
  return (sale) => pool.use((client) => readAndSettle(client, sale));
}
