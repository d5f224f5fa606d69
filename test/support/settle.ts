import { takeLane } from '../../shared/engine/batches/fence';
import { resolveKeys } from '../../shared/engine/batches/hooks';
import { commitBatch } from '../../shared/engine/batches/settle';
import { cutIntoBatches } from '../../shared/engine/scheduling/batching';
import { salesFamily } from '../../shared/features/shop/sales/family';

/** Takes a sales lane, and gives a function that settles requests as one batch for each ledger, with no queue. */
export async function batchSettler(deployment) {
  const { db, operations, presence, recordBatch } = deployment;
  const guard = (step) => step();
  const parts = {
    db,
    operations,
    recordBatch,
    guard,
    family: salesFamily,
    isServed: () => true,
    defaultTimeoutMs: 20_000,
  };
  const epochs = new Map([
    ['sales-0', (await takeLane(db, 'sales-0', presence.binding.queues)).epoch],
  ]);
  return async (queued) => {
    const jobs = queued.map((request) => ({ ...request, lane: 'sales-0' }));
    await resolveKeys(parts, jobs);
    const rules = {
      ledgerOf: (job) => operations.ledgerOf(job),
      mustPark: () => false,
      imposed: new Map(),
      batchSize: 2000,
    };
    const byId = new Map();
    for (const cut of cutIntoBatches(jobs, rules)) {
      const batch = { ...cut, epochs, lockWaitMs: 1000, brief: false };
      for (const record of (await commitBatch(parts, batch)).decided) byId.set(record.id, record);
    }
    return { decided: jobs.flatMap(({ id }) => byId.get(id) ?? []) };
  };
}
