import type { JobRecord } from '../../../shared/engine/jobs/records';
import { fromStored, viewOf } from '../../../shared/engine/jobs/records';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import { findOrders } from '../../../shared/features/shop/inventory/orders';
import { CONCERT_SKU } from './concert';
import type { Dice } from './dice';
import { LISTED_SKU } from './fans';
import type { History } from './history';
import type { FinalState } from './judge';
import type { ModelLine } from './model';

const INTERNAL_TYPES = ['holds.expire', 'waitlist.advance'];

async function readOfferIds(db: Database): Promise<FinalState['offerIds']> {
  const rows = await query<{ jobId: string; ids: Record<string, string> }>(
    db,
    `select event->>'jobId' as "jobId",
       json_object_agg(event->'data'->>'userId', event->'data'->>'orderId') as ids
     from keylane.event_batches, unnest(string_to_array(events, chr(10))::json[]) event
     where event->>'type' = 'waitlist.offered' group by 1`,
  );
  return new Map(rows.map(({ jobId, ids }) => [jobId, ids]));
}

export async function holdsRemain(db: Database): Promise<boolean> {
  return (await query(db, `select from keylane.orders where status = 'held' limit 1`)).length > 0;
}

export async function readFinalState(
  db: Database,
  history: History,
  dice: Dice,
): Promise<FinalState> {
  const carts = new Map<string, ModelLine[]>();
  for (const cart of new Set(history.entries.flatMap(({ input }) => input.cart ?? []))) {
    const call = { method: 'GET', path: `/v1/carts/${cart}` };
    carts.set(cart, (await history.sendUntilAnswered<{ data: ModelLine[] }>(dice, call)).body.data);
  }
  const jobs = await query<{ id: string }>(
    db,
    'select id from keylane.jobs where type <> all(?::text[])',
    [INTERNAL_TYPES],
  );
  const internal = await query<{ record: JobRecord }>(
    db,
    'select to_json(j) as record from keylane.jobs j where type = any(?::text[])',
    [INTERNAL_TYPES],
  );
  const drawSeeds = new Map<string, string>();
  for (const sku of [LISTED_SKU, CONCERT_SKU]) {
    const call = { method: 'GET', path: `/v1/items/${sku}/draws` };
    const draws = await history.sendUntilAnswered<{ data: { seed?: string }[] }>(dice, call);
    drawSeeds.set(sku, draws.body.data[0]?.seed ?? '');
  }
  const orders = await query<{ id: string }>(db, 'select id from keylane.orders');
  return {
    jobIds: jobs.map(({ id }) => id),
    internalJobs: internal.map(({ record }) => viewOf(fromStored(record))),
    offerIds: await readOfferIds(db),
    drawSeeds,
    orders: await findOrders(
      db,
      orders.map(({ id }) => id),
    ),
    stock: await query(db, 'select sku, variant, total, available from keylane.stock'),
    carts,
  };
}
