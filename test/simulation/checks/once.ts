import { SUPERSEDED } from '../../../shared/engine/operations/outcome';
import { scriptOf } from '../jobs';
import { KEY_REUSED } from '../postgres/records';
import type { Evidence } from './evidence';

/** Each transaction adds one to the counters of its keys, so two that overlap lose an update. */
function* checkEffects({ database: { records, counters } }: Evidence): Iterable<string> {
  const expected = new Map<string, number>();
  for (const { job, ending } of records.byId.values()) {
    if (job.task || ending.status !== 'succeeded') continue;
    for (const key of job.keys) expected.set(key, (expected.get(key) ?? 0) + 1);
  }
  for (const [key, count] of expected)
    if (counters.get(key) !== count)
      yield `${count} jobs on ${key} had ${counters.get(key)} effects`;
}

function* checkCalls({ history, database, decided }: Evidence): Iterable<string> {
  const answered = new Set<string>();
  for (const { job, startedAt, result } of history.calls) {
    if (result === 'succeeded') answered.add(job.id);
    if (startedAt > (database.records.byId.get(job.id)?.at ?? Infinity))
      yield `${job.id} was called after it had ended`;
  }
  for (const { job, ending } of decided)
    if (job.task && ending.status === 'succeeded' && !answered.has(job.id))
      yield `${job.id} succeeded without its call`;
}

/** A task and a transaction may both use a key, if the task was running when the other took it. */
function* checkRepeats({ decided }: Evidence): Iterable<string> {
  const used = new Set<string>();
  for (const { job, ending } of decided) {
    if (!job.idempotency || ending.status !== 'succeeded') continue;
    const use = `${job.idempotency} for ${job.task ? 'a task' : 'a transaction'}`;
    if (used.has(use)) yield `${job.id} was the second to use ${use}`;
    used.add(use);
  }
}

function* checkRefunds({ database, decided }: Evidence): Iterable<string> {
  const refunded = [...database.records.byId.values()].flatMap(
    ({ job }) => scriptOf(job).refunds ?? [],
  );
  for (const { job, ending, incomplete, sent } of decided) {
    if (incomplete && sent.mayBeLost) continue;
    const isFailure =
      ending.status !== 'succeeded' && ending !== SUPERSEDED && ending !== KEY_REUSED;
    const count = refunded.filter((id) => id === job.id).length;
    if (count !== Number(isFailure && job.onFailure === true))
      yield `${job.id} ${ending.status}, and its onFailure took effect ${count} times`;
  }
}

function* checkAnswers({ history, database }: Evidence): Iterable<string> {
  for (const { id, status, sequence } of history.announced) {
    const record = database.records.byId.get(id);
    if (record?.ending.status !== status || record.sequence !== sequence)
      yield `${id} was announced with an outcome that is not stored`;
  }
}

/** Promise 2. */
export function* checkOnce(evidence: Evidence): Iterable<string> {
  for (const check of [checkEffects, checkCalls, checkRepeats, checkRefunds, checkAnswers])
    yield* check(evidence);
}
