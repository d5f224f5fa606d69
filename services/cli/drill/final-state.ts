import type { JobRecord } from '../../../shared/engine/jobs/records';
import { fromStored, viewOf } from '../../../shared/engine/jobs/records';
import type { Database } from '../../../shared/platform/postgres/connect';
import { query } from '../../../shared/platform/postgres/connect';
import type { Dice } from './dice';
import type { History } from './history';
import type { FinalState } from './judge';
import { LISTED_SKU } from './list-model';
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
  const readDraws = { method: 'GET', path: `/v1/items/${LISTED_SKU}/draws` };
  const draws = await history.sendUntilAnswered<{ data: { seed?: string }[] }>(dice, readDraws);
  return {
    jobIds: jobs.map(({ id }) => id),
    internalJobs: internal.map(({ record }) => viewOf(fromStored(record))),
    offerIds: await readOfferIds(db),
    drawSeed: draws.body.data[0]?.seed ?? '',
    orders: await query(db, 'select id, status from keylane.orders'),
    stock: await query(db, 'select sku, variant, total, available from keylane.stock'),
    carts,
  };
}
