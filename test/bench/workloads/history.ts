import { escapeIdentifier } from 'pg';
import { requestMaker } from '../load/plan';
import type { Race } from './race';
import { AMPLE_UNITS, CLIENTS } from './workload';

const PAST_ITEMS = 100;

/** Has one buyer place orders through the API, so that all that Keylane keeps of them is there. */
export function pastOrders(buyer: string, requests: number): Race['fill'] {
  return async (rig, stand) => {
    const shelf = await stand.shelf(PAST_ITEMS, { units: AMPLE_UNITS, plain: true });
    const crowds = [{ clients: CLIENTS, skus: shelf.skus, plain: true, buyer }];
    const { answers } = await rig.drive(stand, { crowds, requests });
    const { faults } = await stand.audit(shelf, answers);
    if (answers.succeeded !== requests)
      faults.push(`${answers.succeeded} of ${requests} were made`);
    if (faults.length > 0) throw new Error(`Past orders: ${faults.join('; ')}`);
    await stand.db.query('vacuum analyze');
  };
}

const COLUMNS = `
  select attname as name, atttypid::regtype as type from pg_attribute
  where attrelid = 'keylane.jobs'::regclass and attnum > 0 and not attisdropped order by attnum`;

/** For the nth copy of a row. A keyed job's ids are digests, and so as scattered as random ones. */
function copyOf({ name, type }: { name: string; type: string }): string {
  const column = escapeIdentifier(name);
  if (type === 'uuid') return `case when ${column} is not null then gen_random_uuid() end`;
  if (type.startsWith('timestamp')) return `${column} - interval '4 hours' + n * interval '1 ms'`;
  return column;
}

/** Copies the row of one real purchase. The indexes stay, since rebuilt ones would be tighter. */
export function storedJobs(count: number): Race['fill'] {
  return async (_rig, stand) => {
    const { db } = stand;
    const { skus } = await stand.shelf(1, { units: 1 });
    await stand.ask(requestMaker({ clients: 1, skus })());
    const columns = (await db.query(COLUMNS)).rows.map(copyOf);
    const { rowCount } = await db.query(
      `insert into keylane.jobs select ${columns}
       from (select * from keylane.jobs where idempotency is not null limit 1) sample,
         generate_series(1, $1) n`,
      [count],
    );
    if (rowCount !== count) throw new Error(`${rowCount} of ${count} jobs were stored`);
    // Otherwise autovacuum and the writing of these pages would fall into somebody's run.
    await db.query('vacuum analyze keylane.jobs');
    await db.query('checkpoint');
  };
}
