import type { NewGauge } from '../../engine/metrics/state';
import { withDeadline } from '../../platform/pacing/waits';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';

/** Counting stops here, so that a scrape stays cheap behind any backlog. */
const MAX_COUNTED = 10_000;
const DEADLINE_MS = 1000;

/** The series are left out while PostgreSQL does not answer. */
export async function measureDeliveries({ db }: { db: Database }, gauge: NewGauge): Promise<void> {
  const byStatus = gauge('deliveries', 'Mail, SMS and webhooks not delivered.', ['status']);
  const counting = query<{ status: string; count: number }>(
    db,
    `select wanted as status, (select count(*)::int from (
       select from keylane.outbox where status = wanted order by id limit ?) counted)
     from unnest(array['queued', 'failed']) wanted`,
    [MAX_COUNTED],
  );
  const counts = await withDeadline(counting, DEADLINE_MS, 'PostgreSQL').catch(() => []);
  for (const { status, count } of counts) byStatus.set({ status }, count);
}
