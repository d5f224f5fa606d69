import { Client } from 'pg';
import type { Race } from './race';
import { AMPLE_UNITS } from './workload';

/**
 * Locks the stock of some items as another program would, and parks purchases behind it. With no
 * jobs the rows are locked all the same, since an open transaction slows PostgreSQL by itself.
 */
export function parkJobs(jobs: number, keys: number): Race['prepare'] {
  return async (rig, stand) => {
    const { skus } = await stand.shelf(keys, { units: AMPLE_UNITS });
    const locker = new Client(rig.database.urlVia(rig.database.options.port, stand.db.database));
    // If the run fails, its database is dropped under this connection.
    locker.on('error', () => undefined);
    await locker.connect();
    await locker.query('begin');
    await locker.query('select from keylane.stock where sku = any($1) for update', [skus]);
    if (jobs === 0) return () => locker.end().then(() => ({}));
    for (const sku of skus) {
      const requests = jobs / keys;
      await stand.intake?.call('drive', {
        crowds: [{ clients: Math.min(requests, 2000), skus: [sku] }],
        requests,
      });
    }
    const { all, stuck } = await stand.parked();
    await stand.until(`${all} = ${jobs} and ${stuck} = ${keys}`);
    return async () => {
      await locker.end();
      const start = performance.now();
      await stand.until(`${all} = 0`);
      const drainMs = performance.now() - start;
      await stand.db.query('vacuum');
      return { drainMs };
    };
  };
}
