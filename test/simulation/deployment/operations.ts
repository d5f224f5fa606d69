import type { QueuedRequest } from '../../../shared/engine/jobs/job';
import type { TaskTerms } from '../../../shared/engine/operations/task';
import { termsOf } from '../../../shared/engine/operations/task';
import type { Operations } from '../../../shared/engine/scheduling/ports';
import type { Script } from '../jobs';

/** With neither a ledger nor the terms of a task, it has a handler. */
interface Definition {
  ledger?: object;
  task?: TaskTerms;
  timeoutMs?: number;
  namesId?: true;
  onFailure?: true;
  afterCommit?: true;
}

const STOCK = { name: 'stock' };

function task(terms: Partial<TaskTerms>): TaskTerms {
  return termsOf({ attempts: 3, backoffMs: 20, concurrency: 4, timeoutMs: 1000, ...terms });
}

export const OPERATIONS: Record<string, Definition> = {
  sell: { ledger: STOCK, onFailure: true, afterCommit: true },
  confirm: { ledger: STOCK, namesId: true },
  claim: { ledger: { name: 'coupons' }, timeoutMs: 1200 },
  // A worker of the earlier release lacks it.
  recent: { ledger: { name: 'recent' } },
  transfer: { onFailure: true, afterCommit: true, timeoutMs: 1200 },
  refund: {},
  report: {},
  notify: { task: task({}), onFailure: true },
  export: { task: task({ concurrency: 2, timeoutMs: 10_000 }) },
  sync: { task: task({ latestOnly: true }), onFailure: true },
  fetch: { task: task({ groupConcurrency: 2 }) },
  text: { task: task({ rateLimit: { count: 2, perMs: 200 } }) },
  mail: { task: task({ rateLimit: { count: 1, perMs: 100, perGroup: true } }) },
};

/** The version of the jobs that the schemas of the earlier release cannot read. */
export const NEW_SCHEMA = 'new';

export function operationsOf({ isOlder }: { isOlder: boolean }): Operations {
  const names = Object.keys(OPERATIONS).filter((name) => !isOlder || name !== 'recent');
  const find = ({ type }: { type: string }): Definition | undefined =>
    isOlder && type === 'recent' ? undefined : OPERATIONS[type];
  const knows = (job: QueuedRequest): boolean =>
    find(job) !== undefined && !(isOlder && job.version === NEW_SCHEMA);
  return {
    names,
    withNotices: names.filter((name) => OPERATIONS[name]?.onFailure),
    knows,
    adapt: (job) => Promise.resolve(knows(job) ? job : undefined),
    ledgerOf: (job) => find(job)?.ledger,
    taskOf: (job) => find(job)?.task,
    hasAfterCommit: (job) => find(job)?.afterCommit === true,
  };
}

export function requestOf(
  id: string,
  type: string,
  input: Script,
  { group, idempotency, expiresAt, version }: Partial<QueuedRequest> = {},
): QueuedRequest {
  const { namesId, onFailure, task } = OPERATIONS[type] as Definition;
  const keys = namesId ? [`order:${id}`] : input.keys;
  return {
    id,
    type,
    keys,
    input,
    acceptedAt: 0,
    namesId,
    onFailure,
    task: task && true,
    group,
    idempotency,
    expiresAt,
    version,
  };
}
