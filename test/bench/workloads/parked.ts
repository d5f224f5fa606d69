import { Client } from 'pg';
import { pause } from '../../../dist/shared/platform/pacing/waits';
import type { Stand } from '../rig/stand';
import type { Race } from './race';
import { AMPLE_UNITS } from './workload';

const LOOK_EVERY_MS = 100;
const LIMIT_MS = 120_000;

async function untilTrue({ db }: Stand, condition: string): Promise<void> {
  const giveUpAt = Date.now() + LIMIT_MS;
  while (!(await db.query(`select ${condition} as holds`)).rows[0].holds) {
    if (Date.now() > giveUpAt) throw new Error(`Still false: ${condition}`);
    await pause(LOOK_EVERY_MS);
  }
}

/**
 * Locks the stock of some items as another program would, and parks purchases behind it. With no
 * jobs the rows are locked all the same, since an open transaction slows PostgreSQL by itself.
 */
export function parkJobs(jobs: number, keys: number): Race['prepare'] {
  return async (rig, stand) => {
    const { skus } = await stand.shelf(keys, { units: AMPLE_UNITS });
    const locker = new Client(rig.database.urlVia(rig.database.options.port, stand.db.database));
    await locker.connect();
    await locker.query('begin');
    await locker.query('select from keylane.stock where sku = any($1) for update', [skus]);
    for (const sku of jobs > 0 ? skus : []) {
      const requests = jobs / keys;
      await stand.intake?.call('drive', {
        crowds: [{ clients: Math.min(requests, 2000), skus: [sku] }],
        requests,
      });
    }
    await untilTrue(
      stand,
      `(select count(*) = ${jobs} and count(retry_at) = least(${jobs}, ${keys}) from keylane.parked)`,
    );
    return async () => {
      await locker.end();
      const start = performance.now();
      await untilTrue(stand, 'not exists (select from keylane.parked)');
      const drainMs = performance.now() - start;
      await stand.db.query('vacuum keylane.parked, keylane.parked_keys');
      return jobs > 0 ? { drainMs } : {};
    };
  };
}
