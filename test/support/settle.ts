import { EventEmitter } from 'node:events';
import { takeLane } from '../../shared/engine/batches/fence';
import { resolveKeys } from '../../shared/engine/batches/hooks';
import { settleBatch } from '../../shared/engine/batches/settle';
import { cutIntoBatches } from '../../shared/engine/scheduling/batching';
import { salesFamily } from '../../shared/features/shop/sales/family';

/** Takes a sales lane, and gives a function that settles requests as one batch for each ledger, with no queue. */
export async function batchSettler(deployment) {
  const { db, operations, presence } = deployment;
  const parts = { ...deployment, guard: (step) => step(), family: salesFamily };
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
    // Only this event tells the jobs that are decided now from the repeats.
    const byId = new Map();
    const note = (settled) => settled.jobs.forEach((job) => byId.set(job.id, job));
    parts.activity = new EventEmitter().on('settled', note);
    for (const cut of cutIntoBatches(jobs, rules))
      await settleBatch(parts, { ...cut, epochs, lockWaitMs: 1000, brief: false });
    return { decided: jobs.flatMap(({ id }) => byId.get(id) ?? []) };
  };
}
