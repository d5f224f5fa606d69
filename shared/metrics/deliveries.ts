import { withDeadline } from '../pacing/waits';
import type { Database } from '../postgres/connect';
import { query } from '../postgres/connect';

/** Counting stops here, so that a scrape stays cheap behind any backlog. */
const MAX_COUNTED = 10_000;
const DEADLINE_MS = 1000;

export interface DeliveryCount {
  status: 'queued' | 'failed';
  count: number;
}

/** Empty while PostgreSQL cannot say. */
export function countDeliveries(db: Database): Promise<DeliveryCount[]> {
  const counting = query<DeliveryCount>(
    db,
    `select wanted as status, (select count(*)::int from (
       select from keylane.outbox where status = wanted order by id limit ?) counted)
     from unnest(array['queued', 'failed']) wanted`,
    [MAX_COUNTED],
  );
  return withDeadline(counting, DEADLINE_MS, 'PostgreSQL').catch(() => []);
}
