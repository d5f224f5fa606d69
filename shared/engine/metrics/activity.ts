import type { Registry } from 'prom-client';
import { Counter, Histogram } from 'prom-client';
import type { FinalJob } from '../jobs/job';
import type { EngineParts } from '../membership/parts';

/**
 * Limits the values of the label `reason`, because a user's operation may put anything in a reason, even a
 * key. Further reasons are counted as "other".
 */
export const MAX_REASONS_PER_TYPE = 32;

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];
const BATCH_SIZES = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2000, 5000];

/**
 * Calls `count` once for each stretch of neighbouring items that are alike. The jobs of a batch are mostly
 * alike, so this saves most updates of a metric.
 */
function eachRun<T>(
  items: T[],
  alike: (a: T, b: T) => boolean,
  count: (first: T, length: number) => void,
): void {
  for (let start = 0, end = 1; start < items.length; end += 1) {
    if (end < items.length && alike(items[start] as T, items[end] as T)) continue;
    count(items[start] as T, end - start);
    start = end;
  }
}

function reasonOf(job: FinalJob): string {
  return job.status === 'rejected' ? job.reason : '';
}

function sameMoment(a: FinalJob, b: FinalJob): boolean {
  return a.acceptedAt === b.acceptedAt;
}

function sameOutcome(a: FinalJob, b: FinalJob): boolean {
  return a.type === b.type && a.status === b.status && reasonOf(a) === reasonOf(b);
}

/** Counts what this process accepts and settles. */
export function measureActivity({ activity, operations }: EngineParts, registry: Registry): void {
  const registers = [registry];
  const byLane = (name: string, help: string, buckets: number[]): Histogram<'lane'> =>
    new Histogram({ name, help, buckets, labelNames: ['lane'], registers });
  const accepted = new Counter({
    name: 'keylane_jobs_accepted_total',
    help: 'Requests that this process put in line.',
    labelNames: ['type'],
    registers,
  });
  const settled = new Counter({
    name: 'keylane_jobs_settled_total',
    help: 'Jobs that this process decided, by outcome.',
    labelNames: ['type', 'status', 'reason'],
    registers,
  });
  const latency = byLane('keylane_job_latency_seconds', 'From acceptance to commit.', SECONDS);
  const sizes = byLane('keylane_batch_size', 'Jobs decided by one transaction.', BATCH_SIZES);
  const durations = byLane('keylane_batch_duration_seconds', 'Time taken by a batch.', SECONDS);

  const attempts = new Counter({
    name: 'keylane_task_attempts_total',
    help: 'Attempts of tasks that this process made, by how they went.',
    labelNames: ['type', 'result'],
    registers,
  });
  const waits = new Histogram({
    name: 'keylane_task_wait_seconds',
    help: 'How long a task was ready before its attempt, waiting for a slot, a limit or a breaker.',
    buckets: SECONDS,
    labelNames: ['type'],
    registers,
  });
  // These series start at 0, because Prometheus's increase() misses the first count of a new series.
  for (const type of operations.names) {
    if (operations.taskOf({ type })) attempts.inc({ type, result: 'failed' }, 0);
    if (operations.get(type)?.family?.laneless) continue;
    accepted.inc({ type }, 0);
    settled.inc({ type, status: 'failed', reason: '' }, 0);
  }

  const reasonsByType = new Map<string, Set<string>>();
  const reasonLabel = (job: FinalJob): string => {
    if (job.status !== 'rejected') return '';
    const reasons = reasonsByType.get(job.type) ?? new Set();
    reasonsByType.set(job.type, reasons);
    if (reasons.size < MAX_REASONS_PER_TYPE) reasons.add(job.reason);
    return reasons.has(job.reason) ? job.reason : 'other';
  };

  const countSettled = (jobs: FinalJob[]): void =>
    eachRun(jobs, sameOutcome, (job, length) =>
      settled.inc({ type: job.type, status: job.status, reason: reasonLabel(job) }, length),
    );

  activity.on('accepted', (requests) =>
    eachRun(
      requests,
      (a, b) => a.type === b.type,
      ({ type }, length) => accepted.inc({ type }, length),
    ),
  );
  activity.on('settled', ({ lane, jobs, durationMs }) => {
    if (jobs.length === 0) return;
    const labels = { lane };
    const now = Date.now();
    sizes.observe(labels, jobs.length);
    durations.observe(labels, durationMs / 1000);
    eachRun(jobs, sameMoment, ({ acceptedAt }, length) => {
      const seconds = Math.max(now - Date.parse(acceptedAt), 0) / 1000;
      for (let n = 0; n < length; n += 1) latency.observe(labels, seconds);
    });
    countSettled(jobs);
  });
  activity.on('attempted', ({ type, result, waitedMs }) => {
    attempts.inc({ type, result });
    if (!operations.get(type)?.schedule) waits.observe({ type }, waitedMs / 1000);
  });
  activity.on('withdrawn', countSettled);
}
