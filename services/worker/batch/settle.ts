import type { Deployment } from '../../../shared/deployment/deployment';
import type { QueuedRequest } from '../../../shared/jobs/job';
import type { JobRecord } from '../../../shared/jobs/records';
import { insertRecords } from '../../../shared/jobs/records';
import { isoTime } from '../../../shared/jobs/times';
import type { Family } from '../../../shared/lanes/lanes';
import { stripeOf } from '../../../shared/lanes/lanes';
import type { Job, Operation } from '../../../shared/operations/operation';
import { reject } from '../../../shared/operations/outcome';
import { stageWebhooks } from '../../../shared/outbox/webhooks';
import type { Transaction } from '../../../shared/postgres/connect';
import type { Case, Verdict } from './decide';
import { decideAll } from './decide';
import type { Tenure } from './fence';
import { openBatch } from './fence';

export interface Batch {
  tenure: Tenure;
  family: Family;
  laneCount: number;
  /** In line order, each id once. */
  requests: QueuedRequest[];
  /** Job id to the error it is to be recorded with, instead of being run. */
  doomed: ReadonlyMap<string, string>;
}

export interface Settlement {
  decided: JobRecord[];
  /** Settled by an earlier transaction. */
  repeats: JobRecord[];
}

interface Entry extends Case {
  request: QueuedRequest;
  idempotency?: string;
}

function stripesOf({ requests, family, laneCount }: Batch): number[] {
  const keys = new Set(requests.flatMap((request) => request.keys));
  const stripes = new Set([...keys].map((key) => stripeOf(family, key, laneCount)));
  return [...stripes].sort((a, b) => a - b);
}

function statementOf(verdict: Verdict): JobRecord['outcome'] {
  if (verdict.status === 'succeeded') return { result: verdict.result };
  if (verdict.status === 'rejected') return { reason: verdict.reason, ...verdict.details };
  return { error: verdict.error };
}

function recordOf({ job, request, idempotency, verdict }: Entry, finishedAt: string): JobRecord {
  const { status } = verdict as Verdict;
  return {
    id: job.id,
    sequence: job.sequence,
    accepted_at: isoTime(request.acceptedAt),
    finished_at: finishedAt,
    idempotency,
    type: job.type,
    key: job.keys[0] as string,
    keys: job.keys.length > 1 ? job.keys : undefined,
    status,
    outcome: statementOf(verdict as Verdict),
    input: status === 'failed' ? request.input : undefined,
  };
}

/** All of one batch that happens inside its transaction. */
export async function settle(
  trx: Transaction,
  { operations, settings }: Pick<Deployment, 'operations' | 'settings'>,
  batch: Batch,
): Promise<Settlement> {
  const { requests, doomed } = batch;
  const { sequences, known } = await openBatch(trx, batch.tenure, {
    stripes: stripesOf(batch),
    ids: requests.map(({ id }) => id),
    idempotencies: requests.flatMap(({ idempotency }) => idempotency ?? []),
  });
  // Only this table knows whether an earlier attempt, whose connection was lost, committed.
  const settled = new Map(known.map((record) => [record.id, record]));
  const usedKeys = new Set(known.map((record) => record.idempotency));
  const decidedAt = new Date();

  const entries = requests
    .filter(({ id }) => !settled.has(id))
    .map((request, index): Entry => {
      // A user's code may change its job, and the request may have to run again.
      const { id, type, keys, input, idempotency } =
        batch.family === 'operations' ? structuredClone(request) : request;
      const acceptedAt = new Date(request.acceptedAt);
      const sequence = sequences[index] as number;
      const job: Job = { id, type, input, keys, sequence, acceptedAt, decidedAt };
      const operation = operations.get(type) as Operation;
      if (idempotency && usedKeys.has(idempotency)) {
        return { job, operation, request, verdict: reject('idempotency_key_reused') };
      }
      usedKeys.add(idempotency);
      const error = doomed.get(id);
      const verdict = error === undefined ? undefined : ({ status: 'failed', error } as const);
      return { job, operation, request, idempotency, verdict };
    });

  await decideAll(
    trx,
    entries.filter(({ verdict }) => !verdict),
  );
  const finishedAt = decidedAt.toISOString();
  const decided = entries.map((entry) => recordOf(entry, finishedAt));
  await insertRecords(trx, decided);
  await stageWebhooks(trx, settings, entries);
  return { decided, repeats: requests.flatMap(({ id }) => settled.get(id) ?? []) };
}
